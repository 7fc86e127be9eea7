// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reliable datagrams, one trouble at a time: each fails only what it must. */
#include "script.h"
#include "transport/rdm_state.h"

static struct pair rdm_pair(void)
{
	return pair_new(SXRC_RDM, MTU);
}

static struct pair to_new_peer(struct qp *from)
{
	return (struct pair) { from, qp_new_rdm(1) };
}

static void restart(struct qp *qp)
{
	qp_set_state(qp, IB_QPS_RESET);
	qp_start(qp);
}

/* The first message to @bad fails within seconds, and others do not wait for it. */
static void fails_alone(struct pair bad, struct sxrc_send_wqe wqe, enum sxrc_reason reason)
{
	u64 start = sim_now;

	post_wqe(bad.a, wqe, 8);
	post_wqe(bad.a, wqe, 8);
	exchange(to_new_peer(bad.a), MTU);
	CHECK(sim_now - start < MS);

	CHECK_EQ(await(&bad.a->cq)->reason, reason);
	CHECK_EQ(await(&bad.a->cq)->reason, reason);
	CHECK(sim_now - start >= 4 * SECONDS && sim_now - start < 7 * SECONDS);
	CHECK(COUNTER(bad.a, TIMEOUT) + COUNTER(bad.a, RNR_NAK) >= 10);
	CHECK(COUNTER(bad.a, TX_PACKETS) < 25);
	bad.b->deaf = false;
	exchange(bad, 8);
}

DIRECTED(dead_peer)
{
	struct pair p = rdm_pair();

	if (chance(50))
		exchange(p, 8);
	p.b->deaf = true;
	fails_alone(p, request(p, SXRC_WR_SEND, 0), SXRC_REASON_RETRY_EXCEEDED);
}

DIRECTED(missing_peer)
{
	struct pair p = rdm_pair();
	struct sxrc_send_wqe wqe = request(p, SXRC_WR_SEND, 0);

	wqe.datagram.qpn = 999;
	fails_alone(p, wqe, SXRC_REASON_RETRY_EXCEEDED);
	expect_text(p.a, SXRC_REASON_RETRY_EXCEEDED, "to QP 999 at ");
}

DIRECTED(peer_without_receives)
{
	struct pair p = rdm_pair();

	fails_alone(p, request(p, SXRC_WR_SEND, 0), SXRC_REASON_RNR_EXCEEDED);
	CHECK_EQ(COUNTER(p.a, TIMEOUT), 0);
}

DIRECTED(slow_peer_is_waited_for)
{
	struct pair p = rdm_pair();

	for (u32 i = 0; i < 4; i++)
		post(p, SXRC_WR_SEND, 8);
	for (u32 i = 0; i < 4; i++) {
		run_for(2500 * MS);
		post_receive(p.b, 8);
		EXPECT_OK(&p.a->cq);
	}
}

DIRECTED(own_stall_is_not_held_against_the_peer)
{
	struct pair p = rdm_pair();

	post_receive(p.b, 8);
	post(p, SXRC_WR_SEND, 8);
	run_for(random_below(4 * LATENCY));
	sim_now += 2 * SXRC_RDM_PATIENCE;
	EXPECT_OK(&p.a->cq);
}

DIRECTED(timeout_adapts_to_a_long_round_trip)
{
	struct pair p = rdm_pair();
	u64 timeouts;

	if (chance(50))
		exchange(p, 8);
	network.latency = random_between(1, 150) * MS;
	exchange(p, 8);
	timeouts = COUNTER(p.a, TIMEOUT);
	for (u32 i = 0; i < 20; i++)
		exchange(p, 8);
	CHECK(COUNTER(p.a, TIMEOUT) - timeouts <= 1);
}

DIRECTED(restarted_receiver)
{
	struct pair p = rdm_pair();

	exchange(p, 8);
	/* One message is delivered and its ACK lost; the other is never transmitted. */
	p.a->deaf = true;
	post_receive(p.b, 8);
	post(p, SXRC_WR_SEND, 8);
	EXPECT_OK(&p.b->rq->cq);
	run_for(100 * MS);
	post(p, SXRC_WR_SEND, 5);
	restart(p.b);
	p.a->deaf = false;

	post_receive(p.b, 8);
	post_receive(p.b, 8);
	EXPECT(&p.a->cq, PEER_RESTARTED, REM_ABORT_ERR);
	EXPECT_OK(&p.a->cq);
	CHECK_EQ(await(&p.b->rq->cq)->byte_len, 5);
	EXPECT_NOTHING(&p.b->rq->cq);
}

