// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/schedule.h"

/* The most payload for one descriptor: what an skb can hold. */
#define MAX_BURST_BYTES		65536U

/* An interface that never drains still gets a packet now and then, so that time-outs run. */
#define LINK_WATCHDOG		(50 * NSEC_PER_MSEC)

/* One that has refused a packet is left alone for a while, which doubles. */
#define REFUSAL_PAUSE		(100 * NSEC_PER_USEC)
#define MAX_REFUSALS		7

/* How long packets in the inbox can put off a time-out. */
#define INBOX_GRACE		NSEC_PER_SEC

/* One ACK for 16 packets costs little. With fewer ACKs, the sender would wait for them. */
#define MAX_PUT_OFF		15

void sxrc_schedule_init(struct sxrc_schedule *s, struct sxrc_ring *sq, struct sxrc_ring *rq)
{
	*s = (struct sxrc_schedule) {
		.sq = sq,
		.rq = rq,
		.wait = SXRC_WAIT_VERB,
		.timer_at = SXRC_NEVER,
	};
}

/* Returns whether the flag has only now been set. */
static inline bool set_doorbell_flag(struct sxrc_ring *ring, bool wanted)
{
	if (!ring || wanted == !!(ring->flags & SXRC_RING_DOORBELL))
		return false;
	sxrc_ring_set_flag(ring, SXRC_RING_DOORBELL, wanted);
	return wanted;
}

/*
 * Make the flags say whether the QP waits for a post. A receive matters only to a
 * failed QP, which flushes it. Returns whether the queues must be looked at once
 * more: a request posted just before its flag was set gets no doorbell.
 */
static inline bool ask_for_doorbells(struct sxrc_schedule *s, const struct sxrc_engine *e)
{
	bool wanted = s->wait == SXRC_WAIT_POST;
	bool asked = set_doorbell_flag(s->sq, wanted);

	asked |= set_doorbell_flag(s->rq, wanted && e->state == IB_QPS_ERR);
	if (asked)
		/* Either the poster sees the flag, or the next look sees the request. */
		smp_mb();
	return asked;
}

/*
 * Returns false if the QP is to wait, and send the descriptor again. An interface that
 * refuses time after time is not full but filters, and then the packet is lost.
 */
static bool transmit(struct sxrc_schedule *s, struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	if (sxrc_env_transmit(e, d)) {
		s->refusals = 0;
		return true;
	}
	if (s->refusals < MAX_REFUSALS && sxrc_engine_take_back(e, d)) {
		if (e->now >= s->refused_until)
			s->refused_until = e->now + (REFUSAL_PAUSE << s->refusals++);
		return false;
	}
	sxrc_explain(e, SXRC_REASON_QUEUE_FULL,
		     "could not send a packet to %pI6c: the interface's queue is full, or drops it",
		     d->path->remote);
	return true;
}

/* Produce up to @quota packets. It ends in a wait, or else in SXRC_AGAIN. */
static void produce(struct sxrc_schedule *s, struct sxrc_engine *e, struct sxrc_turns *turns,
		    int quota)
{
	u32 max_burst = MAX_BURST_BYTES / max(e->attr.mtu, 1U);

	while (quota > 0) {
		int cost = 1;

		s->wait = sxrc_engine_produce(e, &turns->out, min_t(u32, quota, max_burst));
		if (sxrc_is_waiting(s->wait)) {
			if (!ask_for_doorbells(s, e))
				return;
			continue;
		}
		if (s->wait != SXRC_AGAIN)
			cost = turns->out.desc.packet.count;
		turns->budget -= cost;
		if (s->wait == SXRC_PRODUCED && !transmit(s, e, &turns->out.desc)) {
			s->wait = SXRC_WAIT_LINK;
			return;
		}
		quota -= cost;
		/* Whatever a recalled burst has cost, an ACK that is owed still goes. */
		if (s->wait == SXRC_RECALLED && sxrc_responder_owes_ack(&e->responder))
			quota = max(quota, 1);
	}
	s->wait = SXRC_AGAIN;
}

/* The awaited ACK may be in the inbox, but a flood must not stop the clock. */
static void time_out_if_due(struct sxrc_engine *e)
{
	u64 deadline = sxrc_engine_deadline(e);

	if (e->now < deadline || (sxrc_env_has_arrivals(e) && e->now - deadline <= INBOX_GRACE))
		return;
	sxrc_env_note_timeout(e);
	sxrc_engine_timeout(e);
}

