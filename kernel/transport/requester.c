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

static u32 end_psn(const struct sxrc_wr *wr)
{
	return wr->psn + wr->psns;
}

/*
 * The responder has executed everything before @psn. Complete what that allows,
 * and return false if it reveals that the response to a READ or atomic went missing.
 */
static bool acknowledge(struct sxrc_engine *e, u32 psn)
{
	struct sxrc_requester *r = &e->requester;

	while (e->sq.head != e->sq.tail) {
		const struct sxrc_wr *wr = sxrc_sq_at(&e->sq, e->sq.head);

		if (!wr->done) {
			if (!wr->psns || !sxrc_psn_before(r->unacked_psn, psn))
				break;
			if (wr->kind == SXRC_KIND_RD_ATOMIC)
				return false;
			if (sxrc_psn_before(psn, end_psn(wr))) {
				sxrc_recovery_advance(e, psn);
				break;
			}
			sxrc_recovery_advance(e, end_psn(wr));
		}
		sxrc_sq_retire(e, SXRC_OK);
	}
	return true;
}

/* Ordering rules hold a request back only before its first transmission. */
static bool must_wait(const struct sxrc_engine *e, const struct sxrc_wr *wr)
{
	const struct sxrc_requester *r = &e->requester;

	if (wr->psn != r->new_psn)
		return false;
	if (wr->wqe.flags & SXRC_SEND_FENCE && r->rd_atomics)
		return true;
	/* An earlier request might yet be sent again, and need the key. */
	if (wr->wqe.opcode == SXRC_WR_LOCAL_INV)
		return e->sq.next != e->sq.head;
	/* Like adapters, which keep its logarithm, take a depth of 0 for 1. */
	return wr->kind == SXRC_KIND_RD_ATOMIC && r->rd_atomics && r->rd_atomics >= e->attr.max_rd_atomic;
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
	struct sxrc_wr *next;
	struct sxrc_span span;

	if (r->unasked >= min(r->window.size / 4, MAX_UNASKED) || !allowance(r, 1))
		return false;

	next = sxrc_sq_current(e);
	if (!next || next->kind != SXRC_KIND_DATA || next->psns != 1 || next->failure ||
	    next->length > e->link_mtu || must_wait(e, next))
		return false;
	if (next->wqe.flags & SXRC_SEND_INLINE)
		return true;
	if (next->wqe.count > 1)
		return false;

	next->failure = sxrc_gather(e, sxrc_wr_sges(next), 0, next->length, &span);
	return !next->failure;
}

static enum sxrc_progress transmit(struct sxrc_engine *e, struct sxrc_wr *wr,
				   struct sxrc_outgoing *out, u32 max_packets)
{
	struct sxrc_requester *r = &e->requester;
	bool rd_atomic = wr->kind == SXRC_KIND_RD_ATOMIC;
	u32 left = end_psn(wr) - r->next_psn;
	u32 count = allowance(r, rd_atomic ? 1 : min(left, max_packets));
	u32 repeated = min(count, r->new_psn - r->next_psn);

	if (!count)
		return SXRC_WAIT_WINDOW;

	wr->failure = sxrc_wr_describe(e, wr, out, wr->psns - left, count);
	if (wr->failure) {
		/*
		 * The packets before this one asked for no ACK, because this one would.
		 * Its key has been withdrawn since, so send them again, and let them ask.
		 */
		if (r->unasked)
			sxrc_recovery_ask_again(e);
		return SXRC_AGAIN;
	}

	if (repeated)
		sxrc_env_count(e, SXRC_COUNT_RETRANSMITTED, repeated);
	else
		r->rd_atomics += rd_atomic;
	sxrc_recovery_sent(e, r->next_psn + count - 1, !repeated);

	/* A READ request stands for the PSNs of all its responses. */
	r->next_psn += rd_atomic ? left : count;
	if (sxrc_psn_before(r->new_psn, r->next_psn))
		r->new_psn = r->next_psn;
	if (r->next_psn == end_psn(wr))
		e->sq.next++;