DIRECTED(restarted_sender_needs_no_new_entry)
{
	struct pair p = to_new_peer(qp_new_rdm(1));

	for (u32 i = 0; i < 5; i++) {
		exchange(p, 8);
		restart(p.a);
	}
}

static struct sxrc_packet opened_with;

static bool note_open(const struct qp *from, const struct sxrc_packet *p)
{
	if (p->opcode == SXRC_RDM_OPEN && p->src_qpn == from->e.qpn)
		opened_with = *p;
	return false;
}

DIRECTED(late_open_disturbs_nothing)
{
	struct pair p = rdm_pair();
	struct sxrc_packet old;
	u64 cookie;

	network.drops = note_open;
	exchange(p, 8);
	cookie = p.b->last_sent.cookie;
	old = opened_with;
	inject(p, old);
	run_for(MS);
	CHECK_EQ(p.b->last_sent.opcode, SXRC_RDM_OPENED);
	CHECK_EQ(p.b->last_sent.cookie, cookie);

	for (u32 i = 0; i < 3; i++) {
		restart(p.a);
		exchange(p, 8);
		inject(p, old);
		exchange(p, 8);
	}
}

DIRECTED(full_table_at_the_sender)
{
	struct pair first = to_new_peer(qp_new_rdm(1)), second = to_new_peer(first.a);

	exchange(first, 8);
	post(second, SXRC_WR_SEND, 8);
	EXPECT(&first.a->cq, PEERS_FULL, GENERAL_ERR);
	CHECK_EQ(COUNTER(first.a, PEERS_FULL), 1);
	exchange(first, 8);

	run_for(SXRC_RDM_SENDER_IDLE);
	exchange(second, 8);
}

DIRECTED(full_table_at_the_receiver)
{
	struct pair first = to_new_peer(qp_new_rdm(1)), second = { qp_new_rdm(1), first.b };

	exchange(first, 8);
	post(second, SXRC_WR_SEND, 8);
	EXPECT(&second.a->cq, PEERS_FULL, GENERAL_ERR);
	CHECK_EQ(COUNTER(first.b, PEERS_FULL), 1);
	exchange(first, 8);

	run_for(SXRC_RDM_RECEIVER_IDLE);
	exchange(second, 8);
}

DIRECTED(idle_flows_expire_unnoticed)
{
	struct pair p = rdm_pair();

	CHECK_EQ(sxrc_engine_deadline(&p.a->e), SXRC_NEVER);
	for (u32 i = 0; i < 20; i++) {
		exchange(p, 8);
		run_for(random_below(40000) * MS);
	}

	exchange(p, 8);
	run_for(SXRC_RDM_SENDER_IDLE);
	CHECK_EQ(sxrc_engine_deadline(&p.a->e), SXRC_NEVER);
	CHECK(sxrc_engine_deadline(&p.b->e) > sim_now + 2 * SXRC_RDM_PATIENCE);
	run_for(SXRC_RDM_RECEIVER_IDLE - SXRC_RDM_SENDER_IDLE);
	CHECK_EQ(sxrc_engine_deadline(&p.b->e), SXRC_NEVER);
}

DIRECTED(many_peers_give_up_each_on_time)
{
	struct qp *hub = qp_new_rdm(SQ_DEPTH);
	struct pair dead[SQ_DEPTH];
	u64 started[SQ_DEPTH];

	for (u32 i = 0; i < SQ_DEPTH; i++) {
		dead[i] = to_new_peer(hub);
		exchange(dead[i], 8);
		dead[i].b->deaf = true;
	}
	for (u32 i = 0; i < SQ_DEPTH; i++) {
		started[i] = sim_now;
		post(dead[i], SXRC_WR_SEND, 8);
		run_for(random_between(1, 100) * MS);
	}
	for (u32 i = 0; i < SQ_DEPTH; i++) {
		CHECK_EQ(await(&hub->cq)->wr_id, SQ_DEPTH + i);
		CHECK_EQ(sim_now, started[i] + SXRC_RDM_PATIENCE);
	}
}

