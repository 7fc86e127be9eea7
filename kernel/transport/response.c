// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/response.h"
#include "transport/env.h"
#include "transport/memory.h"

/* The response made @age requests ago; 1 is the latest. */
static struct sxrc_response *recent(struct sxrc_responder *r, u32 age)
{
	return &r->responses[(r->responses_made - age) & (r->responses_kept - 1)];
}

/* From now on keep the responses in @slots, which are zeroed, and more than before. */
void sxrc_response_keep_in(struct sxrc_responder *r, struct sxrc_response *slots, u32 count)
{
	for (u32 age = 1; age <= r->responses_kept; age++)
		slots[(r->responses_made - age) & (count - 1)] = *recent(r, age);
	r->responses = slots;
	r->responses_kept = count;
}

static void set_due(struct sxrc_responder *r, struct sxrc_response *response, bool due)
{
	r->responses_due += due - response->due;
	response->due = due;
}

static enum sxrc_reason check_room(struct sxrc_engine *e, const char *what)
{
	u32 limit = e->attr.max_dest_rd_atomic;
	const struct sxrc_response *oldest = recent(&e->responder, limit);

	if (limit && (!oldest->due || oldest->sent_once))
		return SXRC_OK;
	return sxrc_explain(e, SXRC_REASON_TOO_MANY_READS,
			    "refused a %s: its max_dest_rd_atomic allows %u at a time", what, limit);
}

static enum sxrc_reason check_read(struct sxrc_engine *e, struct sxrc_access *access)
{
	struct sxrc_span span;

	if (access->length > SXRC_MAX_MESSAGE)
		return sxrc_explain(e, SXRC_REASON_BAD_LENGTH,
				    "refused a READ of %u bytes: the limit is %u",
				    access->length, SXRC_MAX_MESSAGE);
	if (min(access->length, e->attr.mtu) > e->link_mtu)
		return sxrc_explain(e, SXRC_REASON_MTU_EXCEEDED,
				    "cannot answer a READ of %u bytes with path MTU %u: the port's MTU is %u",
				    access->length, e->attr.mtu, e->link_mtu);
	/* On demand, a READ is accepted once its first packet can be sent. */
	access->unused = access->length - min(access->length, e->attr.mtu);
	/* An empty READ needs no key. */
	return access->length ? sxrc_reach(e, "READ", access, &span) : SXRC_OK;
}

static enum sxrc_reason misaligned(struct sxrc_engine *e, const char *what, u64 va)
{
	return sxrc_explain(e, SXRC_REASON_MISALIGNED,
			    "refused a %s at 0x%llx, which is not aligned to 8 bytes", what, va);
}

static enum sxrc_reason execute_atomic(struct sxrc_engine *e, const struct sxrc_packet *p,
				       struct sxrc_access *access, u64 *original)
{
	u8 operation = sxrc_packet_info(p)->operation;
	const char *what = sxrc_operation_name(operation);
	struct sxrc_cursor cursor;
	enum sxrc_reason reason;
	struct sxrc_span span;
	atomic64_t *word;

	if (operation == SXRC_OP_ATOMIC_WRITE && p->dma_length != sizeof(u64))
		return sxrc_explain(e, SXRC_REASON_BAD_LENGTH,
				    "refused an ATOMIC_WRITE of %u bytes, not 8", p->dma_length);

	if (p->va % sizeof(u64))
		return misaligned(e, what, p->va);

	access->length = sizeof(u64);
	reason = sxrc_reach(e, what, access, &span);
	if (reason)
		return reason;

	/* A zero-based mapping can make an aligned address an unaligned pointer. */
	cursor = sxrc_cursor_at(&span);
	word = sxrc_cursor_next(&cursor, &access->length);
	if ((unsigned long)word % sizeof(u64))
		return misaligned(e, what, p->va);

	if (operation == SXRC_OP_COMPARE_SWAP)
		*original = atomic64_cmpxchg(word, p->compare, p->operand);
	else if (operation == SXRC_OP_FETCH_ADD)
		*original = atomic64_fetch_add(p->operand, word);
	else
		atomic64_set_release(word, p->operand);
	return SXRC_OK;
}

static enum sxrc_reason execute_flush(struct sxrc_engine *e, const struct sxrc_packet *p,
				      struct sxrc_access *access)
{
	struct sxrc_span span;

	if (!sxrc_flush_is_valid(p->placement, p->level))
		return sxrc_explain(e, SXRC_REASON_BAD_LENGTH,
				    "refused a FLUSH with placement %u and level %u",
				    p->placement, p->level);
	if (p->level == SXRC_FLUSH_WHOLE_REGION)
		access->length = 0;
	access->unused = access->length;

	/* Earlier WRITEs were CPU stores: a barrier makes them visible to all. */
	smp_mb();
	return sxrc_reach(e, "FLUSH", access, &span);
}

