// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"
#include "transport/memory.h"

/* Any request must either continue the open message or come after its end. */
enum sxrc_reason sxrc_message_check_order(struct sxrc_engine *e, const struct sxrc_packet *p)
{
	const struct sxrc_opcode_info *info = sxrc_packet_info(p);
	const struct sxrc_message *message = &e->message;
	bool first = info->layout & SXRC_FIRST;

	if (!message->open)
		return first ? SXRC_OK :
		       sxrc_explain(e, SXRC_REASON_OPCODE_SEQUENCE,
				    "refused %s with PSN %u: no message has begun",
				    info->name, p->psn);
	if (first || info->operation != message->operation)
		return sxrc_explain(e, SXRC_REASON_OPCODE_SEQUENCE,
				    "refused %s with PSN %u in the middle of a %s",
				    info->name, p->psn, sxrc_operation_name(message->operation));
	if (e->info->names_srq && p->srqn != message->srqn)
		return sxrc_explain(e, SXRC_REASON_SRQ_CHANGED,
				    "refused a message that began for SRQ %u and went on for SRQ %u",
				    message->srqn, p->srqn);
	return SXRC_OK;
}

enum sxrc_reason sxrc_message_check_rights(struct sxrc_engine *e, const char *what, u32 rights)
{
	if (!(rights & ~e->attr.rights))
		return SXRC_OK;
	return sxrc_explain(e, SXRC_REASON_QP_RIGHTS, "refused a %s: its qp_access_flags lack %s",
			    what, sxrc_rights_name(rights & ~e->attr.rights));
}

/* Every packet is full but the last, and only a whole message may be empty. */
static enum sxrc_reason check_length(struct sxrc_engine *e, const struct sxrc_packet *p)
{
	u32 mtu = e->attr.mtu;
	bool valid;

	if (!sxrc_packet_has(p, SXRC_LAST))
		valid = p->length == p->count * mtu;
	else
		valid = p->count == sxrc_packets_for(p->length, mtu) &&
			(p->length || sxrc_packet_has(p, SXRC_FIRST));
	if (valid)
		return SXRC_OK;

	return sxrc_explain(e, SXRC_REASON_BAD_LENGTH,
			    "refused a %s packet of %u bytes: its own path MTU is %u",
			    sxrc_operation_name(sxrc_packet_info(p)->operation),
			    p->count > 1 ? p->mtu : p->length, mtu);
}

static enum sxrc_reason place_send(struct sxrc_engine *e, struct sxrc_descriptor *d,
				   const void *pd)
{
	const struct sxrc_packet *p = &d->packet;
	enum sxrc_reason reason;
	const char *refusal;

	reason = sxrc_receive_take(e, p, 0) ?:
		 sxrc_receive_fill(e, e->message.placed, p->length, &d->payload);
	if (reason || !sxrc_packet_has(p, SXRC_IETH))
		return reason;

	refusal = sxrc_env_invalidate(e, pd, p->invalidate_rkey, true);
	e->suspect.number = p->invalidate_rkey;
	if (refusal)
		return sxrc_explain(e, SXRC_REASON_RKEY_UNKNOWN,
				    "refused to invalidate rkey 0x%x because %s",
				    p->invalidate_rkey, refusal);
	return SXRC_OK;
}

/*
 * Programs poll a WRITE's last word, so that must land whole and after all else,
 * as must every word of a short WRITE. Any packet may turn out to hold a part of
 * the last word, so each one's tail waits for the next. @span starts at that tail.
 */
static void store_write(struct sxrc_message *message, const struct sxrc_span *span,
			struct sxrc_descriptor *d)
{
	u32 length = d->packet.length, total = message->tail_length + length;
	struct sxrc_cursor to = sxrc_cursor_at(span);
	u32 tail = total;

