// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "test.h"

/* Those that consume a receive come first, and datagrams have only two. */
static const enum ibv_wr_opcode opcodes[] = {
	IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_WRITE,
	IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_ATOMIC_CMP_AND_SWP,
};

static bool consumes_receive(enum ibv_wr_opcode opcode)
{
	return opcode == opcodes[0] || opcode == opcodes[1] || opcode == opcodes[2];
}

static bool is_atomic(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
}

static size_t offset_of(const struct stream *s, uint64_t message)
{
	return message % STREAM_SLOTS * s->slot_size;
}

void stream_init(struct stream *s, struct pair *pair, uint64_t seed)
{
	*s = (struct stream) {
		.pair = pair,
		.random = seed,
		.slot_size = options.size / STREAM_SLOTS,
	};
	s->max_length = pair->client.ah ? 128U << port_of(&pair->client).active_mtu :
					  s->slot_size - 1;
}

static void choose(struct stream *s, struct stream_slot *slot)
{
	enum ibv_qp_type type = s->pair->client.qp->qp_type;
	uint32_t choices = s->pair->client.ah ? 2 : type == IBV_QPT_UC ? 3 : ARRAY_SIZE(opcodes);
	uint32_t limit = s->max_length >> random_below(&s->random, 8);

	slot->opcode = opcodes[random_below(&s->random, choices)];
	slot->length = is_atomic(slot->opcode) ? 8 : random_below(&s->random, limit + 1);
	slot->seed = random_next(&s->random);
}

static int post_next(struct stream *s)
{
	struct stream_slot *slot = &s->slots[s->posted % STREAM_SLOTS];
	struct end *client = &s->pair->client, *server = &s->pair->server;
	size_t offset = offset_of(s, s->posted);
	uint8_t *source = client->buffer + offset, *sink = server->buffer + offset;
	struct request r;
	int err = 0;

	choose(s, slot);
	r = request(client, slot->opcode, offset, slot->length);
	r.wr.wr_id = s->posted;
	r.wr.imm_data = slot->seed;
	if (slot->opcode == IBV_WR_RDMA_READ || is_atomic(slot->opcode)) {
		source = server->buffer + offset;
		sink = client->buffer + offset;
	}
	fill(source, slot->length, slot->seed);
	blank(sink, header_size(&s->pair->client) + slot->length + 1);

	/* Both atomics add one, so a replay that executes again shows. */
	if (slot->opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
		r.wr.wr.atomic.compare_add = *(uint64_t *)source;
		r.wr.wr.atomic.swap = *(uint64_t *)source + 1;
	}
	if (consumes_receive(slot->opcode)) {
		struct ibv_sge sge = sge_at(server, offset, s->slot_size);

		err = try_receive(server, s->posted, &sge, 1);
	}
	s->posted++;
	return -(err ?: try_post(client, &r));
}

/* Takes the completion of @message, if it is there and a success. */
static bool take(struct stream *s, struct end *end, uint64_t message, struct ibv_wc *wc)
{
	int count = ibv_poll_cq(end->cq, 1, wc);

	if (count < 0 || (count && wc->status))
		s->error = count < 0 ? -EIO : (int)wc->status;
	if (!count || s->error)
		return false;
	check_eq(wc->wr_id, message);
	return true;
}

static bool collect_receive(struct stream *s)
{
	const struct stream_slot *slot = &s->slots[s->received % STREAM_SLOTS];
	struct ibv_wc wc;

	if (consumes_receive(slot->opcode)) {
		if (!take(s, &s->pair->server, s->received, &wc))
			return false;
		check_eq(wc.byte_len, header_size(&s->pair->client) + slot->length);
		if (slot->opcode != IBV_WR_SEND)
			check_eq(wc.imm_data, (uint32_t)slot->seed);
	}
	s->received++;
	return true;
}

static void verify_message(struct stream *s, uint64_t message)
{
	const struct stream_slot *slot = &s->slots[message % STREAM_SLOTS];
	uint8_t *client = s->pair->client.buffer + offset_of(s, message);
	uint8_t *server = s->pair->server.buffer + offset_of(s, message);
	bool fetches = slot->opcode == IBV_WR_RDMA_READ || is_atomic(slot->opcode);
	uint8_t *sink = fetches ? client : server + header_size(&s->pair->client);

	verify(sink, slot->length, slot->seed);
	verify_blank(sink + slot->length, 1);
	if (is_atomic(slot->opcode))
		check_eq(*(uint64_t *)server, *(uint64_t *)client + 1);
}

static bool collect_send(struct stream *s)
{
	struct ibv_wc wc;

	if (!s->send_done)
		s->send_done = take(s, &s->pair->client, s->completed, &wc);
	if (!s->send_done || s->completed == s->received)
		return false;
	s->send_done = false;
	verify_message(s, s->completed++);
	return true;
}

static bool advance(struct stream *s, uint64_t limit)
{
	while (!s->error && s->received < s->posted && collect_receive(s))
		continue;
	while (!s->error && s->completed < s->posted && collect_send(s))
		continue;
	while (!s->error && s->posted < limit && s->posted - s->completed < STREAM_SLOTS)
		s->error = post_next(s);
	return !s->error;
}

bool stream_advance(struct stream *s)
{
	return advance(s, UINT64_MAX);
}

static bool reach(struct stream *s, uint64_t goal, uint64_t limit)
{
	while (!s->error && s->completed < goal) {
		uint64_t before = s->completed;

		wait_for(!advance(s, limit) || s->completed != before);
	}
	return !s->error;
}

bool stream_continue(struct stream *s, uint64_t count)
{
	return reach(s, s->completed + count, UINT64_MAX);
}

void stream_run(struct stream *s, uint64_t count)
{
	uint64_t goal = s->posted + count;

	if (!reach(s, goal, goal))
		fail("the stream failed after %ju messages: %s", s->completed,
		     s->error < 0 ? strerror(-s->error) : ibv_wc_status_str(s->error));
}

static void *run_until_stopped(void *argument)
{
	struct stream *s = argument;

	do
		stream_run(s, 4 * STREAM_SLOTS);
	while (!s->stopping);
	return NULL;
}

void stream_start(struct stream *s)
{
	s->stopping = false;
	stream_run(s, 1);
	ok(pthread_create(&s->thread, NULL, run_until_stopped, s));
}

void stream_stop(struct stream *s)
{
	s->stopping = true;
	ok(pthread_join(s->thread, NULL));
	stream_run(s, STREAM_SLOTS);
}
