// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* States, flushing, the packets that any QP drops, and how UC and UD receive. */
#include "script.h"

static void drops(struct pair p, struct sxrc_packet packet, enum sxrc_counter counter)
{
	enum ib_qp_state state = p.b->e.state;
	u64 before = qp_counter(p.b, counter);

	inject(p, packet);
	EXPECT_NOTHING(&p.b->rq->cq);
	CHECK_EQ(qp_counter(p.b, counter), before + 1);
	CHECK_EQ(COUNTER(p.b, TX_PACKETS), 0);
	CHECK_EQ(p.b->e.state, state);
	regions_check();
}

static struct pair connected_pair(void)
{
	static const enum sxrc_service services[] = { SXRC_RC, SXRC_XRC, SXRC_UC };

	return pair_new(services[random_below(3)], MTU);
}

DIRECTED(strangers_are_dropped)
{
	struct pair p = connected_pair();
	struct sxrc_packet send = forge(p, SXRC_SEND_ONLY, 8), other = send;

	post_receive(p.b, 8);
	drops((struct pair) { qp_new(SXRC_RC), p.b }, send, SXRC_COUNT_DROP_WRONG_GID);
	other.pkey = 0x8001;
	drops(p, other, SXRC_COUNT_DROP_PKEY);
	other = send;
	other.opcode = SXRC_PREFIX_UD | SXRC_SEND_ONLY;
	drops(p, other, SXRC_COUNT_DROP_QP_TYPE);
	other.opcode = SXRC_CONGESTION_NOTIFICATION;
	drops((struct pair) { qp_new(SXRC_RC), p.b }, other, SXRC_COUNT_CNP);

	/* A limited member of the default partition is no stranger. */
	send.pkey = 0x7fff;
	inject(p, send);
	EXPECT_OK(&p.b->rq->cq);
}

DIRECTED(xrc_goes_one_way)
{
	struct pair p = pair_new(SXRC_XRC, MTU);

	drops(p, forge(p, SXRC_ACK, 0), SXRC_COUNT_DROP_QP_TYPE);
	network_inject(p.b, p.a, forge(p, SXRC_SEND_ONLY, 8), NULL);
	CHECK_EQ(COUNTER(p.a, DROP_QP_TYPE), 1);
}

DIRECTED(states_that_do_not_receive)
{
	static const enum ib_qp_state states[] = { IB_QPS_INIT, IB_QPS_ERR, IB_QPS_RESET };
	struct pair p = connected_pair();

	for (u32 i = 0; i < ARRAY_SIZE(states); i++) {
		qp_set_state(p.b, states[i]);
		drops(p, forge(p, SXRC_WRITE_ONLY, 8), SXRC_COUNT_DROP_QP_STATE);
	}
}

DIRECTED(first_request_in_rtr_is_announced)
{
	struct pair p = connected_pair();

	qp_set_state(p.b, IB_QPS_RTR);
	exchange(p, 2 * MTU);
	exchange(p, 8);
	CHECK_EQ(p.b->events[IB_EVENT_COMM_EST], 1);
}

DIRECTED(error_flushes_both_queues_in_order)
{
	struct pair p = pair_new(SXRC_RC, MTU);

	p.b->deaf = true;
	for (u32 i = 0; i < 6; i++) {
		if (i == 3) {
			run_for(MS);
			qp_set_state(p.a, IB_QPS_ERR);
		}
		post_receive(p.a, 8);
		post(p, SXRC_WR_SEND, 8);
	}
	for (u32 i = 0; i < 6; i++) {
		CHECK_EQ(await(&p.a->cq)->wr_id, i);
		CHECK_EQ(await(&p.a->rq->cq)->wr_id, i);
	}
	CHECK_EQ(COUNTER(p.a, REQ_FLUSH), 6);
	CHECK_EQ(COUNTER(p.a, RESP_FLUSH), 6);
	CHECK_EQ(sxrc_engine_deadline(&p.a->e), SXRC_NEVER);
}

DIRECTED(failed_qp_stops_answering)
{
	struct pair p = pair_new(SXRC_RC, MTU);
	struct sxrc_packet read = forge(p, SXRC_READ_REQUEST, 0);

	read.dma_length = 8;
	inject(p, read);
	sxrc_engine_fail(&p.b->e, SXRC_REASON_CQ_OVERRUN);
	sxrc_engine_fail(&p.b->e, SXRC_REASON_DEVICE_GONE);
	run_for(MS);
	CHECK_EQ(COUNTER(p.b, TX_PACKETS), 0);
	CHECK_EQ(p.b->events[IB_EVENT_QP_FATAL], 1);
}

DIRECTED(corrupt_send_queue_fails_the_qp)
{
	struct pair p = pair_new(chance(50) ? SXRC_RC : SXRC_UC, MTU);

	if (p.a->e.service == SXRC_UC && chance(50))
		qp_set_state(p.a, IB_QPS_SQE);
	post_receive(p.a, 8);
	p.a->posted += 2 * SQ_DEPTH;
	qp_publish(p.a);
	EXPECT_FLUSHED(&p.a->rq->cq);
	CHECK_EQ(p.a->events[IB_EVENT_QP_FATAL], 1);
	CHECK_EQ(p.a->reasons[SXRC_REASON_RING_CORRUPT], 1);
}