	out->desc.packet.ack_request = rd_atomic || wr->psns > 1 || max_packets == 1 ||
				       !another_follows(e);
	out->desc.more = !out->desc.packet.ack_request;
	r->unasked = out->desc.more ? r->unasked + 1 : 0;
	return SXRC_PRODUCED;
}

enum sxrc_progress sxrc_requester_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
					  u32 max_packets)
{
	struct sxrc_wr *wr;

	if (e->requester.pace == SXRC_PACE_WAIT)
		return SXRC_WAIT_TIME;

	wr = sxrc_sq_current(e);
	if (!wr)
		return sxrc_sq_wait(e);

	/* A bad request stops the queue, and fails once all before it are complete. */
	if (wr->failure) {
		if (e->sq.next != e->sq.head)
			return SXRC_WAIT_WINDOW;
		sxrc_recovery_give_up(e, wr->failure);
		return SXRC_AGAIN;
	}
	if (!wr->done && must_wait(e, wr))
		return SXRC_WAIT_WINDOW;
	if (wr->kind != SXRC_KIND_LOCAL)
		return transmit(e, wr, out, max_packets);

	if (!wr->done)
		wr->failure = sxrc_wr_execute(e, wr);
	if (!wr->failure) {
		wr->done = true;
		e->sq.next++;
		acknowledge(e, e->requester.unacked_psn);
	}
	return SXRC_AGAIN;
}

static bool response_fits(const struct sxrc_engine *e, const struct sxrc_wr *wr,
			  const struct sxrc_packet *p, u32 skip)
{
	bool atomic = wr->wqe.opcode == SXRC_WR_COMPARE_SWAP ||
		      wr->wqe.opcode == SXRC_WR_FETCH_ADD;
	u32 left = wr->psns - skip;

	if (wr->kind != SXRC_KIND_RD_ATOMIC || atomic != sxrc_packet_has(p, SXRC_ATOMICACKETH))
		return false;
	if (atomic)
		return true;
	if (sxrc_packet_has(p, SXRC_LAST))
		return p->count == left && p->length == wr->length - skip * e->attr.mtu;
	return p->count < left && p->length == p->count * e->attr.mtu;
}

/* @d holds the very PSN that the oldest request is waiting for. */
static void take_response(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	struct sxrc_wr *wr = sxrc_sq_at(&e->sq, e->sq.head);
	struct sxrc_requester *r = &e->requester;
	const struct sxrc_packet *p = &d->packet;
	struct sxrc_span original = sxrc_span_of(&p->operand, sizeof(p->operand));
	u32 skip = r->unacked_psn - wr->psn;
	struct sxrc_cursor from = d->payload;
	enum sxrc_reason reason;
	u32 length = p->length;

	if (sxrc_packet_has(p, SXRC_ATOMICACKETH)) {
		from = sxrc_cursor_at(&original);
		length = original.length;
	}

	if (response_fits(e, wr, p, skip))
		reason = sxrc_scatter(e, e->pd, sxrc_wr_sges(wr), skip * e->attr.mtu,
				      length, &from);
	else
		reason = sxrc_explain(e, SXRC_REASON_BAD_RESPONSE,
				      "got %s with %u bytes for a %s of %u bytes at path MTU %u",
				      sxrc_packet_info(p)->name, p->length, sxrc_wr_name(wr),
				      wr->length, e->attr.mtu);
	if (reason) {
		sxrc_recovery_give_up(e, reason);
		return;
	}

	sxrc_recovery_advance(e, r->unacked_psn + p->count);
	if (r->unacked_psn == end_psn(wr)) {
		r->rd_atomics--;
		wr->done = true;
		acknowledge(e, r->unacked_psn);
	}
}

/* The request that @psn, which is outstanding, belongs to. */
static struct sxrc_wr *request_at(const struct sxrc_engine *e, u32 psn)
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
		struct sxrc_wr *wr = request_at(e, psn);

		/* A READ that is refused part-way has failed, whichever responses are missing. */
		if (wr == sxrc_sq_at(&e->sq, e->sq.head)) {
			sxrc_recovery_nak(e, syndrome);
			return;
		}
		sxrc_recovery_refused_ahead(e, wr, syndrome);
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