	if (total > SXRC_WHOLE_WORDS) {
		tail = sizeof(u64) + (span->start + total) % sizeof(u64);
		sxrc_cursor_write(&to, message->tail, message->tail_length);
		sxrc_cursor_copy(&to, &d->payload, length - tail);
		message->tail_length = 0;
	}
	sxrc_cursor_read(&d->payload, message->tail + message->tail_length,
			 tail - message->tail_length);
	message->tail_length = tail;
	if (sxrc_packet_has(&d->packet, SXRC_LAST))
		sxrc_cursor_write_words(&to, message->tail, tail);
}

static enum sxrc_reason place_write(struct sxrc_engine *e, struct sxrc_descriptor *d,
				    const void *pd)
{
	struct sxrc_message *message = &e->message;
	const struct sxrc_packet *p = &d->packet;
	u32 awaited = message->length - message->placed;
	/* All that remains is checked, so a WRITE that would not fit never starts. */
	struct sxrc_access access = {
		.pd = pd,
		.key = message->rkey,
		.addr = message->va + message->placed - message->tail_length,
		.length = awaited + message->tail_length,
		.rights = SXRC_ACCESS_REMOTE_WRITE,
		.unused = awaited - p->length,
	};
	enum sxrc_reason reason;
	struct sxrc_span span;

	if (message->length > SXRC_MAX_MESSAGE ||
	    (sxrc_packet_has(p, SXRC_LAST) ? p->length != awaited : p->length >= awaited))
		return sxrc_explain(e, SXRC_REASON_BAD_LENGTH,
				    "refused a WRITE that announced %u bytes and has brought %u",
				    message->length, message->placed + p->length);

	reason = sxrc_message_check_rights(e, "WRITE", access.rights);
	/* The receive comes first, so that it can report a bad key. */
	if (!reason && sxrc_packet_has(p, SXRC_IMMDT))
		reason = sxrc_receive_take(e, p, 0);
	/* An empty WRITE needs no key. */
	if (reason || !p->length)
		return reason;

	reason = sxrc_reach(e, "WRITE", &access, &span);
	if (!reason)
		store_write(message, &span, d);
	return reason;
}

/* After SXRC_REASON_NO_RECEIVE or SXRC_REASON_PAGE_ABSENT, @d may come again. */
enum sxrc_reason sxrc_message_place(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	struct sxrc_message *message = &e->message;
	const struct sxrc_packet *p = &d->packet;
	u8 operation = sxrc_packet_info(p)->operation;
	bool send = operation == SXRC_OP_SEND;
	enum sxrc_reason reason;
	const void *pd;

	reason = sxrc_message_check_order(e, p) ?: sxrc_receive_pd(e, p->srqn, &pd) ?:
		 check_length(e, p);
	if (reason)
		return reason;

	if (sxrc_packet_has(p, SXRC_FIRST))
		*message = (struct sxrc_message) {
			.operation = operation,
			.srqn = p->srqn,
			.rkey = p->rkey,
			.length = p->dma_length,
			.va = p->va,
		};

	reason = send ? place_send(e, d, pd) : place_write(e, d, pd);
	if (reason)
		return reason;

	message->placed += p->length;
	message->open = !sxrc_packet_has(p, SXRC_LAST);
	if (message->open)
		return SXRC_OK;

	sxrc_env_count(e, send ? SXRC_COUNT_RX_SENDS : SXRC_COUNT_RX_WRITES, 1);
	if (send || sxrc_packet_has(p, SXRC_IMMDT))
		return sxrc_receive_complete(e, d, message->placed);
	return SXRC_OK;
}

/*
 * Fail the QP over an incoming message. The receive that was being filled tells
 * the program; without one, an event does. A target's owner gets the event in
 * any case, since the receive may be another process's.
 */
void sxrc_message_fail(struct sxrc_engine *e, enum sxrc_reason reason)
{
	if (!e->receive.taken || e->info->names_srq)
		sxrc_engine_fail(e, reason);
	sxrc_engine_set_state(e, IB_QPS_ERR);
	if (e->receive.taken)
		sxrc_receive_fail(e, reason);
}
