// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"
#include "transport/memory.h"
#include "transport/recovery.h"

#define MAX_UNASKED 15U

void sxrc_requester_start(struct sxrc_requester *r, u32 psn)
{
	*r = (struct sxrc_requester) {
		.unacked_psn = psn,
		.next_psn = psn,
		.new_psn = psn,
		.window.size = SXRC_MAX_WINDOW,
		.timeout_at = SXRC_NEVER,
		.probe_at = SXRC_NEVER,
		.timed_at = SXRC_NEVER,
	};
}

static u32 end_psn(const struct sxrc_work *work)
{
	return work->psn + work->psns;
}

/*
 * The responder has executed everything before @psn. Complete what that allows,
 * and return false if it reveals that the response to a query went missing.
 */
static bool acknowledge(struct sxrc_engine *e, u32 psn)
{
	struct sxrc_requester *r = &e->requester;

	while (e->sq.head != e->sq.tail) {
		const struct sxrc_work *work = sxrc_sq_at(&e->sq, e->sq.head);

		if (!work->done) {
			if (!work->psns || !sxrc_psn_before(r->unacked_psn, psn))
				break;
			if (work->kind == SXRC_WORK_QUERY)
				return false;
			if (sxrc_psn_before(psn, end_psn(work))) {
				sxrc_recovery_advance(e, psn);
				break;
			}
			sxrc_recovery_advance(e, end_psn(work));
		}
		sxrc_sq_retire(e, SXRC_OK);
	}
	return true;
}

/* Ordering rules hold a request back only before its first transmission. */
static bool must_wait(const struct sxrc_engine *e, const struct sxrc_work *work)
{
	const struct sxrc_requester *r = &e->requester;

	if (work->psn != r->new_psn)
		return false;
	if (work->wqe.flags & SXRC_SEND_FENCE && r->queries)
		return true;
	/* An earlier request might yet be sent again, and need the key. */
	if (work->wqe.opcode == SXRC_WR_LOCAL_INV)
		return e->sq.next != e->sq.head;
	/* Like adapters, which keep its logarithm, take a depth of 0 for 1. */
	return work->kind == SXRC_WORK_QUERY && r->queries && r->queries >= e->attr.max_rd_atomic;
}

/* How many of @wanted packets may go now. Half a window is worth waiting for. */
static u32 allowance(const struct sxrc_requester *r, u32 wanted)
{
	u32 window = r->pace == SXRC_PACE_PROBE ? 1 : r->window.size;
	u32 in_flight = r->next_psn - r->unacked_psn;
	u32 room = in_flight < window ? window - in_flight : 0;

	return room < min(wanted, window / 2) ? 0 : min(wanted, room);
}

/*
 * Every descriptor asks for an ACK, except in a stream of small messages. There
 * a few may go without, as long as another is certain to follow at once.
 */
static bool another_follows(struct sxrc_engine *e)
{
	struct sxrc_requester *r = &e->requester;
	struct sxrc_work *next;
	struct sxrc_span span;

	if (r->unasked >= min(r->window.size / 4, MAX_UNASKED) || !allowance(r, 1))
		return false;

	next = sxrc_sq_current(e);
	if (!next || next->kind != SXRC_WORK_DATA || next->psns != 1 || next->failure ||
	    next->length > e->link_mtu || must_wait(e, next))
		return false;
	if (next->wqe.flags & SXRC_SEND_INLINE)
		return true;
	if (next->wqe.count > 1)
		return false;

	next->failure = sxrc_gather(e, sxrc_work_sges(next), 0, next->length, &span);
	return !next->failure;
}

static enum sxrc_progress transmit(struct sxrc_engine *e, struct sxrc_work *work,
				   struct sxrc_outgoing *out, u32 max_packets)
{
	struct sxrc_requester *r = &e->requester;
	bool query = work->kind == SXRC_WORK_QUERY;
	u32 left = end_psn(work) - r->next_psn;
	u32 count = allowance(r, query ? 1 : min(left, max_packets));
	u32 repeated = min(count, r->new_psn - r->next_psn);

	if (!count)
		return SXRC_IDLE;

	work->failure = sxrc_work_describe(e, work, out, work->psns - left, count);
	if (work->failure) {
		/* Its key has only just gone, and it was to ask for the others' ACK. */
		if (r->unasked)
			sxrc_recovery_ask_again(e);
		return SXRC_WORKED;
	}

	if (repeated)
		sxrc_env_count(e, SXRC_COUNT_RETRANSMITTED, repeated);
	else
		r->queries += query;
	sxrc_recovery_sent(e, r->next_psn + count - 1, !repeated);

	/* A READ request stands for the PSNs of all its responses. */
	r->next_psn += query ? left : count;
	if (sxrc_psn_before(r->new_psn, r->next_psn))
		r->new_psn = r->next_psn;
	if (r->next_psn == end_psn(work))
		e->sq.next++;

	out->desc.packet.ack_request = query || work->psns > 1 || max_packets == 1 ||
				       !another_follows(e);
	r->unasked = out->desc.packet.ack_request ? 0 : r->unasked + 1;
	return SXRC_PRODUCED;
}

