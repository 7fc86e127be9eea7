// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One process plays client and server, so each has its own channel for events. */
#include <string.h>

#include <rdma/rdma_verbs.h>

#include "common.h"
#include "lesson_cm.h"

#define DEVICE_PORT	1
#define SERVICE_PORT	7471
#define TIMEOUT_MS	5000
#define MESSAGE_SIZE	100

/* librdmacm's calls return -1 and set errno. */
#define CHECK_CM(call) check((call) ? errno : 0, #call)

union address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

/* In RoCEv2 a GID is an IP address. */
static union address own_address(struct ibv_context *context, uint16_t port)
{
	union address address = { .ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) } };
	struct ibv_gid_entry entry;

	CHECK(ibv_query_gid_ex(context, DEVICE_PORT, choose_gid(context, DEVICE_PORT), &entry, 0));
	memcpy(&address.ipv6.sin6_addr, &entry.gid, sizeof(entry.gid));
	address.ipv6.sin6_scope_id = entry.ndev_ifindex;
	if (IN6_IS_ADDR_V4MAPPED(&address.ipv6.sin6_addr)) {
		address.ipv4 = (struct sockaddr_in) { .sin_family = AF_INET, .sin_port = htons(port) };
		memcpy(&address.ipv4.sin_addr, entry.gid.raw + 12, 4);
	}
	return address;
}

/* An ID is to rdma_cm what a socket is to TCP. */
static struct rdma_cm_id *new_id(void)
{
	struct rdma_cm_id *id;

	CHECK_CM(rdma_create_id(NEED(rdma_create_event_channel()), &id, NULL, RDMA_PS_TCP));
	return id;
}

/* Returns the ID that the event is about: for a request to a listener, a new one. */
static struct rdma_cm_id *await_event(struct rdma_cm_id *id, enum rdma_cm_event_type expected)
{
	struct rdma_cm_event *event;

	CHECK_CM(rdma_get_cm_event(id->channel, &event));
	if (event->event != expected)
		errx(EXIT_FAILURE, "got %s with status %d, not %s", rdma_event_str(event->event),
		     event->status, rdma_event_str(expected));
	id = event->id;
	CHECK_CM(rdma_ack_cm_event(event));
	return id;
}

/* librdmacm supplies a PD and CQs, and moves the QP to INIT. */
static void create_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};

	CHECK_CM(rdma_create_qp(id, NULL, &attr));
}

static struct rdma_cm_id *request_connection(struct ibv_context *context)
{
	union address from = own_address(context, 0), to = own_address(context, SERVICE_PORT);
	struct rdma_cm_id *client = new_id();

	/* These two find a device and a path, and send nothing of RDMA's. */
	CHECK_CM(rdma_resolve_addr(client, &from.any, &to.any, TIMEOUT_MS));
	await_event(client, RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK_CM(rdma_resolve_route(client, TIMEOUT_MS));
	await_event(client, RDMA_CM_EVENT_ROUTE_RESOLVED);

	create_qp(client);
	CHECK_CM(rdma_connect(client, NULL));				/* REQ */
	return client;
}

static void send_message(struct rdma_cm_id *client, struct rdma_cm_id *server)
{
	struct ibv_mr *mr = alloc_buffer(client->pd, MESSAGE_SIZE);
	struct ibv_wc wc;

	fill_pattern(mr->addr, MESSAGE_SIZE, 0);
	CHECK_CM(rdma_post_send(client, NULL, mr->addr, MESSAGE_SIZE, mr, 0));
	CHECK_CM(rdma_get_send_comp(client, &wc) < 0);
	check_completion(&wc);
	CHECK_CM(rdma_get_recv_comp(server, &wc) < 0);
	check_completion(&wc);
}

void cm_connect_and_send(struct ibv_context *context)
{
	union address address = own_address(context, SERVICE_PORT);
	struct rdma_cm_id *listener = new_id(), *client, *server;
	struct ibv_mr *mr;

	CHECK_CM(rdma_bind_addr(listener, &address.any));
	CHECK_CM(rdma_listen(listener, 1));
	client = request_connection(context);

	/* The client may send as soon as it is accepted, so the receive comes first. */
	server = await_event(listener, RDMA_CM_EVENT_CONNECT_REQUEST);
	create_qp(server);
	mr = alloc_buffer(server->pd, MESSAGE_SIZE);
	CHECK_CM(rdma_post_recv(server, NULL, mr->addr, MESSAGE_SIZE, mr));
	CHECK_CM(rdma_accept(server, NULL));				/* REP */
	await_event(client, RDMA_CM_EVENT_ESTABLISHED);			/* RTU */
	await_event(server, RDMA_CM_EVENT_ESTABLISHED);

	send_message(client, server);
	check_pattern(mr->addr, MESSAGE_SIZE, 0);

	CHECK_CM(rdma_disconnect(client));				/* DREQ */
	await_event(server, RDMA_CM_EVENT_DISCONNECTED);
	CHECK_CM(rdma_disconnect(server));				/* DREP */
	await_event(client, RDMA_CM_EVENT_DISCONNECTED);
}

void cm_connect_to_nobody(struct ibv_context *context)
{
	await_event(request_connection(context), RDMA_CM_EVENT_REJECTED);
}