DIRECTED(wrong_qkey)
{
	struct pair p = rdm_pair();
	struct sxrc_send_wqe wqe = request(p, SXRC_WR_SEND, 0);

	wqe.datagram.qkey++;
	post_wqe(p.a, wqe, 8);
	EXPECT(&p.a->cq, REMOTE_ACCESS, REM_ACCESS_ERR);
	CHECK_EQ(COUNTER(p.b, DROP_QKEY), 1);
	CHECK_EQ(sxrc_engine_deadline(&p.b->e), SXRC_NEVER);
	exchange(p, 8);
}

DIRECTED(oversized_message_leaves_the_receive)
{
	struct pair p = rdm_pair();

	post_receive(p.b, 8);
	post(p, SXRC_WR_SEND, 9);
	EXPECT(&p.a->cq, REMOTE_INVALID, REM_INV_REQ_ERR);
	EXPECT_NOTHING(&p.b->rq->cq);
	regions_check();
	post(p, SXRC_WR_SEND, 8);
	EXPECT_OK(&p.b->rq->cq);
}

DIRECTED(bad_receive_fails_one_message)
{
	struct pair p = rdm_pair();

	post_receive(p.b, 8).region->valid = false;
	post(p, SXRC_WR_SEND, 8);
	EXPECT(&p.b->rq->cq, LKEY_UNKNOWN, LOC_PROT_ERR);
	EXPECT(&p.a->cq, REMOTE_OPERATION, REM_OP_ERR);
	exchange(p, 8);

	p.b->rq->corrupt = true;
	post(p, SXRC_WR_SEND, 8);
	run_for(MS);
	CHECK_EQ(p.b->events[IB_EVENT_QP_FATAL], 1);
}

DIRECTED(bad_requests_do_not_stop_the_qp)
{
	struct pair p = rdm_pair();
	struct sxrc_send_wqe wqe = request(p, SXRC_WR_SEND, 0);

	post(p, SXRC_WR_WRITE, 8);
	EXPECT(&p.a->cq, BAD_WQE, LOC_QP_OP_ERR);
	post(p, SXRC_WR_SEND, MTU + 1);
	EXPECT(&p.a->cq, TOO_LONG, LOC_LEN_ERR);
	wqe.datagram.ah = 0;
	post_wqe(p.a, wqe, 8);
	EXPECT(&p.a->cq, BAD_AH, LOC_QP_OP_ERR);
	exchange(p, 8);

	/* These use up more PSNs than a bitmap spans, which the receiver must skip. */
	for (u32 i = random_between(120, 140); i; i--) {
		post(p, SXRC_WR_SEND, 8).region->valid = false;
		EXPECT(&p.a->cq, LKEY_UNKNOWN, LOC_PROT_ERR);
	}
	exchange(p, 8);
	CHECK_EQ(COUNTER(p.a, RETRANSMITTED), 0);
}

static u32 drops_left;

static bool drop_marked(const struct qp *from, const struct sxrc_packet *p)
{
	if (p->opcode != SXRC_RDM_SEND_IMM || !drops_left || from != qps[0])
		return false;
	drops_left--;
	return true;
}

static const struct sxrc_outflow *only_flow(const struct qp *qp)
{
	return qp->e.rdm->sender.flows.entries;
}

DIRECTED(only_the_lost_message_is_repeated)
{
	struct pair p = rdm_pair();
	u64 start = sim_now;

	network.drops = drop_marked;
	drops_left = 1;
	for (u32 i = 0; i < 20; i++) {
		post_receive(p.b, 8);
		post(p, i == 5 ? SXRC_WR_SEND_IMM : SXRC_WR_SEND, 8);
	}
	for (u32 i = 0; i < 20; i++)
		CHECK_EQ(await(&p.a->cq)->wr_id, i < 5 ? i : i < 19 ? i + 1 : 5);
	CHECK_EQ(COUNTER(p.a, RETRANSMITTED), 1);
	CHECK(sim_now - start < MS);
	CHECK(only_flow(p.a)->share.window < 64);
}

