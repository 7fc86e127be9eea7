// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * bench_cost WORK: print the nanoseconds that one message takes, both ends together.
 * In a guest whose clock counts instructions, that is their number. Nothing here
 * polls, because that would be counted too.
 */
#include "../../programs/verbs/lib/test.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <time.h>

#define SMALL		64
#define LARGE		(64 * KIB)
#define OUTSTANDING	16
#define TCP_PORT	18600

static struct pair p;
static int sockets[2];
static char bytes[2][LARGE];

static uint64_t now_ns(void)
{
	struct timespec now;

	ok(clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static struct ibv_wc sleep_for_completion(struct end *end)
{
	struct pollfd channel = { .fd = end->channel->fd, .events = POLLIN };
	struct ibv_wc wc;
	struct ibv_cq *cq;
	void *context;

	while (!poll_one(end, &wc)) {
		ok(ibv_req_notify_cq(end->cq, 0));
		if (poll_one(end, &wc))
			break;
		check_eq(poll(&channel, 1, -1), 1);
		ok(ibv_get_cq_event(end->channel, &cq, &context));
		ibv_ack_cq_events(cq, 1);
	}
	check_eq(wc.status, IBV_WC_SUCCESS);
	return wc;
}

static void await_message(struct end *end)
{
	while (sleep_for_completion(end).opcode != IBV_WC_RECV)
		continue;
	post_receive(end, SMALL, SMALL);
}

static void *echo(void *unused)
{
	for (;;) {
		await_message(&p.server);
		submit(&p.server, IBV_WR_SEND, 0, SMALL);
	}
	return unused;
}

static void ping_pong(int messages)
{
	for (int i = 0; i < messages; i += 2) {
		submit(&p.client, IBV_WR_SEND, 0, SMALL);
		await_message(&p.client);
	}
}

static void stream(enum ibv_wr_opcode opcode, uint32_t length, int messages)
{
	for (int i = 0; i < messages + OUTSTANDING; i++) {
		if (i >= OUTSTANDING)
			sleep_for_completion(&p.client);
		if (i < messages)
			submit(&p.client, opcode, 0, length);
	}
}

static void small_writes(int messages)
{
	stream(IBV_WR_RDMA_WRITE, SMALL, messages);
}

static void large_writes(int messages)
{
	stream(IBV_WR_RDMA_WRITE, LARGE, messages);
}

static void large_reads(int messages)
{
	stream(IBV_WR_RDMA_READ, LARGE, messages);
}

static void open_verbs(void)
{
	pair_open(&p);
	post_receive(&p.client, SMALL, SMALL);
	post_receive(&p.server, SMALL, SMALL);
}

static void tcp_send(int end, size_t length)
{
	check_eq(write(sockets[end], bytes[end], length), length);
}

static void tcp_receive(int end, size_t length)
{
	check_eq(recv(sockets[end], bytes[end], length, MSG_WAITALL), length);
}

static void *tcp_echo(void *unused)
{
	for (;;) {
		tcp_receive(1, SMALL);
		tcp_send(1, SMALL);
	}
	return unused;
}

static void tcp_ping_pong(int messages)
{
	for (int i = 0; i < messages; i += 2) {
		tcp_send(0, SMALL);
		tcp_receive(0, SMALL);
	}
}

/* It answers the message that starts with a 1. */
static void *tcp_sink(void *unused)
{
	for (;;) {
		tcp_receive(1, LARGE);
		if (bytes[1][0])
			tcp_send(1, 1);
	}
	return unused;
}

static void tcp_stream(int messages)
{
	while (messages--) {
		bytes[0][0] = !messages;
		tcp_send(0, LARGE);
	}
	tcp_receive(0, 1);
}

static void open_tcp(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(TCP_PORT) };
	int listener, on = 1;

	check(inet_aton(end_setting("SERVER", "ADDR"), &address.sin_addr));
	enter_namespace("SERVER");
	listener = socket(AF_INET, SOCK_STREAM, 0);
	ok(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	ok(bind(listener, (void *)&address, sizeof(address)));
	ok(listen(listener, 1));
	enter_namespace("CLIENT");
	sockets[0] = socket(AF_INET, SOCK_STREAM, 0);
	ok(connect(sockets[0], (void *)&address, sizeof(address)));
	sockets[1] = accept(listener, NULL, NULL);
	for (int i = 0; i < 2; i++)
		ok(setsockopt(sockets[i], IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
}

static const struct work {
	const char *name;
	void (*open)(void);
	void *(*serve)(void *unused);
	void (*run)(int messages);
	int messages;
} works[] = {
	{ "ping-pong",		open_verbs,	echo,		ping_pong,	1000 },
	{ "stream",		open_verbs,	NULL,		small_writes,	2000 },
	{ "write",		open_verbs,	NULL,		large_writes,	96 },
	{ "read",		open_verbs,	NULL,		large_reads,	96 },
	{ "tcp-ping-pong",	open_tcp,	tcp_echo,	tcp_ping_pong,	1000 },
	{ "tcp-write",		open_tcp,	tcp_sink,	tcp_stream,	96 },
};

/* The first round warms up. The least of the rest leaves out the kernel's housekeeping. */
static uint64_t measure(const struct work *work)
{
	uint64_t least = UINT64_MAX;

	work->open();
	if (work->serve)
		ok(pthread_create(&(pthread_t){ 0 }, NULL, work->serve, NULL));
	for (int round = 0; round < 4; round++) {
		uint64_t start = now_ns(), taken;

		work->run(work->messages);
		taken = now_ns() - start;
		if (round && taken < least)
			least = taken;
	}
	return least / work->messages;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(works); i++) {
		if (!strcmp(argv[1], works[i].name)) {
			printf("%ju\n", (uintmax_t)measure(&works[i]));
			return 0;
		}
	}
	fail("usage: bench_cost ping-pong|stream|write|read|tcp-ping-pong|tcp-write");
}
