// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"
#include "transport/unreliable.h"

#define MAD_SIZE 256

enum sxrc_reason sxrc_datagram_address(struct sxrc_engine *e, const struct sxrc_wr *wr,
				       struct sxrc_path *path)
{
	if (sxrc_env_find_path(e, wr->wqe.datagram.ah, path))
		return SXRC_OK;
	return sxrc_explain(e, SXRC_REASON_BAD_AH,
			    "cannot send through address handle %u: its PD has no such handle",
			    wr->wqe.datagram.ah);
}

static enum sxrc_reason transmit(struct sxrc_engine *e, struct sxrc_wr *wr,
				 struct sxrc_outgoing *out, u32 max_packets)
{
	u32 skip = e->requester.next_psn - wr->psn;
	u32 count = min(wr->psns - skip, max_packets);
	enum sxrc_reason reason = sxrc_wr_describe(e, wr, out, skip, count);

	if (!reason && e->info->datagram) {
		reason = sxrc_datagram_address(e, wr, &out->path);
		out->desc.path = &out->path;
	}
	if (reason)
		return reason;

	e->requester.next_psn += count;
	if (skip + count == wr->psns)
		e->sq.next++;
	return SXRC_OK;
}

enum sxrc_progress sxrc_unreliable_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
					   u32 max_packets)
{
	enum sxrc_reason reason;
	struct sxrc_wr *wr;

	/* The link is done with the last descriptor, and so with its buffers. */
	if (e->sq.head != e->sq.next) {
		sxrc_sq_retire(e, SXRC_OK);
		return SXRC_AGAIN;
	}

	wr = sxrc_sq_current(e);
	if (!wr)
		return sxrc_sq_wait(e);

	if (wr->failure) {
		reason = wr->failure;
	} else if (wr->kind == SXRC_KIND_LOCAL) {
		reason = sxrc_wr_execute(e, wr);
	} else {
		reason = transmit(e, wr, out, max_packets);
		if (!reason)
			return SXRC_PRODUCED;
		if (reason == SXRC_REASON_PAGE_ABSENT)
			return SXRC_WAIT_PAGE;
	}

	/* A send error stops only the send queue, which can be started again. */
	if (reason) {
		sxrc_engine_set_state(e, IB_QPS_SQE);
		e->sq.psn = e->requester.next_psn;
	}
	sxrc_sq_retire(e, reason);
	return SXRC_AGAIN;
}

/* The interface's queue is full. The request completes only once it has been sent. */
bool sxrc_unreliable_take_back(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	/* A group's members on this host have had theirs. */
	if (d->packet.dest_qpn == SXRC_MULTICAST_QPN)
		return false;
	e->requester.next_psn -= sxrc_psn_distance(e->requester.next_psn, d->refused_psn);
	e->sq.next = e->sq.head;
	return true;
}

/* Whether a failure lies with this end's own queues rather than with the packet. */
static bool is_own_fault(enum sxrc_reason reason)
{
	return reason != SXRC_REASON_NO_RECEIVE && reason != SXRC_REASON_PAGE_ABSENT &&
	       sxrc_reasons[reason].syndrome == SXRC_NAK_OPERATION;
}

/* Drop the open message, if any. An idle QP must not keep a shared receive. */
static void abandon_message(struct sxrc_engine *e, enum sxrc_reason reason)
{
	e->message.open = false;
	if (e->receive.taken && e->has_srq && sxrc_receive_fail(e, reason))
		sxrc_engine_fail(e, SXRC_REASON_CQ_OVERRUN);
}

void sxrc_uc_receive(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	struct sxrc_responder *r = &e->responder;
	const struct sxrc_packet *p = &d->packet;
	bool first = sxrc_packet_has(p, SXRC_FIRST);
	enum sxrc_reason reason;

	/* A gap loses the message that it falls in. Any First starts afresh. */
	if (p->psn != r->expected_psn && !r->refused)
		sxrc_explain(e, SXRC_REASON_PSN_AHEAD,
			     "got PSN %u but expected %u: UC does not recover lost packets",
			     p->psn, r->expected_psn);
	if (first || p->psn != r->expected_psn) {
		if (e->message.open)
			abandon_message(e, SXRC_REASON_OPCODE_SEQUENCE);
		r->refused = !first;
	}
	r->expected_psn = (p->psn + p->count) & SXRC_24_BITS;
	if (r->refused || e->state == IB_QPS_ERR)
		return;

	reason = sxrc_message_place(e, d);
	if (reason == SXRC_REASON_PAGE_ABSENT && sxrc_stall_keep(e, d)) {
		r->expected_psn = p->psn;
		return;
	}
	r->refused = reason;
	if (reason == SXRC_REASON_RECEIVE_TOO_SMALL || (reason && is_own_fault(reason)))
		sxrc_message_fail(e, reason);
	else if (reason)
		abandon_message(e, reason);
}

enum sxrc_reason sxrc_datagram_check_qkey(struct sxrc_engine *e, const struct sxrc_packet *p)
{
	if (p->qkey == e->attr.qkey)
		return SXRC_OK;
	return sxrc_explain(e, SXRC_REASON_QKEY,
			    "dropped a datagram from QP %u with Q_Key 0x%x: its own is 0x%x",
			    p->src_qpn, p->qkey, e->attr.qkey);
}

static enum sxrc_reason place_datagram(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	u8 grh[SXRC_GRH_SIZE];
	struct sxrc_span span = sxrc_span_of(grh, sizeof(grh));
	struct sxrc_cursor from = sxrc_cursor_at(&span);

	sxrc_grh_build(grh, d->path, sxrc_packet_size(&d->packet));
	return sxrc_receive_take(e, &d->packet, sizeof(grh) + d->packet.length) ?:
	       sxrc_receive_fill(e, 0, sizeof(grh), &from) ?:
	       sxrc_receive_fill(e, sizeof(grh), d->packet.length, &d->payload);
}

void sxrc_ud_receive(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	const struct sxrc_packet *p = &d->packet;
	enum sxrc_reason reason;

	if (sxrc_datagram_check_qkey(e, p))
		return;
	/* The MAD layer would take the stale end of its buffer for part of a short one. */
	if (e->qpn == SXRC_GSI_QPN && p->length != MAD_SIZE) {
		sxrc_explain(e, SXRC_REASON_MALFORMED,
			     "dropped a management datagram of %u bytes, not %u",
			     p->length, MAD_SIZE);
		return;
	}

	reason = place_datagram(e, d);
	if (!reason) {
		sxrc_env_count(e, SXRC_COUNT_RX_SENDS, 1);
		reason = sxrc_receive_complete(e, d, SXRC_GRH_SIZE + p->length);
	}
	if (reason == SXRC_REASON_PAGE_ABSENT)
		sxrc_stall_keep(e, d);
	else if (reason && is_own_fault(reason))
		sxrc_message_fail(e, reason);
}