DIRECTED(sender_stays_within_the_bitmap)
{
	struct pair p = rdm_pair();

	network.drops = drop_marked;
	drops_left = -1;
	post(p, SXRC_WR_SEND_IMM, 8);
	for (u32 i = 1; i < SXRC_RDM_SPAN; i++)
		exchange(p, 8);

	post_receive(p.b, 8);
	post_receive(p.b, 8);
	post(p, SXRC_WR_SEND, 8);
	run_for(SECONDS);
	EXPECT_NOTHING(&p.a->cq);
	CHECK_EQ(COUNTER(p.b, DROP_MALFORMED), 0);
	drops_left = 0;
	CHECK_EQ(await(&p.a->cq)->wr_id, 0);
	EXPECT_OK(&p.a->cq);
}

DIRECTED(forged_packets_change_nothing)
{
	struct pair p = rdm_pair();
	struct sxrc_packet send, ack;

	exchange(p, 8);
	send = p.a->last_sent;
	post_receive(p.b, 8);
	send.psn++;
	inject((struct pair) { qp_new_rdm(1), p.b }, send);
	send.cookie++;
	inject(p, send);
	send.cookie--;
	send.psn += SXRC_RDM_SPAN;
	inject(p, send);
	EXPECT_NOTHING(&p.b->rq->cq);
	CHECK_EQ(COUNTER(p.b, DROP_MALFORMED), 1);

	post(p, SXRC_WR_SEND, 8);
	EXPECT_OK(&p.a->cq);
	ack = p.b->last_sent;
	p.b->deaf = true;
	post(p, SXRC_WR_SEND, 8);
	run_for(LATENCY);
	ack.base_psn += 2;
	network_inject(p.b, p.a, ack, NULL);
	ack.base_psn--;
	ack.cookie++;
	network_inject(p.b, p.a, ack, NULL);
	EXPECT_NOTHING(&p.a->cq);
}

DIRECTED(a_flood_of_strangers_gets_bounded_replies)
{
	struct pair p = rdm_pair();
	struct sxrc_packet send = { .opcode = SXRC_RDM_SEND, .qkey = QKEY };

	for (send.cookie = 0; send.cookie < 1000; send.cookie++)
		inject(p, send);
	run_for(MS);
	CHECK_EQ(COUNTER(p.b, TX_PACKETS), SXRC_RDM_NAKS);
	exchange(p, 8);
}

DIRECTED(error_flushes_every_request)
{
	struct pair p = rdm_pair(), other = to_new_peer(p.a);
	u32 seen = 0;

	exchange(p, 8);
	other.b->deaf = true;
	for (u32 i = 1; i <= 9; i++) {
		if (i == 7) {
			run_for(MS);
			qp_set_state(p.a, IB_QPS_ERR);
		}
		post(i % 2 ? p : other, SXRC_WR_SEND, 8);
	}
	for (u32 i = 1; i <= 9; i++)
		seen |= 1 << await(&p.a->cq)->wr_id;
	CHECK_EQ(seen, 0x3fe);
	CHECK_EQ(COUNTER(p.a, REQ_FLUSH), 9);
	CHECK_EQ(sxrc_engine_deadline(&p.a->e), SXRC_NEVER);
}

DIRECTED(rtr_receives_and_sqd_drains)
{
	struct pair p = rdm_pair();

	qp_set_state(p.b, IB_QPS_RTR);
	post(p, SXRC_WR_SEND, 8);
	run_for(MS);
	p.a->e.attr.notify_drained = true;
	qp_set_state(p.a, IB_QPS_SQD);
	post(p, SXRC_WR_SEND, 8);
	EXPECT_NOTHING(&p.a->cq);
	CHECK_EQ(p.a->events[IB_EVENT_SQ_DRAINED], 0);

	post_receive(p.b, 8);
	post_receive(p.b, 8);
	EXPECT_OK(&p.a->cq);
	EXPECT_NOTHING(&p.a->cq);
	CHECK_EQ(p.a->events[IB_EVENT_SQ_DRAINED], 1);
	qp_set_state(p.a, IB_QPS_RTS);
	EXPECT_OK(&p.a->cq);
}
