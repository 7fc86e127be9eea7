// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The requester's receiving half: what it makes of ACKs, NAKs and responses. */
#include "transport/env.h"
#include "transport/memory.h"
#include "transport/recovery.h"

/*
 * The responder has executed everything before @psn. Complete what that allows,
 * and return false if it reveals that the response to a READ or atomic went missing.
 */
bool sxrc_requester_acknowledge(struct sxrc_engine *e, u32 psn)
{
	struct sxrc_requester *r = &e->requester;

	while (e->sq.head != e->sq.tail) {
		const struct sxrc_wr *wr = sxrc_sq_at(&e->sq, e->sq.head);

		if (!wr->done) {
			if (!wr->psns || !sxrc_psn_before(r->unacked_psn, psn))
				break;
			if (wr->kind == SXRC_KIND_RD_ATOMIC)
				return false;
			if (sxrc_psn_before(psn, sxrc_wr_end_psn(wr))) {
				sxrc_recovery_advance(e, psn);
				break;
			}
			sxrc_recovery_advance(e, sxrc_wr_end_psn(wr));
		}
		sxrc_sq_retire(e, SXRC_OK);
	}
	return true;
}

/* A READ or an atomic is complete. Act on the answers that had overtaken its response. */
static void catch_up(struct sxrc_engine *e)
{
	struct sxrc_requester *r = &e->requester;
	u8 nak = r->late_nak;

	if (!sxrc_requester_acknowledge(e, r->executed_psn) || !nak || e->state == IB_QPS_ERR)
		return;
	r->late_nak = 0;
	if (r->unacked_psn != r->new_psn)
		sxrc_recovery_nak(e, nak);
}

/* A READ may be asked for in parts, so a Last can come anywhere. A piece must end in one. */
static bool response_fits(const struct sxrc_engine *e, const struct sxrc_wr *wr,
			  const struct sxrc_packet *p, u32 skip)
{
	bool atomic = wr->wqe.opcode == SXRC_WR_COMPARE_SWAP ||
		      wr->wqe.opcode == SXRC_WR_FETCH_ADD;
	u32 psn = wr->psn + skip, piece;

	if (wr->kind != SXRC_KIND_RD_ATOMIC || atomic != sxrc_packet_has(p, SXRC_ATOMICACKETH))
		return false;
	if (atomic)
		return true;

	piece = sxrc_requester_piece_end(&e->requester, psn) - psn;
	if (p->count > piece || (p->count == piece && !sxrc_packet_has(p, SXRC_LAST)))
		return false;
	if (skip + p->count == wr->psns)
		return p->length == wr->length - skip * e->attr.mtu;
	return p->length == p->count * e->attr.mtu;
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
	if (reason == SXRC_REASON_PAGE_ABSENT) {
		sxrc_stall_keep(e, d);
		return;
	}
	if (reason) {
		sxrc_recovery_give_up(e, reason);
		return;
	}

	if (r->unacked_psn + p->count == sxrc_requester_piece_end(r, r->unacked_psn)) {
		r->first_piece++;
		r->rd_atomics--;
	}
	sxrc_recovery_advance(e, r->unacked_psn + p->count);
	wr->done = r->unacked_psn == sxrc_wr_end_psn(wr);
	if (wr->done)
		catch_up(e);
}

static void take_early_refusal(struct sxrc_engine *e, u32 psn, u8 syndrome)
{
	struct sxrc_wr *wr = sxrc_requester_at(e, psn);

	/* A READ that is refused part-way has failed, whichever responses are missing. */
	if (wr == sxrc_sq_at(&e->sq, e->sq.head)) {
		sxrc_recovery_nak(e, syndrome);
		return;
	}
	sxrc_recovery_refused_ahead(e, wr, syndrome);
	sxrc_recovery_lost(e, SXRC_COUNT_IMPLIED_NAK);
}

/* An answer to @psn has come while the oldest request still waits for its response. */
static void take_early(struct sxrc_engine *e, const struct sxrc_descriptor *d, u32 psn, u8 nak)
{
	struct sxrc_requester *r = &e->requester;
	const struct sxrc_packet *p = &d->packet;

	if (sxrc_syndrome_is_fatal(nak)) {
		take_early_refusal(e, psn, nak);
		return;
	}
	if (e->go_back_n) {
		sxrc_recovery_lost(e, SXRC_COUNT_IMPLIED_NAK);
		return;
	}

	if (nak && psn == r->executed_psn)
		r->late_nak = nak;
	if (sxrc_packet_info(p)->operation != SXRC_OP_ACK && p->count <= r->new_psn - psn &&
	    sxrc_hold_add(e, &r->hold, d, p->count, r->unacked_psn)) {
		psn += p->count;
		if (sxrc_psn_before(r->repair.seen_psn, psn))
			sxrc_recovery_heard(e);
	}
	sxrc_repair_seen(e, sxrc_psn_later(psn, r->executed_psn));
}

/* All before @psn has been executed. */
static void note_executed(struct sxrc_requester *r, u32 psn, bool by_ack)
{
	if (!sxrc_psn_before(r->executed_psn, psn))
		return;
	r->executed_psn = psn;
	r->late_nak = 0;
	r->repair.sack_held = 0;
	/* A responder that holds anything sends a SACK instead. */
	if (by_ack)
		r->repair.sack_reach = 0;
}

void sxrc_requester_receive(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	struct sxrc_requester *r = &e->requester;
	const struct sxrc_packet *p = &d->packet;
	s32 distance = sxrc_psn_distance(p->psn, r->unacked_psn);
	bool bare = sxrc_packet_info(p)->operation == SXRC_OP_ACK;
	bool ack = bare && (p->syndrome & SXRC_SYNDROME_KIND) == SXRC_SYNDROME_ACK;
	bool held = sxrc_packet_has(p, SXRC_HELD) && !ack, sack = held && !e->go_back_n;
	/* To a QP that goes back, a SACK is the NAK that its AETH says, unless that PSN is held. */
	u8 nak = bare && !ack && !sack && !(held && sxrc_bitmap_has(p->bitmap, 0)) ? p->syndrome : 0;
	u32 psn;

	/* Skip what is stale, and ignore what answers nothing that was sent. */
	if (distance < 0) {
		if (p->count <= (u32)-distance)
			return;
		sxrc_descriptor_slice(d, -distance, p->count + distance);
		distance = 0;
	}
	psn = r->unacked_psn + distance;
	if (!sxrc_psn_before(psn, r->new_psn + sack))
		return;

	/* Every response acknowledges the PSNs before its own. An ACK includes it. */
	note_executed(r, psn + ack, bare);
	if (!sxrc_requester_acknowledge(e, psn + ack))
		take_early(e, d, psn, nak);
	else if (!bare)
		take_response(e, d);
	else if (nak)
		sxrc_recovery_nak(e, nak);
	if (sack && e->state != IB_QPS_ERR)
		sxrc_repair_take_sack(e, psn, p);
}
