// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Two ways to give QPs their turns. Random ones try the engine with every order of
 * calls. The module's schedule is tried on a mechanism that does the least it may:
 * it wakes a QP only for a doorbell that was asked for, a packet, a verb or a timer.
 */
#include "network.h"

static struct qp *qp_of(struct sxrc_engine *e)
{
	return container_of(e, struct qp, e);
}

/* What the turn in progress has spent. */
static int received, sent;

bool sxrc_env_has_arrivals(struct sxrc_engine *e)
{
	return network_has_arrived(qp_of(e));
}

int sxrc_env_drain_inbox(struct sxrc_engine *e, int quota)
{
	CHECK(!received && quota <= SXRC_TURN_BUDGET);
	received = network_drain(qp_of(e), quota);
	return received;
}

bool sxrc_env_has_completions(struct sxrc_engine *e)
{
	return qp_of(e)->cq.consumer != qp_of(e)->cq.producer;
}

/* A program may poll at once, or never. */
void sxrc_env_ask_for_nudge(struct sxrc_engine *e, bool wanted)
{
	qp_of(e)->ringing |= wanted && chance(30);
}

bool sxrc_env_link_is_full(struct sxrc_engine *e)
{
	(void)e;
	return chance(network.congestion);
}

bool sxrc_env_await_link(struct sxrc_engine *e)
{
	qp_of(e)->awaits_link = chance(80);
	qp_of(e)->link_frees_at = sim_now + random_between(1, 200) * US;
	return qp_of(e)->awaits_link;
}

/* A queue that refuses a descriptor may have taken its first packets. */
bool sxrc_env_transmit(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	bool refused = chance(network.refusal);
	u32 taken = refused ? random_below(d->packet.count) : d->packet.count;
	struct sxrc_descriptor part = *d;

	sent += d->packet.count;
	d->refused_psn = (d->packet.psn + taken) & SXRC_24_BITS;
	if (refused)
		sim_trace("QP %u has PSN %u refused by its link", e->qpn, d->refused_psn);
	if (refused && taken)
		sxrc_descriptor_slice(&part, 0, taken);
	if (taken)
		network_send(qp_of(e), &part);
	return !refused;
}

void sxrc_env_set_timer(struct sxrc_engine *e, u64 time)
{
	qp_of(e)->timer_at = time;
}

void sxrc_env_note_timeout(struct sxrc_engine *e)
{
	sim_trace("QP %u times out", e->qpn);
}

static void wake_if_due(struct qp *qp)
{
	if (chance(30))
		qp_publish(qp);
	if (qp->ringing && chance(70)) {
		qp->ringing = false;
		qp_wake(qp, SXRC_WAKE_DOORBELL);
	}
	if (qp->timer_at <= sim_now && chance(70)) {
		qp->timer_at = SXRC_NEVER;
		qp_wake(qp, SXRC_WAKE_TIMER);
	}
	if (qp->awaits_link && qp->link_frees_at <= sim_now && chance(70)) {
		qp->awaits_link = false;
		qp_wake(qp, SXRC_WAKE_OTHER);
	}
}

void turns_take(struct qp *qp, struct sxrc_turns *turns)
{
	int budget = turns->budget;
	u32 wakes = qp->wakes;

	qp->wakes = 0;
	qp->runnable = false;
	received = 0;
	sent = 0;
	qp->e.now = sim_now;
	if (sxrc_take_turn(&qp->schedule, &qp->e, turns, wakes))
		qp_wake(qp, SXRC_WAKE_OTHER);
	if (qp->schedule.put_off) {
		CHECK(wakes == SXRC_WAKE_PART && !sent);
		qp_wake(qp, SXRC_WAKE_OTHER);
		return;
	}
	sim_trace("QP %u ends its turn with %u", qp->e.qpn, qp->schedule.wait);

	/* No QP can keep a run to itself, and even a spent run sends an ACK that is owed. */
	CHECK(sent <= max(min(budget, SXRC_TURN_BUDGET), 1));
	CHECK(turns->budget < budget || turns->budget <= 0);
	CHECK(sent || !sxrc_responder_owes_ack(&qp->e.responder) || wakes == SXRC_WAKE_DOORBELL);
}