/* Receive, time out, and send. Returns when to try the link again at the latest, if it is full. */
static u64 serve(struct sxrc_schedule *s, struct sxrc_engine *e, struct sxrc_turns *turns)
{
	bool starts_run = turns->budget == SXRC_RUN_BUDGET;
	int quota = clamp(turns->budget, 0, SXRC_TURN_BUDGET);
	bool link_is_full = sxrc_env_link_is_full(e), was_paused = e->now < s->refused_until;

	if (sxrc_env_has_arrivals(e))
		turns->budget -= sxrc_env_drain_inbox(e, quota);
	time_out_if_due(e);

	/*
	 * What fills the link may be this run's own packets, which a veth delivers only
	 * once the run is over: so end the run. If the link was full before it began,
	 * send one packet, so that the QP is slowed but never stuck, and then wait.
	 */
	if (link_is_full) {
		quota = starts_run ? 1 : 0;
		turns->budget = 0;
	}
	if (was_paused)
		quota = 0;
	/* A spent budget never delays an ACK: its peer's time-out is running. */
	if (!quota && sxrc_responder_owes_ack(&e->responder))
		quota = 1;

	produce(s, e, turns, quota);
	if (s->wait == SXRC_AGAIN && ((link_is_full && starts_run) || was_paused))
		s->wait = SXRC_WAIT_LINK;
	if (s->wait != SXRC_WAIT_LINK)
		return SXRC_NEVER;
	/* A refused packet is freed, which wakes all who wait. They must not wake each other in turn. */
	if (was_paused)
		return s->refused_until;
	return sxrc_env_await_link(e) ? e->now + LINK_WATCHDOG : max(s->refused_until, e->now + REFUSAL_PAUSE);
}

/* Returns whether the QP is to let its program go on posting. */
static bool is_corked(struct sxrc_schedule *s, struct sxrc_engine *e, u32 wakes)
{
	struct sxrc_cork *cork = &s->cork;

	if (cork->until) {
		/* The timer may be an earlier cork's. */
		if (wakes == SXRC_WAKE_TIMER && e->now < min(cork->until, sxrc_engine_deadline(e)))
			return true;
		cork->until = 0;
		sxrc_env_ask_for_nudge(e, false);
		return false;
	}

	if (wakes != SXRC_WAKE_DOORBELL || s->wait != SXRC_WAIT_POST ||
	    !sxrc_cork_try(cork, s->sq->index, cork->completed && sxrc_env_has_completions(e),
			   e->now))
		return false;
	s->wait = SXRC_WAIT_TIME;
	sxrc_env_ask_for_nudge(e, true);
	return true;
}

/*
 * Every ACK moves the deadline on, and setting a timer is costly. So it is set
 * only for an earlier time. One that then fires too soon just brings another turn.
 */
static void set_timer(struct sxrc_schedule *s, struct sxrc_engine *e, u64 time)
{
	if (time >= s->timer_at)
		return;
	s->timer_at = time;
	sxrc_env_set_timer(e, time);
}

/*
 * Packets that come one by one out of a queue share a turn and an ACK, as a batch would.
 * A NAK or a CNP does not wait. And while something held is due, each new packet would
 * have to be held too.
 */
static bool can_put_off(const struct sxrc_schedule *s, struct sxrc_engine *e, u32 wakes)
{
	return wakes == SXRC_WAKE_PART && s->put_off < MAX_PUT_OFF &&
	       !e->responder.refused && !e->ecn.owes_cnp && !sxrc_engine_due_hold(e);
}

/**
 * sxrc_take_turn() - let a QP do what it can, within the budget
 * @s: its schedule
 * @e: its engine, with the time set
 * @turns: the run's budget, which this spends
 * @wakes: all the causes, of enum sxrc_wake, since its last turn began
 *
 * Return: whether it needs another turn, without being woken. If it has put this one
 * off, it must be woken once the queued packets have been received.
 */
bool sxrc_take_turn(struct sxrc_schedule *s, struct sxrc_engine *e, struct sxrc_turns *turns,
		    u32 wakes)
{
	u64 pause_until;

	if (can_put_off(s, e, wakes)) {
		s->put_off++;
		return false;
	}
	s->put_off = 0;

	if (wakes & SXRC_WAKE_TIMER)
		s->timer_at = SXRC_NEVER;
	if (wakes & SXRC_WAKE_PAGE)
		sxrc_stall_resume(e);

	pause_until = is_corked(s, e, wakes) ? s->cork.until : serve(s, e, turns);

	if (s->wait != SXRC_WAIT_POST)
		ask_for_doorbells(s, e);
	/* Even an empty turn costs, or doorbells that bring nothing could prolong a run. */
	turns->budget--;

	/* The turn that empties the inbox sets the timer: until then it may be overdue. */
	if (sxrc_env_has_arrivals(e))
		return true;
	set_timer(s, e, min(sxrc_engine_deadline(e), pause_until));
	return s->wait == SXRC_AGAIN;
}
