// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Carries out the plans of plan.h, as a program would, and judges each completion. */
#include "network.h"
#include "plan.h"

#define PATIENCE (20 * SECONDS)

struct program {
	struct plan *plan;
	u32 posted;
	u32 completed;
	u32 receives_posted;
	u32 receives_completed[MAX_TARGETS];	/* as positions in the plan */
	u32 eagerness;
	u32 drains;
	bool failed;
};

static const u8 wc_opcodes[] = {
	[SXRC_WR_WRITE]		= IB_WC_RDMA_WRITE,
	[SXRC_WR_WRITE_IMM]	= IB_WC_RDMA_WRITE,
	[SXRC_WR_SEND]		= IB_WC_SEND,
	[SXRC_WR_SEND_IMM]	= IB_WC_SEND,
	[SXRC_WR_SEND_INV]	= IB_WC_SEND,
	[SXRC_WR_READ]		= IB_WC_RDMA_READ,
	[SXRC_WR_COMPARE_SWAP]	= IB_WC_COMP_SWAP,
	[SXRC_WR_FETCH_ADD]	= IB_WC_FETCH_ADD,
	[SXRC_WR_LOCAL_INV]	= IB_WC_LOCAL_INV,
	[SXRC_WR_BIND_MW]	= IB_WC_BIND_MW,
	[SXRC_WR_FLUSH]		= IB_WC_FLUSH,
	[SXRC_WR_ATOMIC_WRITE]	= IB_WC_ATOMIC_WRITE,
};

static u64 messages_executed(const struct qp *qp)
{
	return COUNTER(qp, RX_SENDS) + COUNTER(qp, RX_WRITES) + COUNTER(qp, RX_ATOMICS);
}

static void check_success(const struct plan *plan, const struct request *r)
{
	CHECK_EQ(r->outcome, SXRC_OK);
	CHECK(messages_executed(plan->pair.b) >= r->messages);
	region_check(r->local.region);
	/* The buffer is the program's again, so the engine must not go back to it. */
	region_scramble(r->local.region);
}

/* A failed responder cannot repeat a READ's data, if that was lost. */
static bool may_be_orphaned(const struct plan *plan, const struct request *r)
{
	/* A response that cannot be kept during a page fault is lost too. */
	bool lossy = !network_is_faultless() || COUNTER(plan->pair.a, PAGE_REFUSALS);

	return r->wqe.opcode == SXRC_WR_READ && !r->outcome && lossy &&
	       plan->pair.b->reasons[plan->refusal];
}

static void check_completion(struct program *p, const struct sxrc_cqe *cqe)
{
	const struct plan *plan = p->plan;
	const struct request *r;

	CHECK(cqe->wr_id >= p->completed && cqe->wr_id < p->posted);
	for (r = &plan->requests[p->completed++]; r->wqe.wr_id != cqe->wr_id; r++, p->completed++) {
		CHECK(!p->failed && !plan->pair.a->e.signal_all);
		CHECK(!(r->wqe.flags & SXRC_SEND_SIGNALED));
		check_success(plan, r);
	}

	CHECK_EQ(cqe->qp_num, plan->pair.a->e.qpn);
	/* After such a READ, the request at fault has its own status if its NAK came. */
	if (cqe->reason == SXRC_REASON_REMOTE_OPERATION && plan->failing && may_be_orphaned(plan, r))
		CHECK(r < plan->failing);
	else if (!p->failed || (r == plan->failing && cqe->reason != SXRC_REASON_FLUSHED))
		CHECK_EQ(cqe->reason, r->outcome);
	else
		CHECK_EQ(cqe->reason, SXRC_REASON_FLUSHED);

	if (cqe->reason) {
		p->failed = true;
		CHECK_EQ(plan->pair.a->e.state, IB_QPS_ERR);
		/* The pieces of a READ before the one that is refused have been placed. */
		if (!r->outcome || (r->wqe.opcode == SXRC_WR_READ && r == plan->failing))
			region_accept(r->local.region);
		return;
	}
	CHECK(r->wqe.flags & SXRC_SEND_SIGNALED || plan->pair.a->e.signal_all);
	CHECK_EQ(cqe->opcode, wc_opcodes[r->wqe.opcode]);
	CHECK_EQ(cqe->byte_len, r->length);
	check_success(plan, r);
}