/* Half of all runs have been at work for other QPs, and some have nothing left. */
static void scheduled_run(void)
{
	struct sxrc_turns turns = { .budget = chance(50) ? SXRC_RUN_BUDGET : random_below(8) };

	for (u32 i = 0; i < qp_count; i++) {
		wake_if_due(qps[i]);
		if (qps[i]->runnable && chance(70))
			turns_take(qps[i], &turns);
	}
}

static void random_step(struct qp *qp)
{
	u32 max_packets = random_between(1, network.max_packets);
	enum sxrc_progress progress;
	struct sxrc_outgoing out;

	progress = sxrc_engine_produce(&qp->e, &out, max_packets);
	qp->runnable = !sxrc_is_waiting(progress);
	if (progress != SXRC_PRODUCED)
		return;
	CHECK(out.desc.packet.count <= max_packets);
	network_send(qp, &out.desc);
}

/* A short turn, which may be none. */
static void random_turn(struct qp *qp)
{
	qp->e.now = sim_now;
	/* An early time-out must do no harm. */
	if (sxrc_engine_deadline(&qp->e) <= sim_now || (qp->runnable && chance(2))) {
		sxrc_engine_timeout(&qp->e);
		qp->runnable = true;
	}
	for (u32 n = qp->runnable ? random_below(6) : 0; n && qp->runnable; n--)
		random_step(qp);
}

void turns_give(void)
{
	for (u32 i = 0; i < qp_count; i++)
		paging_advance(qps[i]);
	if (network.scheduled)
		scheduled_run();
	else
		for (u32 i = 0; i < qp_count; i++)
			random_turn(qps[i]);
}

static u64 next_wake(const struct qp *qp)
{
	if (qp->runnable || qp->ringing || sxrc_ring_producer(&qp->sq) != qp->posted)
		return sim_now;
	if (qp->awaits_link)
		return min(qp->link_frees_at, qp->timer_at);
	return network.scheduled ? qp->timer_at : sxrc_engine_deadline(&qp->e);
}

/* When the QP next has something coming, apart from packets. */
u64 turns_next(const struct qp *qp)
{
	return min(next_wake(qp), qp->fault.region ? qp->fault.ends_at : SXRC_NEVER);
}

/*
 * Time is about to pass. A wake-up has been lost if the QP could do something now
 * and is not pausing on purpose, or if nothing will end its pause or its deadline.
 */
void turns_check_idle(struct qp *qp)
{
	enum sxrc_progress wait = qp->schedule.wait;
	struct sxrc_outgoing out;

	CHECK(sxrc_is_waiting(wait));
	/* A part of a window that nothing would ever give back. */
	CHECK(!qp->e.share.charged || qp->e.requester.probe_at != SXRC_NEVER ||
	      wait == SXRC_WAIT_TIME || wait == SXRC_WAIT_LINK);
	CHECK(qp->timer_at <= sxrc_engine_deadline(&qp->e));
	CHECK_EQ(!!(qp->sq.header->flags & SXRC_RING_DOORBELL), wait == SXRC_WAIT_POST);
	CHECK(qp->fault.region || (wait != SXRC_WAIT_PAGE && !qp->e.stall.kept) ||
	      wait == SXRC_WAIT_TIME || wait == SXRC_WAIT_LINK);
	if (wait == SXRC_WAIT_TIME || wait == SXRC_WAIT_LINK)
		CHECK(qp->timer_at != SXRC_NEVER);
	else if (!qp->fault.region)
		CHECK_EQ(sxrc_engine_produce(&qp->e, &out, SXRC_TURN_BUDGET), wait);
}
