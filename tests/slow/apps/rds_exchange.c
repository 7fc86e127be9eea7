// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * rds_exchange OWN-ADDRESS [SERVER-ADDRESS]
 *
 * For each size, the server echoes a message of the client's. Then the client
 * lends it a buffer of that size, which it READs and WRITEs. Both check every byte.
 */
#include "../../programs/verbs/lib/test.h"

#include <linux/rds.h>

#define SERVER_PORT	4000
#define CLIENT_PORT	4001
/* Buffers start in mid-page. */
#define SKEW		100

/* A fragment is 4096 bytes, and one request scatters to at most 8 pages. */
static const size_t sizes[] = { 1, 4096, 4097, 100000, 500001 };

enum seed { SENT, LENT, WRITTEN };

static _Alignas(4096) uint8_t memory[MIB];
static uint8_t *const buffer = memory + SKEW;
static struct sockaddr_in peer;
static int fd;

/* Room for the largest control message here. */
union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(struct rds_rdma_args))];
};

static struct sockaddr_in address_of(const char *text, uint16_t port)
{
	return (struct sockaddr_in) { AF_INET, htons(port), { inet_addr(text) }, {} };
}

static void open_socket(struct sockaddr_in own)
{
	int transport = RDS_TRANS_IB, room = 2 * MIB;

	fd = socket(AF_RDS, SOCK_SEQPACKET, 0);
	check(fd >= 0);
	ok(setsockopt(fd, SOL_RDS, SO_RDS_TRANSPORT, &transport, sizeof(transport)));
	ok(setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)));
	ok(setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)));
	ok(bind(fd, (struct sockaddr *)&own, sizeof(own)));
}

/* Sends no data, only a control message. */
static void send_control(int type, const void *argument, size_t size)
{
	union control control = {
		.header = { .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_RDS, .cmsg_type = type },
	};
	struct msghdr message = {
		.msg_name = &peer,
		.msg_namelen = sizeof(peer),
		.msg_control = &control,
		.msg_controllen = CMSG_SPACE(size),
	};

	memcpy(CMSG_DATA(&control.header), argument, size);
	ok(sendmsg(fd, &message, 0));
}

static void receive_control(int type, void *result, size_t size)
{
	union control control = {};
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	ok(recvmsg(fd, &message, 0));
	check_eq(control.header.cmsg_type, type);
	memcpy(result, CMSG_DATA(&control.header), size);
}

static void send_data(size_t size)
{
	fill(buffer, size, SENT);
	check_eq(sendto(fd, buffer, size, 0, (struct sockaddr *)&peer, sizeof(peer)), size);
}

static void receive_data(size_t size)
{
	socklen_t length = sizeof(peer);

	blank(buffer, size);
	check_eq(recvfrom(fd, buffer, size + 1, 0, (struct sockaddr *)&peer, &length), size);
	verify(buffer, size, SENT);
}

/* The client gets an empty message when this is over. */
static void rdma(rds_rdma_cookie_t cookie, size_t size, uint64_t direction)
{
	struct rds_iovec local = { (uintptr_t)buffer, size };
	struct rds_rdma_args args = {
		.cookie = cookie,
		.remote_vec.bytes = size,
		.local_vec_addr = (uintptr_t)&local,
		.nr_local = 1,
		.flags = direction | RDS_RDMA_FENCE | RDS_RDMA_NOTIFY_ME,
	};
	struct rds_rdma_notify notice;

	send_control(RDS_CMSG_RDMA_ARGS, &args, sizeof(args));
	receive_control(RDS_CMSG_RDMA_STATUS, &notice, sizeof(notice));
	check_eq(notice.status, RDS_RDMA_SUCCESS);
}

static void serve(size_t size)
{
	rds_rdma_cookie_t cookie;

	receive_data(size);
	send_data(size);

	receive_control(RDS_CMSG_RDMA_DEST, &cookie, sizeof(cookie));
	rdma(cookie, size, 0);
	verify(buffer, size, LENT);
	fill(buffer, size, WRITTEN);
	rdma(cookie, size, RDS_RDMA_READWRITE);
}

static void ask(size_t size)
{
	struct rds_free_mr_args loan = { .flags = RDS_RDMA_INVALIDATE };
	struct rds_get_mr_args map = {
		.vec = { (uintptr_t)buffer, size },
		.cookie_addr = (uintptr_t)&loan.cookie,
		.flags = RDS_RDMA_READWRITE,
	};

	send_data(size);
	receive_data(size);

	blank(memory, sizeof(memory));
	fill(buffer, size, LENT);
	send_control(RDS_CMSG_RDMA_MAP, &map, sizeof(map));
	ok(recv(fd, NULL, 0, 0));
	ok(recv(fd, NULL, 0, 0));
	verify_blank(memory, SKEW);
	verify(buffer, size, WRITTEN);
	verify_blank(buffer + size, sizeof(memory) - SKEW - size);
	ok(setsockopt(fd, SOL_RDS, RDS_FREE_MR, &loan, sizeof(loan)));
}

int main(int argc, char **argv)
{
	bool client = argc == 3;

	check(argc == 2 || client);
	open_socket(address_of(argv[1], client ? CLIENT_PORT : SERVER_PORT));
	if (client)
		peer = address_of(argv[2], SERVER_PORT);
	puts("bound");
	fflush(stdout);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		step("%zu bytes", sizes[i]);
		(client ? ask : serve)(sizes[i]);
	}
	return 0;
}
