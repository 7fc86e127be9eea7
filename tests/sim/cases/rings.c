// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device's end of a ring, against a program that is orderly, and one that is not. */
#include "qp.h"

#define MAX_SLOTS	512
#define STEPS		300

static struct sxrc_ring some_ring(u32 stride)
{
	return ring_new(MAX_SLOTS >> random_below(10), stride);
}

static u32 entries(const struct sxrc_ring *ring)
{
	return ring->header->producer - ring->header->consumer;
}

/* A CQ whose entries are numbered, and which is resized while it is in use. */
struct numbered_cq {
	struct sxrc_ring ring, next;
	struct sxrc_ring_move move;
	u64 added, polled;
};

static void add_completions(struct numbered_cq *cq)
{
	for (u32 n = random_below(cq->ring.slots + 1); n; n--) {
		bool room = entries(&cq->ring) < cq->ring.slots;

		CHECK_EQ(sxrc_queue_add_completion(&cq->ring, &(struct sxrc_cqe) { .wr_id = cq->added }),
			 room);
		cq->added += room;
	}
}

static void poll_completions(struct numbered_cq *cq, u32 count)
{
	while (count--) {
		const struct sxrc_cqe *cqe = sxrc_ring_slot(&cq->ring, cq->ring.header->consumer++);

		CHECK_EQ(cqe->wr_id, cq->polled++);
	}
}

static void resize_a_little(struct numbered_cq *cq)
{
	u32 armed = cq->ring.header->armed;
	int err;

	if (!cq->move.to) {
		cq->next = some_ring(sizeof(struct sxrc_cqe));
		cq->move = (struct sxrc_ring_move) {
			.to = &cq->next, .from = &cq->ring, .completions = true, .limit = cq->next.slots,
		};
	}
	err = sxrc_ring_move_some(&cq->move);
	CHECK_EQ(err == -EINVAL, entries(&cq->ring) > cq->next.slots);
	if (!err)
		cq->ring = cq->next;
	if (err != -EAGAIN)
		cq->move.to = NULL;
	CHECK_EQ(cq->ring.header->armed, armed);
}

static void arm_and_complete(struct sxrc_ring *ring)
{
	u32 armed = ring->header->armed;
	bool solicited = chance(50);
	bool event = armed & SXRC_ARM_NEXT || (armed && solicited);

	CHECK_EQ(sxrc_queue_disarm(ring, solicited), event);
	CHECK_EQ(ring->header->armed, event ? 0 : armed);
	if (chance(70))
		ring->header->armed |= chance(50) ? SXRC_ARM_NEXT : SXRC_ARM_SOLICITED;
}

MODEL(completions_survive_resizing, 100)
{
	struct numbered_cq cq = { .ring = some_ring(sizeof(struct sxrc_cqe)) };

	for (u32 step = 0; step < STEPS; step++) {
		if (chance(40))
			add_completions(&cq);
		if (chance(40))
			poll_completions(&cq, random_below(entries(&cq.ring) + 1));
		if (chance(cq.move.to ? 70 : 5))
			resize_a_little(&cq);
		arm_and_complete(&cq.ring);
		CHECK_EQ(entries(&cq.ring), cq.added - cq.polled);
	}
	poll_completions(&cq, entries(&cq.ring));
}

MODEL(receives_are_taken_in_order, 100)
{
	struct sxrc_ring ring = some_ring(sxrc_rq_stride(1));
	u64 posted = 0, taken = 0;

	for (u32 step = 0; step < STEPS; step++) {
		/* Each receive is as long as its number. */
		u32 length = taken + chance(20);
		struct sxrc_receive receive;
		int err;

		for (u32 n = random_below(3); n && entries(&ring) < ring.slots; n--, posted++) {
			struct sxrc_recv_wqe *wqe = sxrc_ring_slot(&ring, ring.header->producer++);

			*wqe = (struct sxrc_recv_wqe) { .wr_id = posted, .count = 1 };
			*(struct sxrc_sge *)(wqe + 1) = (struct sxrc_sge) { .length = posted };
		}
		err = sxrc_queue_take_receive(&ring, length, &receive);
		CHECK_EQ(err, taken == posted ? -EAGAIN : length > taken ? -EMSGSIZE : 0);
		if (!err)
			CHECK_EQ(receive.wqe.wr_id, taken++);
		CHECK_EQ(entries(&ring), posted - taken);
	}
}

/* Anything at all, but often close enough to the truth to get past the first check. */
static void scribble(struct sxrc_ring *ring)
{
	random_fill(ring->header, sizeof(*ring->header) + ring->slots * ring->stride);
	if (chance(80)) {
		ring->header->producer = ring->index + random_below(ring->slots + 2);
		ring->header->consumer = ring->index - random_below(ring->slots + 2);
	}
	if (chance(50))
		((struct sxrc_recv_wqe *)sxrc_ring_slot(ring, ring->index))->count = random_below(8);
}

/* The sanitizers see to it that nothing strays outside the ring, or the copy. */
MODEL(a_scribbled_ring_does_no_harm, 100)
{
	u32 body = random_below(4) * sizeof(struct sxrc_sge);
	struct sxrc_ring sq = ring_new(8, sizeof(struct sxrc_send_wqe) + body);
	struct sxrc_ring rq = ring_new(8, sxrc_rq_stride(random_below(4)));
	struct sxrc_ring cq = ring_new(8, sizeof(struct sxrc_cqe));
	struct sxrc_ring small = ring_new(4, rq.stride);
	struct sxrc_wr *wr = sim_alloc(sizeof(*wr) + body);

	for (u32 step = 0; step < STEPS; step++) {
		struct sxrc_ring_move move = { .to = &small, .from = &rq, .limit = small.slots };
		struct sxrc_receive receive;
		u32 posted, index;

		scribble(&sq);
		posted = sq.header->producer - sq.index;
		CHECK_EQ(sxrc_queue_take_send(&sq, wr), !posted ? -EAGAIN : posted > 8 ? -EIO : 0);

		scribble(&rq);
		posted = rq.header->producer - rq.index;
		CHECK_EQ(sxrc_ring_move_some(&move), posted > small.slots ? -EINVAL : 0);
		if (!sxrc_queue_take_receive(&rq, 0, &receive))
			CHECK(posted && posted <= 8 && receive.wqe.count <= sxrc_rq_max_sge(&rq));

		scribble(&cq);
		index = cq.index;
		CHECK_EQ(sxrc_queue_add_completion(&cq, &(struct sxrc_cqe) {}),
			 index - cq.header->consumer < 8);
	}
}