static void check_receive(const struct plan *plan, const struct request *r,
			  const struct sxrc_cqe *cqe)
{
	bool write = r->wqe.opcode == SXRC_WR_WRITE_IMM;
	bool immediate = write || r->wqe.opcode == SXRC_WR_SEND_IMM;

	CHECK_EQ(cqe->wr_id, r->wqe.wr_id);
	CHECK_EQ(cqe->reason, r->receive_outcome);
	CHECK_EQ(cqe->qp_num, plan->pair.b->e.qpn);
	if (cqe->reason == SXRC_REASON_RECEIVE_TOO_SMALL)
		region_accept(r->receive.region);
	if (cqe->reason)
		return;

	CHECK_EQ(cqe->src_qp, plan->pair.b->xrcd ? r->wqe.srqn : plan->pair.a->e.qpn);
	CHECK_EQ(cqe->opcode, write ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV);
	CHECK_EQ(cqe->byte_len, r->length);
	CHECK_EQ(cqe->flags, immediate ? IB_WC_WITH_IMM :
			     r->invalidated ? IB_WC_WITH_INVALIDATE : 0);
	CHECK_EQ(r->target->rq->cq.was_solicited, !!(r->wqe.flags & SXRC_SEND_SOLICITED));
	if (cqe->flags)
		CHECK_EQ(cqe->immediate, r->wqe.immediate);
	if (r->invalidated)
		CHECK(!r->invalidated->valid);
	region_check(r->receive.region);
	region_scramble(r->receive.region);
}

/* The next request that is to consume one of this target's receives, or NULL. */
static const struct request *next_arrival(struct program *p, u32 target)
{
	const struct plan *plan = p->plan;

	for (u32 *i = &p->receives_completed[target]; *i < plan->count; ++*i) {
		const struct request *r = &plan->requests[*i];

		if (r->receive.region && r->target == &plan->targets[target])
			return r;
	}
	return NULL;
}

static void poll(struct program *p)
{
	const struct sxrc_cqe *cqe;

	while ((cqe = cq_poll(&p->plan->pair.a->cq)))
		check_completion(p, cqe);

	for (u32 i = 0; i < p->plan->target_count; i++) {
		while ((cqe = cq_poll(&p->plan->targets[i].rq->cq))) {
			CHECK(next_arrival(p, i));
			check_receive(p->plan, next_arrival(p, i), cqe);
			p->receives_completed[i]++;
		}
	}
}

static void post_receives(struct program *p, u32 count)
{
	for (; count && p->receives_posted < p->plan->count; count--) {
		const struct request *r = &p->plan->requests[p->receives_posted++];

		if (r->receive.region)
			rq_post(r->target->rq, r->wqe.wr_id, &r->receive);
	}
}

/* Now and then, drain the send queue and start it again. */
static void pause_or_resume(struct program *p)
{
	struct qp *qp = p->plan->pair.a;

	if (qp->e.state == IB_QPS_RTS && !random_below(300)) {
		qp->e.attr.notify_drained = true;
		qp_set_state(qp, IB_QPS_SQD);
		p->drains++;
	} else if (qp->e.state == IB_QPS_SQD && qp->events[IB_EVENT_SQ_DRAINED] >= p->drains) {
		CHECK_EQ(qp->events[IB_EVENT_SQ_DRAINED], p->drains);
		CHECK_EQ(qp->freed, qp->sq.index);
		if (chance(30))
			qp_set_state(qp, IB_QPS_RTS);
	}
}

/* Returns whether requests remain. */
static bool act(struct program *p)
{
	struct qp *qp = p->plan->pair.a;

	poll(p);
	if (chance(p->eagerness))
		post_receives(p, random_below(4));
	for (u32 n = chance(30) ? random_below(20) : 0; n; n--) {
		const struct request *r = &p->plan->requests[p->posted];

		if (p->posted == p->plan->count || !qp_has_room(qp))
			break;
		qp_post(qp, r->wqe, &r->local);
		p->posted++;
	}
	pause_or_resume(p);
	return p->completed < p->plan->count;
}

