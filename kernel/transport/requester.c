// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The requester's sending half: which request goes next, and how much of it. */
#include "transport/env.h"
#include "transport/memory.h"
#include "transport/recovery.h"

/* A stream of small messages asks for an ACK, and for a grant, once in so many. */
#define STREAM_BATCH 16U

void sxrc_requester_start(struct sxrc_engine *e, u32 psn)
{
	struct sxrc_requester *r = &e->requester;

	sxrc_hold_clear(e, &r->hold);
	*r = (struct sxrc_requester) {
		.unacked_psn = psn,
		.executed_psn = psn,
		.next_psn = psn,
		.new_psn = psn,
		.piece_ends = r->piece_ends,
		.timeout_at = SXRC_NEVER,
		.probe_at = SXRC_NEVER,
		.resume_at = SXRC_NEVER,
		.timed_at = SXRC_NEVER,
	};
	INIT_LIST_HEAD(&r->hold.bursts);
	sxrc_repair_reset(&r->repair, psn);
}

/* Where in the send queue the request is that @psn, which is outstanding, belongs to. */
static u32 index_of(const struct sxrc_send_queue *sq, u32 psn)
{
	u32 low = sq->head, high = sq->tail - 1;

	while (low != high) {
		u32 middle = low + (high - low) / 2;

		if (sxrc_psn_before(psn, sxrc_wr_end_psn(sxrc_sq_at(sq, middle))))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

struct sxrc_wr *sxrc_requester_at(const struct sxrc_engine *e, u32 psn)
{
	return sxrc_sq_at(&e->sq, index_of(&e->sq, psn));
}

/* The end of the outstanding piece that @psn belongs to. */
u32 sxrc_requester_piece_end(const struct sxrc_requester *r, u32 psn)
{
	u32 index = r->first_piece, last = index + r->rd_atomics - 1;

	while (index < last && !sxrc_psn_before(psn, r->piece_ends[index % SXRC_MAX_RD_ATOMIC]))
		index++;
	return r->piece_ends[index % SXRC_MAX_RD_ATOMIC];
}

/* Ordering rules hold a request back only before its first transmission. */
static bool must_wait(const struct sxrc_engine *e, const struct sxrc_wr *wr)
{
	const struct sxrc_requester *r = &e->requester;

	if (r->next_psn != r->new_psn)
		return false;
	if (wr->wqe.flags & SXRC_SEND_FENCE && r->rd_atomics && wr->psn == r->new_psn)
		return true;
	/* An earlier request might yet be sent again, and need the key. */
	if (wr->wqe.opcode == SXRC_WR_LOCAL_INV)
		return e->sq.next != e->sq.head;
	/* Like adapters, which keep its logarithm, take a depth of 0 for 1. */
	return wr->kind == SXRC_KIND_RD_ATOMIC && r->rd_atomics && r->rd_atomics >= e->attr.max_rd_atomic;
}

/* The packets that the QP has in the network, or has called for with READs. */
static u32 flight(const struct sxrc_engine *e)
{
	const struct sxrc_requester *r = &e->requester;
	u32 sent = r->next_psn - r->unacked_psn;

	if (r->stalled || !sent)
		return 0;
	return r->next_psn == r->new_psn ? sent - min(sent - 1, sxrc_repair_arrived(e)) : sent;
}

/* With nothing to learn, the window is fixed. Half of it is worth waiting for. */
static u32 fixed_allowance(const struct sxrc_requester *r, u32 wanted)
{
	u32 sent = r->next_psn - r->unacked_psn;
	u32 room = SXRC_DIRECT_WINDOW - min(sent, SXRC_DIRECT_WINDOW);

	return room < min(wanted, SXRC_DIRECT_WINDOW / 2) ? 0 : min(wanted, room);
}

/*
 * A QP that is queued has no ACK time-out running. If its whole pipe is silent for that
 * long, the peer may be dead, and one packet goes without a grant to find out.
 */
static bool has_waited_in_vain(struct sxrc_engine *e)
{
	struct sxrc_requester *r = &e->requester;

	if (e->now >= sxrc_recovery_timeout_from(e, r->queued_at)) {
		bool silent = !sxrc_env_pipe_is_behind(&e->share, SXRC_NEVER, r->queued_at);

		r->queued_at = e->now;
		if (silent)
			return true;
	}
	r->resume_at = sxrc_recovery_timeout_from(e, r->queued_at);
	return false;
}

static u32 granted_allowance(struct sxrc_engine *e, u32 wanted, struct sxrc_demand demand)
{
	struct sxrc_requester *r = &e->requester;
	u32 room = SXRC_MAX_WINDOW - min(r->next_psn - r->unacked_psn, SXRC_MAX_WINDOW);
	u32 in_flight = flight(e), credit;

	if (!room || r->stalled) {
		sxrc_share_rest(&e->share, in_flight);
		return room && r->may_tempt && (!demand.depth || wanted == 1);
	}
	if (sxrc_share_is_exempt(&e->share, in_flight + demand.packets))
		return wanted;

	/* A sender that keeps much in flight will have use for as much again. */
	demand.packets = max(demand.packets, in_flight);
	if (!e->share.queued)
		r->queued_at = e->now;
	credit = sxrc_share_ask(&e->share, in_flight, wanted, demand);
	if (credit)
		return min3(wanted, room, credit);
	sxrc_recovery_watch(e);
	return e->share.queued && !in_flight && has_waited_in_vain(e);
}

/* How many of @wanted packets may go now. The pipe hears of @demand if it must be asked. */
static inline u32 allowance(struct sxrc_engine *e, u32 wanted, struct sxrc_demand demand)
{
	struct sxrc_requester *r = &e->requester;

	if (r->pace == SXRC_PACE_PROBE) {
		sxrc_share_rest(&e->share, 0);
		return r->next_psn == r->unacked_psn;
	}
	if (sxrc_share_is_controlled(&e->share))
		return granted_allowance(e, wanted, demand);
	return fixed_allowance(r, demand.depth ? 1 : wanted);
}

/* How many responses to ask for now. A piece that is repeated must end where it did. */
static u32 choose_piece(struct sxrc_engine *e, const struct sxrc_wr *wr, u32 left)
{
	struct sxrc_requester *r = &e->requester;
	bool repeated = r->next_psn != r->new_psn;
	u32 wanted = repeated ? sxrc_requester_piece_end(r, r->next_psn) - r->next_psn : left;
	u32 count = allowance(e, wanted, (struct sxrc_demand) {
		.packets = wanted,
		.whole = repeated || left == wr->psns ? wanted : 0,
		.depth = e->attr.max_rd_atomic ?: 1,
	});

	return count && (repeated || !sxrc_share_is_controlled(&e->share)) ? wanted : count;
}

/*
 * Every descriptor asks for an ACK, except in a stream of small messages. There
 * a few may go without, as long as another is certain to follow at once.
 */
static bool another_follows(struct sxrc_engine *e)
{
	struct sxrc_requester *r = &e->requester;
	struct sxrc_demand batch = { .packets = STREAM_BATCH };
	enum sxrc_reason reason;
	struct sxrc_wr *next;
	struct sxrc_span span;

	if (r->unasked >= STREAM_BATCH - 1)
		return false;

	next = sxrc_sq_current(e);
	if (!next || next->kind != SXRC_KIND_DATA || next->psns != 1 || next->failure ||
	    next->length > e->link_mtu || must_wait(e, next) || !allowance(e, 1, batch))
		return false;
	if (next->wqe.flags & SXRC_SEND_INLINE)
		return true;
	if (next->wqe.count > 1)
		return false;

	reason = sxrc_gather(e, sxrc_wr_sges(next), 0, next->length, &span);
	if (reason)
		sxrc_wr_set_failure(next, reason);
	return !reason;
}

/* The next @psns PSNs of @wr are leaving, in @packets packets. */
static void note_sent(struct sxrc_engine *e, const struct sxrc_wr *wr, u32 psns, u32 packets)
{
	struct sxrc_requester *r = &e->requester;
	u32 repeated = min(packets, r->new_psn - r->next_psn);

	if (repeated)
		sxrc_env_count(e, SXRC_COUNT_RETRANSMITTED, repeated);
	else if (wr->kind == SXRC_KIND_RD_ATOMIC)
		r->piece_ends[(r->first_piece + r->rd_atomics++) % SXRC_MAX_RD_ATOMIC] =
			r->next_psn + psns;
	sxrc_share_spend(&e->share, psns);
	sxrc_recovery_sent(e, r->next_psn + packets - 1, !repeated);

	r->may_tempt = false;
	r->next_psn += psns;
	r->new_psn = sxrc_psn_later(r->new_psn, r->next_psn);
	if (r->next_psn == sxrc_wr_end_psn(wr))
		e->sq.next++;
}

/* The QP waits for something other than its pipe, and must not keep others waiting for that. */
static enum sxrc_progress rest(struct sxrc_engine *e, enum sxrc_progress wait)
{
	if (sxrc_share_is_open(&e->share)) {
		sxrc_share_rest(&e->share, flight(e));
		sxrc_recovery_watch(e);
	}
	return wait;
}

static enum sxrc_progress transmit(struct sxrc_engine *e, struct sxrc_wr *wr,
				   struct sxrc_outgoing *out, u32 max_packets)
{
	struct sxrc_requester *r = &e->requester;
	bool rd_atomic = wr->kind == SXRC_KIND_RD_ATOMIC;
	u32 left = sxrc_wr_end_psn(wr) - r->next_psn;
	u32 psns = rd_atomic ? choose_piece(e, wr, left) :
		   allowance(e, min(left, max_packets), (struct sxrc_demand) { .packets = left });
	enum sxrc_reason reason;

	if (!psns && sxrc_share_is_paced(&e->share, e->now)) {
		r->resume_at = e->share.credit.start_at;
		return SXRC_WAIT_TIME;
	}
	if (!psns)
		return SXRC_WAIT_WINDOW;

	reason = sxrc_wr_describe(e, wr, out, wr->psns - left, psns);
	if (reason) {
		sxrc_wr_set_failure(wr, reason);
		/*
		 * The packets before this one asked for no ACK, because this one would.
		 * Its key or page has gone since, so send them again, and let them ask.
		 */
		if (r->unasked)
			sxrc_recovery_ask_again(e);
		else if (!wr->failure)
			return rest(e, SXRC_WAIT_PAGE);
		return SXRC_AGAIN;
	}

	note_sent(e, wr, psns, out->desc.packet.count);
	out->desc.packet.ack_request = rd_atomic || wr->psns > 1 || max_packets == 1 ||
				       !another_follows(e);
	out->desc.more = !out->desc.packet.ack_request;
	r->unasked = out->desc.more ? r->unasked + 1 : 0;
	return SXRC_PRODUCED;
}

static enum sxrc_progress execute_local(struct sxrc_engine *e, struct sxrc_wr *wr)
{
	if (!wr->done)
		wr->failure = sxrc_wr_execute(e, wr);
	if (!wr->failure) {
		wr->done = true;
		e->sq.next++;
		sxrc_requester_acknowledge(e, e->requester.unacked_psn);
	}
	return SXRC_AGAIN;
}

enum sxrc_progress sxrc_requester_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
					  u32 max_packets)
{
	struct sxrc_requester *r = &e->requester;
	struct sxrc_wr *wr;

	r->resume_at = SXRC_NEVER;
	if (r->pace == SXRC_PACE_WAIT)
		return rest(e, SXRC_WAIT_TIME);
	if (r->repair.probe_due || sxrc_psn_before(r->repair.next_psn, r->repair.lost_psn)) {
		enum sxrc_progress progress = sxrc_repair_produce(e, out, max_packets);

		if (!sxrc_is_waiting(progress))
			return progress;
	}

	wr = sxrc_sq_current(e);
	if (!wr)
		return rest(e, sxrc_sq_wait(e));

	/* A bad request stops the queue, and fails once all before it are complete. */
	if (wr->failure) {
		if (e->sq.next != e->sq.head)
			return rest(e, SXRC_WAIT_WINDOW);
		sxrc_recovery_give_up(e, wr->failure);
		return SXRC_AGAIN;
	}
	if (!wr->done && must_wait(e, wr))
		return rest(e, SXRC_WAIT_WINDOW);
	return wr->kind == SXRC_KIND_LOCAL ? execute_local(e, wr) : transmit(e, wr, out, max_packets);
}

/* The interface's queue is full. That is congestion, and the packets have yet to be sent. */
bool sxrc_requester_take_back(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	struct sxrc_requester *r = &e->requester;
	u32 psn = r->next_psn - sxrc_psn_distance(r->next_psn, d->refused_psn);

	sxrc_share_trouble(&e->share, 0, e->now);
	if (d->is_repair || e->state == IB_QPS_ERR || sxrc_psn_before(psn, r->unacked_psn))
		return false;

	/* They need no new grant, for those before them may have asked for no ACK. */
	if (e->share.charged && !e->share.queued) {
		e->share.credit.packets += r->next_psn - psn;
		e->share.fresh = true;
	}
	r->next_psn = psn;
	r->unasked = 0;
	r->timed_at = SXRC_NEVER;
	r->stalled = false;
	sxrc_repair_reset(&r->repair, r->unacked_psn);
	e->sq.next = index_of(&e->sq, psn);
	return true;
}