static u32 rights_needed(const struct sxrc_packet *p)
{
	switch (sxrc_packet_info(p)->operation) {
	case SXRC_OP_READ:
		return SXRC_ACCESS_REMOTE_READ;
	case SXRC_OP_ATOMIC_WRITE:
		return SXRC_ACCESS_REMOTE_WRITE;
	case SXRC_OP_FLUSH:
		return (p->placement & SXRC_FLUSH_GLOBAL ? SXRC_ACCESS_FLUSH_GLOBAL : 0) |
		       (p->placement & SXRC_FLUSH_PERSISTENT ? SXRC_ACCESS_FLUSH_PERSISTENT : 0);
	default:
		return SXRC_ACCESS_REMOTE_ATOMIC;
	}
}

static enum sxrc_reason execute(struct sxrc_engine *e, const struct sxrc_packet *p, u64 *original)
{
	u8 operation = sxrc_packet_info(p)->operation;
	const char *what = sxrc_operation_name(operation);
	struct sxrc_access access = {
		.key = p->rkey,
		.addr = p->va,
		.length = p->dma_length,
		.rights = rights_needed(p),
	};
	enum sxrc_reason reason;

	reason = sxrc_message_check_order(e, p) ?: sxrc_receive_pd(e, p->srqn, &access.pd) ?:
		 sxrc_message_check_rights(e, what, access.rights) ?: check_room(e, what);
	if (reason)
		return reason;

	if (operation == SXRC_OP_READ)
		return check_read(e, &access);
	if (operation == SXRC_OP_FLUSH)
		return execute_flush(e, p, &access);
	return execute_atomic(e, p, &access, original);
}

static void schedule_response(struct sxrc_responder *r, struct sxrc_response *response,
			    const struct sxrc_packet *p)
{
	response->next_psn = p->psn;
	response->begun = false;
	response->length = 0;
	if (response->operation == SXRC_OP_READ) {
		response->va = p->va;
		response->rkey = p->rkey;
		response->length = p->dma_length;
	}
	set_due(r, response, true);
}

/* Execute a new request and queue its response, which takes up @psns PSNs. */
enum sxrc_reason sxrc_response_prepare(struct sxrc_engine *e, const struct sxrc_packet *p,
				     u32 *psns)
{
	struct sxrc_responder *r = &e->responder;
	u8 operation = sxrc_packet_info(p)->operation;
	struct sxrc_response *response = recent(r, 0);
	u64 original = 0;
	enum sxrc_reason reason = execute(e, p, &original);

	if (reason)
		return reason;

	response->operation = operation;
	response->original = original;
	response->srqn = p->srqn;
	response->msn = (r->msn + 1) & SXRC_24_BITS;
	response->sent_once = false;
	schedule_response(r, response, p);
	response->psn = p->psn;
	response->psns = sxrc_packets_for(response->length, e->attr.mtu);
	r->responses_made++;

	if (operation != SXRC_OP_FLUSH)
		sxrc_env_count(e, operation == SXRC_OP_READ ?
			       SXRC_COUNT_RX_READS : SXRC_COUNT_RX_ATOMICS, 1);
	*psns = response->psns;
	return SXRC_OK;
}

/* A READ asks for @p's part of a response, while another part is still due. Send both. */
static void widen(struct sxrc_response *response, const struct sxrc_packet *p, u32 mtu)
{
	u32 due = ((response->next_psn - response->psn) & SXRC_24_BITS) * mtu;
	u32 asked = ((p->psn - response->psn) & SXRC_24_BITS) * mtu;
	u32 end = max(due + response->length, asked + p->dma_length);

	if (asked <= due) {
		response->next_psn = p->psn;
		response->begun = false;
		response->va = p->va;
		response->rkey = p->rkey;
	}
	response->length = end - min(asked, due);
}

/*
 * Answer a duplicate again; a READ may ask for just the part that it missed. One
 * that matches nothing remembered is too old to be awaited, and is ignored.
 */
void sxrc_response_repeat(struct sxrc_engine *e, const struct sxrc_packet *p)
{
	struct sxrc_responder *r = &e->responder;
	u8 operation = sxrc_packet_info(p)->operation;
	u32 psns = 1;

	if (operation == SXRC_OP_READ) {
		if (p->dma_length > SXRC_MAX_MESSAGE)
			return;
		psns = sxrc_packets_for(p->dma_length, e->attr.mtu);
	}

	for (u32 age = 1; age <= r->responses_kept; age++) {
		struct sxrc_response *response = recent(r, age);
		u32 skip = (p->psn - response->psn) & SXRC_24_BITS;

		if (response->operation != operation || skip + psns > response->psns)
			continue;
		if (response->due && response->length)
			widen(response, p, e->attr.mtu);
		else
			schedule_response(r, response, p);
		return;
	}
}

/* Undo the description of @p, but for its first @skip packets. */
static void put_back(struct sxrc_response *response, const struct sxrc_packet *p, u32 skip)
{
	u32 length = p->length - skip * p->mtu;

	response->begun = skip || !sxrc_packet_has(p, SXRC_FIRST);
	response->next_psn = p->psn + skip;
	response->va -= length;
	response->length += length;
}

