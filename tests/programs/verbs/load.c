// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * verbs_load write|send|read|datagram QPS SIZE: keep that many connections busy, check every
 * byte, and print the goodput in Mbit/s. The time-out is perftest's. It sleeps for its
 * completions, and so also runs in a guest whose clock counts instructions.
 *
 * It moves BYTES in all or, with SECONDS_TO_RUN, measures the last two thirds of that time.
 * XRC=1 makes the connections XRC.
 */
#include "lib/test.h"

#include <poll.h>

struct connection {
	struct end client, server;	/* copies of the pair's, with QPs of their own */
	uint64_t posted, received;
};

static struct pair p;
static struct connection *connections;
static enum ibv_wr_opcode opcode;
static uint32_t count, size, depth;

/* Each request in flight has a slot of its own, at the same offset at both ends. */
static struct connection *owner_of(size_t offset)
{
	return &connections[offset / size / depth];
}

static uint8_t *source(size_t offset)
{
	return (opcode == IBV_WR_RDMA_READ ? p.server.buffer : p.client.buffer) + offset;
}

static uint8_t *sink(size_t offset)
{
	return (opcode == IBV_WR_RDMA_READ ? p.client.buffer : p.server.buffer) + offset;
}

/* Whole words, since fill() would take longer than the link. */
static uint64_t word_of(uint64_t seed, size_t index)
{
	return seed + index * 0x9e3779b97f4a7c15;
}

/* A message starts with its slot's offset and a serial, from which its other words follow. */
static void start(size_t offset)
{
	uint64_t seed = (uint64_t)offset << 32 | owner_of(offset)->posted++;
	uint64_t *words = (uint64_t *)source(offset);

	for (size_t i = 0, n = size / sizeof(*words); i < n; i++)
		words[i] = word_of(seed, i);
	submit(&owner_of(offset)->client, opcode, offset, size);
}

static uint64_t verify_message(size_t offset)
{
	const uint64_t *words = (uint64_t *)sink(offset);
	uint64_t seed = words[0], wrong = 0;

	for (size_t i = 0, n = size / sizeof(*words); i < n; i++)
		wrong |= words[i] ^ word_of(seed, i);
	check_eq(wrong, 0);
	return seed;
}

static void take_message(const struct ibv_wc *wc)
{
	uint64_t seed = verify_message(wc->wr_id);
	struct connection *c = owner_of(seed >> 32);

	check_eq(wc->byte_len, size);
	if (is_reliable())
		check_eq((uint32_t)seed, c->received);
	c->received++;
	post_receive(&p.server, wc->wr_id, size);
}

static void take_messages(void)
{
	struct ibv_wc wc;

	while (poll_one(&p.server, &wc)) {
		check_eq(wc.status, IBV_WC_SUCCESS);
		take_message(&wc);
	}
}

static size_t await_request(void)
{
	struct pollfd channel = { .fd = p.client.channel->fd, .events = POLLIN };
	struct ibv_cq *cq;
	struct ibv_wc wc;
	void *context;

	while (!poll_one(&p.client, &wc)) {
		ok(ibv_req_notify_cq(p.client.cq, 0));
		if (poll_one(&p.client, &wc))
			break;
		check_eq(poll(&channel, 1, 60000), 1);
		ok(ibv_get_cq_event(p.client.channel, &cq, &context));
		ibv_ack_cq_events(cq, 1);
	}
	if (wc.status)
		fail("a request failed: %s", ibv_wc_status_str(wc.status));

	if (opcode == IBV_WR_SEND)
		take_messages();
	else
		check_eq(verify_message(wc.wr_id), *(uint64_t *)source(wc.wr_id));
	return wc.wr_id;
}

static void open_connections(void)
{
	uint32_t slots = count * depth;

	options.size = (size_t)(opcode == IBV_WR_SEND ? 2 : 1) * slots * size;
	options.depth = 2 * slots;
	options.cqe = 2 * slots;
	options.timeout = 14;
	options.srq = true;
	pair_open(&p);

	options.depth = depth;
	connections = must(calloc(count, sizeof(*connections)));
	for (uint32_t i = 0; i < count; i++) {
		struct connection *c = &connections[i];

		*c = (struct connection) { .client = p.client, .server = p.server };
		c->client.ah = NULL;
		c->server.ah = NULL;
		end_add_qp(&c->client, options.type);
		end_add_qp(&c->server, is_xrc() ? IBV_QPT_XRC_RECV : options.type);
		end_connect(&c->client, end_address(&c->server));
		end_connect(&c->server, end_address(&c->client));
	}
	for (size_t i = 0; opcode == IBV_WR_SEND && i < 2 * slots; i++)
		post_receive(&p.server, i * size, size);
}

static double run(uint64_t messages, uint64_t duration)
{
	uint64_t posted = 0, completed = 0, uncounted = 0, began = now_ms();
	uint64_t measure_from = began + duration / 3, end = began + duration;

	for (uint32_t slot = 0; slot < depth; slot++)
		for (size_t i = 0; i < count && posted < messages; i++, posted++)
			start((i * depth + slot) * size);

	while (completed < posted && (!duration || now_ms() < end)) {
		size_t offset = await_request();

		completed++;
		uncounted += now_ms() < measure_from;
		if (posted < messages) {
			start(offset);
			posted++;
		}
	}
	return (completed - uncounted) * size * 8 / 1e3 / (now_ms() - measure_from);
}

int main(int argc, char **argv)
{
	uint64_t duration = 1000 * setting("SECONDS_TO_RUN", 0), bytes = setting("BYTES", 8 * MIB);

	if (argc != 4)
		fail("usage: verbs_load write|send|read|datagram QPS SIZE");
	opcode = !strcmp(argv[1], "write") ? IBV_WR_RDMA_WRITE :
		 !strcmp(argv[1], "read") ? IBV_WR_RDMA_READ : IBV_WR_SEND;
	options.type = !strcmp(argv[1], "datagram") ? IBV_QPT_DRIVER :
		       setting("XRC", 0) ? IBV_QPT_XRC_SEND : IBV_QPT_RC;
	count = atoi(argv[2]);
	size = atoi(argv[3]);
	/* Enough for the longest path of the tests, and two for each connection at least. */
	depth = 2 + (size < 16 * KIB ? 512 : MIB / size) / count;

	open_connections();
	printf("%.1f\n", run(duration ? UINT64_MAX : bytes / size, duration));
	return 0;
}