static void check_end(struct program *p)
{
	const struct plan *plan = p->plan;
	const struct qp *a = plan->pair.a, *b = plan->pair.b;

	poll(p);
	for (u32 i = 0; i < plan->target_count; i++) {
		const struct request *r = next_arrival(p, i);

		CHECK(!r || r->receive_outcome == SXRC_REASON_FLUSHED);
	}
	CHECK_EQ(a->freed, plan->count);
	CHECK_EQ(sxrc_engine_deadline(&a->e), SXRC_NEVER);
	CHECK_EQ(a->e.state == IB_QPS_ERR, !!plan->failing);
	CHECK_EQ(b->e.state == IB_QPS_ERR, !!plan->refusal);
	if (plan->refusal)
		CHECK(b->reasons[plan->refusal]);
	if (!plan->failing) {
		CHECK_EQ(messages_executed(b), plan->messages);
		CHECK(network.direct ? COUNTER(b, RX_READS) == plan->reads :
				       COUNTER(b, RX_READS) >= plan->reads);
	}
	CHECK(!a->e.share.charged && !a->e.share.queued);
	if (network_is_faultless() && !COUNTER(b, OUT_OF_BUFFER) && !paging.on)
		CHECK_EQ(COUNTER(a, RETRANSMITTED), 0);
}

static struct program start(struct pair pair, bool with_failure)
{
	struct program p = { .plan = plan_new(pair, with_failure), .eagerness = 2 << random_below(6) };

	pair.a->e.signal_all = chance(20);
	if (chance(20))
		qp_keep_responses(pair.b, SXRC_MAX_RD_ATOMIC);
	pair.a->e.attr.max_rd_atomic = random_between(1, pair.b->e.responder.responses_kept);
	pair.b->e.attr.max_dest_rd_atomic = pair.a->e.attr.max_rd_atomic;
	pair.b->e.attr.min_rnr_timer = random_between(1, 16);
	if (chance(60))
		post_receives(&p, MAX_REQUESTS);
	return p;
}

/* Bad luck could use up any retry limit, so loss stops while one is near. */
static u32 bearable_loss(struct pair pair, u32 loss)
{
	return max(pair.a->e.requester.retries, pair.b->e.requester.retries) < 4 ? loss : 0;
}

static void simulate(struct pair pair, bool both_ways, bool with_failure)
{
	u64 give_up;
	struct program programs[2];
	bool busy;
	u32 loss;

	network_randomise();
	paging_randomise();
	give_up = sim_now + PATIENCE + 5000 * paging.on * paging.most_delay;
	loss = network.loss;
	/* Either end may be another kind of device, or be told to recover like one. */
	for (u32 i = 0; i < qp_count; i++) {
		qps[i]->foreign = !network.direct && chance(15);
		qps[i]->e.go_back_n = qps[i]->foreign || chance(10);
	}
	pair_connect(pair, chance(90) ? 256 : 256 << random_below(5));
	programs[0] = start(pair, with_failure);
	if (both_ways)
		programs[1] = start((struct pair) { pair.b, pair.a }, false);

	do {
		network.loss = bearable_loss(pair, loss);
		run_step(sim_now + MS);
		network.loss = loss;
		busy = act(&programs[0]);
		busy |= both_ways && act(&programs[1]);
		CHECK(sim_now < give_up);
	} while (busy);

	/* Stragglers must change nothing. */
	run_for(SECONDS);
	for (u32 i = 0; i <= both_ways; i++)
		check_end(&programs[i]);
	regions_check();
}

static struct pair unconnected(enum sxrc_service service)
{
	struct pair pair;

	pair.a = qp_new(service);
	pair.b = qp_new(service);
	if (service == SXRC_XRC || chance(30))
		qp_use_srq(pair.b);
	return pair;
}

MODEL(rc, 2000)
{
	simulate(unconnected(SXRC_RC), true, false);
}

MODEL(xrc, 2000)
{
	simulate(unconnected(SXRC_XRC), false, false);
}

MODEL(first_failure, 2000)
{
	simulate(unconnected(chance(50) ? SXRC_RC : SXRC_XRC), false, true);
}
