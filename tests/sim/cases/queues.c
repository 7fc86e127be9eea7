// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* No message or receive is lost in silence when a queue is full, shared or slow. */
#include "script.h"

#define CQ_SIZE		4U
#define MESSAGES	12

static struct pair any_pair(void)
{
	return pair_new(random_between(SXRC_RC, SXRC_RDM), MTU);
}

DIRECTED(overrun_is_not_acknowledged)
{
	struct pair p = any_pair();
	bool acknowledged = p.a->e.service != SXRC_UC && p.a->e.service != SXRC_UD;
	u32 succeeded = 0;

	network.unserialised = random_below(2) * 100;
	p.b->rq->cq.limit = CQ_SIZE;
	for (u32 i = 0; i < MESSAGES; i++) {
		post_receive(p.b, 64);
		post(p, SXRC_WR_SEND, 8);
	}
	for (u32 i = 0; i < MESSAGES; i++)
		succeeded += !await(&p.a->cq)->reason;
	run_for(MS);

	CHECK_EQ(succeeded, acknowledged ? CQ_SIZE : MESSAGES);
	CHECK_EQ(p.b->e.state, IB_QPS_ERR);
	CHECK_EQ(p.b->events[IB_EVENT_QP_FATAL], 1);
	CHECK(COUNTER(p.b, RX_SENDS) <= CQ_SIZE + 1);
}

DIRECTED(overrun_stops_the_sender)
{
	struct pair p = any_pair();

	p.a->cq.limit = CQ_SIZE;
	for (u32 i = 0; i < MESSAGES; i++) {
		post_receive(p.b, 64);
		post(p, SXRC_WR_SEND, 8);
	}
	run_for(SECONDS);
	CHECK_EQ(p.a->e.state, IB_QPS_ERR);
	CHECK_EQ(p.a->events[IB_EVENT_QP_FATAL], 1);
	CHECK_EQ(p.a->freed, MESSAGES);
}

DIRECTED(oversized_datagram_leaves_a_shared_receive)
{
	struct pair p = pair_new(chance(50) ? SXRC_UD : SXRC_RDM, MTU);

	qp_use_srq(p.b);
	post_receive(p.b, 64);
	post(p, SXRC_WR_SEND, 65);
	EXPECT_NOTHING(&p.b->rq->cq);
	CHECK(p.b->reasons[SXRC_REASON_RECEIVE_TOO_SMALL]);
	CHECK_EQ(p.b->rq->consumer, 0);
}

DIRECTED(gap_on_uc_returns_a_shared_receive)
{
	struct pair p = pair_new(SXRC_UC, MTU);
	struct sxrc_packet after;

	qp_use_srq(p.b);
	post_receive(p.b, 3 * MTU);
	inject(p, forge(p, SXRC_SEND_FIRST, MTU));
	after = forge(p, chance(50) ? SXRC_SEND_LAST : SXRC_WRITE_ONLY, 8);
	after.psn = (after.psn + 1) & SXRC_24_BITS;
	inject(p, after);
	EXPECT(&p.b->rq->cq, OPCODE_SEQUENCE, REM_INV_REQ_ERR);
	CHECK_EQ(p.b->e.state, IB_QPS_RTS);
}

#define SENDERS		16
#define REPOST_TIME	(SECONDS / 300)
#define REPOSTS		6000

/* The receives are those of one QP, or of an SRQ that serves a QP for each sender. */
SIM_CASE(slow_receiver_fails_nobody, 4, false)
{
	struct qp *hub = qp_new_rdm(SENDERS);
	bool shared = chance(50);
	struct pair pairs[SENDERS];
	u32 served[SENDERS] = {};
	struct buffer receive;

	qp_use_srq(hub);
	receive = buffer_new(hub->rq->pd, 8);
	for (u32 i = 0; i < SENDERS; i++) {
		pairs[i] = (struct pair) { qp_new_rdm(1), shared ? qp_new_rdm(1) : hub };
		pairs[i].b->rq = hub->rq;
		pairs[i].b->e.has_rq = false;
		pairs[i].b->e.has_srq = true;
	}

	for (u32 reposts = 0; reposts < REPOSTS; reposts++) {
		for (u32 i = 0; i < SENDERS; i++) {
			struct sxrc_send_wqe wqe = { .opcode = SXRC_WR_SEND };
			const struct sxrc_cqe *cqe;

			for (; (cqe = cq_poll(&pairs[i].a->cq)); served[i]++)
				CHECK_EQ(cqe->reason, SXRC_OK);
			wqe_address(&wqe, pairs[i].b);
			while (qp_has_room(pairs[i].a))
				qp_post(pairs[i].a, wqe, NULL);
		}
		while (cq_poll(&hub->rq->cq))
			continue;
		if (hub->rq->producer - hub->rq->consumer < SENDERS)
			rq_post(hub->rq, 0, &receive);
		run_for(REPOST_TIME);
	}

	CHECK(hub->rq->consumer > REPOSTS * 9 / 10);
	for (u32 i = 0; i < SENDERS; i++)
		CHECK(served[i] > REPOSTS / SENDERS / 2);
}