enum sxrc_progress sxrc_requester_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
					  u32 max_packets)
{
	struct sxrc_work *work;

	if (e->requester.pace == SXRC_PACE_WAIT)
		return SXRC_IDLE;

	work = sxrc_sq_current(e);
	if (!work)
		return SXRC_IDLE;

	/* A bad request stops the queue, and fails once all before it are complete. */
	if (work->failure) {
		if (e->sq.next != e->sq.head)
			return SXRC_IDLE;
		sxrc_recovery_give_up(e, work->failure);
		return SXRC_WORKED;
	}
	if (!work->done && must_wait(e, work))
		return SXRC_IDLE;
	if (work->kind != SXRC_WORK_LOCAL)
		return transmit(e, work, out, max_packets);

	if (!work->done)
		work->failure = sxrc_work_execute(e, work);
	if (!work->failure) {
		work->done = true;
		e->sq.next++;
		acknowledge(e, e->requester.unacked_psn);
	}
	return SXRC_WORKED;
}

static bool response_fits(const struct sxrc_engine *e, const struct sxrc_work *work,
			  const struct sxrc_packet *p, u32 skip)
{
	bool atomic = work->wqe.opcode == SXRC_WR_COMPARE_SWAP ||
		      work->wqe.opcode == SXRC_WR_FETCH_ADD;
	u32 left = work->psns - skip;

	if (work->kind != SXRC_WORK_QUERY || atomic != sxrc_packet_has(p, SXRC_ATOMICACKETH))
		return false;
	if (atomic)
		return true;
	if (sxrc_packet_has(p, SXRC_LAST))
		return p->count == left && p->length == work->length - skip * e->attr.mtu;
	return p->count < left && p->length == p->count * e->attr.mtu;
}

/* @d holds the very PSN that the oldest request is waiting for. */
static void take_response(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	struct sxrc_work *work = sxrc_sq_at(&e->sq, e->sq.head);
	struct sxrc_requester *r = &e->requester;
	const struct sxrc_packet *p = &d->packet;
	struct sxrc_span original = sxrc_span_of(&p->operand, sizeof(p->operand));
	u32 skip = r->unacked_psn - work->psn;
	struct sxrc_cursor from = d->payload;
	enum sxrc_reason reason;
	u32 length = p->length;

	if (sxrc_packet_has(p, SXRC_ATOMICACKETH)) {
		from = sxrc_cursor_at(&original);
		length = original.length;
	}

	if (response_fits(e, work, p, skip))
		reason = sxrc_scatter(e, e->pd, sxrc_work_sges(work), skip * e->attr.mtu,
				      length, &from);
	else
		reason = sxrc_explain(e, SXRC_REASON_BAD_RESPONSE,
				      "got %s with %u bytes for a %s of %u bytes at path MTU %u",
				      sxrc_packet_info(p)->name, p->length, sxrc_work_name(work),
				      work->length, e->attr.mtu);
	if (reason) {
		sxrc_recovery_give_up(e, reason);
		return;
	}

	sxrc_recovery_advance(e, r->unacked_psn + p->count);
	if (r->unacked_psn == end_psn(work)) {
		r->queries--;
		work->done = true;
		acknowledge(e, r->unacked_psn);
	}
}

/* The request that @psn, which is outstanding, belongs to. */
static struct sxrc_work *request_at(const struct sxrc_engine *e, u32 psn)
{
	u32 index = e->sq.head;

	while (!sxrc_psn_before(psn, end_psn(sxrc_sq_at(&e->sq, index))))
		index++;
	return sxrc_sq_at(&e->sq, index);
}

/* A response to @psn has come while the oldest request still waits for its own. */
static void take_early(struct sxrc_engine *e, u32 psn, u8 syndrome)
{
	if (sxrc_syndrome_is_fatal(syndrome)) {
		struct sxrc_work *work = request_at(e, psn);

		/* A READ that is refused part-way has failed, whichever responses are missing. */
		if (work == sxrc_sq_at(&e->sq, e->sq.head)) {
			sxrc_recovery_nak(e, syndrome);
			return;
		}
		sxrc_recovery_refused_ahead(e, work, syndrome);
	}
	sxrc_recovery_lost(e, SXRC_COUNT_IMPLIED_NAK);
}

void sxrc_requester_receive(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	struct sxrc_requester *r = &e->requester;
	const struct sxrc_packet *p = &d->packet;
	s32 distance = sxrc_psn_distance(p->psn, r->unacked_psn);
	bool bare = sxrc_packet_info(p)->operation == SXRC_OP_ACK;
	bool ack = bare && (p->syndrome & SXRC_SYNDROME_KIND) == SXRC_SYNDROME_ACK;
	u32 psn;

	/* Skip what is stale, and ignore what answers nothing that was sent. */
	if (distance < 0) {
		if (p->count <= (u32)-distance)
			return;
		sxrc_descriptor_slice(d, -distance, p->count + distance);
		distance = 0;
	}
	psn = r->unacked_psn + distance;
	if (!sxrc_psn_before(psn, r->new_psn))
		return;

	/* Every response acknowledges the PSNs before its own. An ACK includes it. */
	if (!acknowledge(e, psn + ack))
		take_early(e, psn, bare ? p->syndrome : SXRC_ACK_NO_CREDITS);
	else if (!bare)
		take_response(e, d);
	else if (!ack)
		sxrc_recovery_nak(e, p->syndrome);
}