DIRECTED(reset_forgets_everything)
{
	struct pair p = pair_new(chance(50) ? SXRC_RC : SXRC_XRC, MTU);

	network.max_packets = 1;
	post_receive(p.b, 40 * MTU);
	post(p, SXRC_WR_SEND, 40 * MTU);
	while (!p.b->e.message.open)
		run_step(SXRC_NEVER);
	qp_set_state(p.a, IB_QPS_RESET);
	qp_set_state(p.b, IB_QPS_RESET);
	EXPECT_NOTHING(&p.a->cq);
	EXPECT_NOTHING(&p.b->rq->cq);

	pair_connect(p, 2 * MTU);
	exchange(p, 5 * MTU);
}

DIRECTED(sqd_finishes_what_has_begun)
{
	struct pair p = pair_new(SXRC_RC, MTU);

	post(p, SXRC_WR_SEND, 8);
	run_for(MS);
	p.a->e.attr.notify_drained = true;
	qp_set_state(p.a, IB_QPS_SQD);
	post(p, SXRC_WR_WRITE, 8);
	run_for(10 * MS);
	CHECK_EQ(p.a->events[IB_EVENT_SQ_DRAINED], 0);

	post_receive(p.b, 8);
	EXPECT_OK(&p.a->cq);
	EXPECT_NOTHING(&p.a->cq);
	CHECK_EQ(p.a->events[IB_EVENT_SQ_DRAINED], 1);
	qp_set_state(p.a, IB_QPS_RTS);
	EXPECT_OK(&p.a->cq);
}

DIRECTED(sqe_still_receives)
{
	struct pair p = pair_new(SXRC_UC, MTU);

	post(p, SXRC_WR_READ, 8);
	EXPECT(&p.a->cq, BAD_WQE, LOC_QP_OP_ERR);
	exchange((struct pair) { p.b, p.a }, 3 * MTU);
	qp_set_state(p.a, IB_QPS_RTS);
	exchange(p, 3 * MTU);
}

DIRECTED(uc_drops_what_it_cannot_place)
{
	struct pair p = pair_new(SXRC_UC, MTU);
	struct sxrc_packet write = forge(p, SXRC_WRITE_ONLY, 8);

	write.rkey = BAD_KEY;
	drops(p, write, SXRC_COUNT_RESP_ACCESS);
	drops(p, forge(p, SXRC_SEND_FIRST, MTU), SXRC_COUNT_OUT_OF_BUFFER);
	post_receive(p.b, 2 * MTU);
	drops(p, forge(p, SXRC_SEND_LAST, 8), SXRC_COUNT_RX_PACKETS);
}

DIRECTED(uc_receive_too_small)
{
	struct pair p = pair_new(SXRC_UC, MTU);

	post_receive(p.b, 7);
	post(p, SXRC_WR_SEND, 8);
	EXPECT(&p.b->rq->cq, RECEIVE_TOO_SMALL, LOC_LEN_ERR);
	CHECK_EQ(p.b->e.state, IB_QPS_ERR);
}

DIRECTED(ud_survives_strangers)
{
	struct pair p = pair_new(SXRC_UD, MTU);
	struct sxrc_packet send = forge(p, SXRC_SEND_ONLY, 8);

	drops(p, send, SXRC_COUNT_OUT_OF_BUFFER);
	post_receive(p.b, SXRC_GRH_SIZE + 7);
	send.qkey++;
	drops(p, send, SXRC_COUNT_DROP_QKEY);
	send.qkey--;
	drops(p, send, SXRC_COUNT_RESP_LENGTH);
	CHECK_EQ(p.b->rq->consumer, 0);
	CHECK_EQ(p.b->e.state, IB_QPS_RTS);
	regions_check();
}

DIRECTED(ud_fails_over_its_own_bad_receive)
{
	struct pair p = pair_new(SXRC_UD, MTU);

	post_receive(p.b, 64).region->valid = false;
	post(p, SXRC_WR_SEND, 8);
	EXPECT(&p.b->rq->cq, LKEY_UNKNOWN, LOC_PROT_ERR);
	CHECK_EQ(p.b->e.state, IB_QPS_ERR);
}

DIRECTED(qkey_with_its_top_bit_means_the_qps_own)
{
	struct pair p = pair_new(SXRC_UD, MTU);
	struct sxrc_send_wqe wqe = request(p, SXRC_WR_SEND, 0);

	wqe.datagram.qkey = 0x80000000;
	post_receive(p.b, 64);
	post_wqe(p.a, wqe, 8);
	EXPECT_OK(&p.b->rq->cq);
}

DIRECTED(qp1_takes_only_whole_mads)
{
	struct pair p = pair_new(SXRC_UD, MTU);

	p.b->e.qpn = SXRC_GSI_QPN;
	post_receive(p.b, SXRC_GRH_SIZE + 256);
	drops(p, forge(p, SXRC_SEND_ONLY, chance(50) ? 255 : 257), SXRC_COUNT_DROP_MALFORMED);
	inject(p, forge(p, SXRC_SEND_ONLY, 256));
	EXPECT_OK(&p.b->rq->cq);
}
