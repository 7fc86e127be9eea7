// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* verbs_churn COUNT: make and end that many rdma_cm connections, each with a message. */
#include "lib/test.h"

#include <netdb.h>

#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>

#define MESSAGE 1500

static struct rdma_cm_id *create_id(const char *role, struct rdma_event_channel *channel)
{
	struct rdma_cm_id *id;

	enter_namespace(role);
	ok(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	enter_namespace(NULL);
	return id;
}

static struct rdma_cm_id *await(struct rdma_event_channel *channel, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	ok(rdma_get_cm_event(channel, &event));
	if (event->event != type)
		fail("got %s with status %d, expected %s", rdma_event_str(event->event),
		     event->status, rdma_event_str(type));
	id = event->id;
	ok(rdma_ack_cm_event(event));
	return id;
}

static struct ibv_mr *add_qp(struct rdma_cm_id *id, void *buffer)
{
	struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1, 0 }, .qp_type = IBV_QPT_RC };

	ok(rdma_create_qp(id, NULL, &attr));
	return must(rdma_reg_msgs(id, buffer, MESSAGE));
}

static void destroy(struct rdma_cm_id *id, struct ibv_mr *mr)
{
	rdma_destroy_qp(id);
	ok(rdma_dereg_mr(mr));
	ok(rdma_destroy_id(id));
}

static void connect_once(struct rdma_cm_id *listener, struct rdma_event_channel *events,
			 unsigned long number)
{
	struct rdma_cm_id *server, *client = create_id("CLIENT", events);
	static uint8_t sent[MESSAGE], received[MESSAGE];
	struct ibv_mr *source, *sink;
	struct ibv_wc wc;

	step("connection %lu", number);
	ok(rdma_resolve_addr(client, NULL, rdma_get_local_addr(listener), patience()));
	await(events, RDMA_CM_EVENT_ADDR_RESOLVED);
	ok(rdma_resolve_route(client, patience()));
	await(events, RDMA_CM_EVENT_ROUTE_RESOLVED);
	source = add_qp(client, sent);
	ok(rdma_connect(client, NULL));

	server = await(listener->channel, RDMA_CM_EVENT_CONNECT_REQUEST);
	sink = add_qp(server, received);
	ok(rdma_post_recv(server, NULL, received, MESSAGE, sink));
	ok(rdma_accept(server, NULL));
	await(events, RDMA_CM_EVENT_ESTABLISHED);
	await(listener->channel, RDMA_CM_EVENT_ESTABLISHED);

	fill(sent, MESSAGE, number);
	ok(rdma_post_send(client, NULL, sent, MESSAGE, source, IBV_SEND_SIGNALED));
	check(rdma_get_recv_comp(server, &wc) == 1 && !wc.status);
	check(rdma_get_send_comp(client, &wc) == 1 && !wc.status);
	verify(received, MESSAGE, number);

	ok(rdma_disconnect(client));
	await(listener->channel, RDMA_CM_EVENT_DISCONNECTED);
	ok(rdma_disconnect(server));
	await(events, RDMA_CM_EVENT_DISCONNECTED);
	destroy(client, source);
	destroy(server, sink);
}

int main(int argc, char **argv)
{
	struct rdma_event_channel *events = must(rdma_create_event_channel());
	struct addrinfo *address, hints = { .ai_flags = AI_NUMERICHOST };
	struct rdma_cm_id *listener;

	if (argc != 2 || atoi(argv[1]) <= 0)
		fail("usage: %s COUNT", *argv);
	listener = create_id("SERVER", must(rdma_create_event_channel()));
	ok(getaddrinfo(end_setting("SERVER", "ADDR"), "7471", &hints, &address));
	ok(rdma_bind_addr(listener, address->ai_addr));
	ok(rdma_listen(listener, 1));
	for (int i = 0; i < atoi(argv[1]); i++)
		connect_once(listener, events, i);
	ok(rdma_destroy_id(listener));
	return EXIT_SUCCESS;
}