/* Of @p, which was described last, the packets from @psn on are due again. */
bool sxrc_response_take_back(struct sxrc_responder *r, const struct sxrc_packet *p, u32 psn)
{
	for (u32 age = 1; age <= r->responses_kept; age++) {
		struct sxrc_response *response = recent(r, age);

		if (((psn - response->psn) & SXRC_24_BITS) >= response->psns)
			continue;
		put_back(response, p, sxrc_psn_distance(psn, p->psn));
		set_due(r, response, true);
		return true;
	}
	return false;
}

/* Whether one response has both @psn and, after it, @later. */
bool sxrc_response_spans(struct sxrc_responder *r, u32 psn, u32 later)
{
	for (u32 age = 1; age <= r->responses_kept; age++) {
		const struct sxrc_response *response = recent(r, age);
		u32 skip = (psn - response->psn) & SXRC_24_BITS;
		u32 later_skip = (later - response->psn) & SXRC_24_BITS;

		if (skip < later_skip && later_skip < response->psns)
			return true;
	}
	return false;
}

static enum sxrc_reason describe_read(struct sxrc_engine *e, struct sxrc_response *response,
				      struct sxrc_outgoing *out, u32 max_packets)
{
	struct sxrc_packet *p = &out->desc.packet;
	struct sxrc_access access = {
		.key = response->rkey,
		.addr = response->va,
		.rights = SXRC_ACCESS_REMOTE_READ,
	};
	struct sxrc_cursor from = sxrc_cursor_at(out->spans);
	enum sxrc_reason reason;

	p->opcode = sxrc_opcode_part(p->opcode, !response->begun, true);
	p->length = response->length;
	p->count = sxrc_packets_for(p->length, p->mtu);
	sxrc_packet_slice(p, 0, min(p->count, max_packets));

	response->begun = true;
	response->next_psn += p->count;
	response->va += p->length;
	response->length -= p->length;
	if (!p->length)
		return SXRC_OK;

	/* Its program may have put the memory to other use since. */
	if (e->state == IB_QPS_ERR)
		return sxrc_explain(e, SXRC_REASON_QP_STATE,
				    "cannot answer a READ with PSN %u: it is in the error state",
				    p->psn);

	access.length = p->length;
	access.beyond = response->length;
	reason = sxrc_receive_pd(e, response->srqn, &access.pd) ?:
		 sxrc_message_check_rights(e, "READ", access.rights) ?:
		 sxrc_reach(e, "READ", &access, out->spans);
	if (!reason && p->length <= SXRC_WHOLE_WORDS) {
		sxrc_cursor_read_words(&from, out->words, p->length);
		out->spans[0] = sxrc_span_of(out->words, p->length);
	}
	return reason;
}

/*
 * The network can deliver a duplicate long after its READ completed and the key
 * was withdrawn. That must not fail the QP, so only the requester is told: it
 * ignores the NAK unless it is still waiting.
 */
static void refuse_repeat(struct sxrc_engine *e, struct sxrc_response *response,
			  struct sxrc_outgoing *out, enum sxrc_reason reason)
{
	sxrc_engine_describe(e, out, e->info->prefix | SXRC_ACK, out->desc.packet.psn);
	out->desc.packet.syndrome = sxrc_reasons[reason].syndrome;
	out->desc.packet.msn = response->msn;
	response->length = 0;
}

void sxrc_response_cancel_all(struct sxrc_responder *r)
{
	for (u32 age = 1; age <= r->responses_kept; age++)
		set_due(r, recent(r, age), false);
}

static struct sxrc_response *oldest_due(struct sxrc_responder *r)
{
	u32 age = 0;

	for (u32 found = 0; found < r->responses_due;)
		found += recent(r, ++age)->due;
	return recent(r, age);
}

/* Describe more of the oldest response due. On failure, @out still has its PSN. */
enum sxrc_reason sxrc_response_describe(struct sxrc_engine *e, struct sxrc_outgoing *out,
				      u32 max_packets)
{
	struct sxrc_responder *r = &e->responder;
	struct sxrc_response *response = oldest_due(r);
	enum sxrc_reason reason = SXRC_OK;
	bool atomic;

	atomic = response->operation == SXRC_OP_COMPARE_SWAP || response->operation == SXRC_OP_FETCH_ADD;
	sxrc_engine_describe(e, out, e->info->prefix |
			     (atomic ? SXRC_ATOMIC_ACK : SXRC_READ_RESPONSE_ONLY), response->next_psn);
	out->desc.packet.syndrome = SXRC_ACK_NO_CREDITS;
	out->desc.packet.msn = response->msn;
	if (atomic)
		out->desc.packet.operand = response->original;
	else
		reason = describe_read(e, response, out, max_packets);
	if (reason == SXRC_REASON_PAGE_ABSENT) {
		put_back(response, &out->desc.packet, 0);
		/*
		 * A repeat may be for a stale duplicate, whose RNR NAKs are ignored. It must
		 * not keep later answers back. If it is awaited, it will be asked for again.
		 */
		if (response->sent_once && e->stall.read_overdue)
			set_due(r, response, false);
		return reason;
	}
	if (reason && response->sent_once) {
		refuse_repeat(e, response, out, reason);
		reason = SXRC_OK;
	}

	if (!response->length) {
		set_due(r, response, false);
		response->sent_once = true;
	}
	return reason;
}
