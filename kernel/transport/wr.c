// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"
#include "transport/memory.h"

#define RELIABLE	(BIT(SXRC_RC) | BIT(SXRC_XRC))
#define CONNECTED	(RELIABLE | BIT(SXRC_UC))
#define ANY		(CONNECTED | BIT(SXRC_UD) | BIT(SXRC_RDM))

#define KNOWN_FLAGS \
	(SXRC_SEND_FENCE | SXRC_SEND_SIGNALED | SXRC_SEND_SOLICITED | SXRC_SEND_INLINE)

/* In a work request, this Q_Key bit asks for the QP's own. */
#define QKEY_OF_QP	BIT(31)

struct request_type {
	const char *name;
	u8 services;
	u8 kind;
	u8 opcode;		/* if it fits one packet */
	u8 wc_opcode;
};

#define TYPE(id, services, kind, opcode, wc) \
	[SXRC_WR_##id] = { #id, services, SXRC_KIND_##kind, opcode, IB_WC_##wc }

static const struct request_type types[] = {
	TYPE(SEND,	   ANY,	      DATA,  SXRC_SEND_ONLY,	  SEND),
	TYPE(SEND_IMM,	   ANY,	      DATA,  SXRC_SEND_ONLY_IMM,  SEND),
	TYPE(SEND_INV,	   RELIABLE,  DATA,  SXRC_SEND_ONLY_INV,  SEND),
	TYPE(WRITE,	   CONNECTED, DATA,  SXRC_WRITE_ONLY,	  RDMA_WRITE),
	TYPE(WRITE_IMM,	   CONNECTED, DATA,  SXRC_WRITE_ONLY_IMM, RDMA_WRITE),
	TYPE(READ,	   RELIABLE,  RD_ATOMIC, SXRC_READ_REQUEST,	  RDMA_READ),
	TYPE(COMPARE_SWAP, RELIABLE,  RD_ATOMIC, SXRC_COMPARE_SWAP,	  COMP_SWAP),
	TYPE(FETCH_ADD,	   RELIABLE,  RD_ATOMIC, SXRC_FETCH_ADD,	  FETCH_ADD),
	TYPE(FLUSH,	   RELIABLE,  RD_ATOMIC, SXRC_FLUSH,	  FLUSH),
	TYPE(ATOMIC_WRITE, RELIABLE,  RD_ATOMIC, SXRC_ATOMIC_WRITE,	  ATOMIC_WRITE),
	TYPE(LOCAL_INV,	   CONNECTED, LOCAL, 0,			  LOCAL_INV),
	TYPE(BIND_MW,	   CONNECTED, LOCAL, 0,			  BIND_MW),
	TYPE(REG_MR,	   CONNECTED, LOCAL, 0,			  REG_MR),
};

static const struct request_type *type_of(const struct sxrc_wr *wr)
{
	static const struct request_type unknown = { .name = "request" };
	u8 opcode = wr->wqe.opcode;

	return opcode < ARRAY_SIZE(types) && types[opcode].name ? &types[opcode] : &unknown;
}

const char *sxrc_wr_name(const struct sxrc_wr *wr)
{
	return type_of(wr)->name;
}

u32 sxrc_wr_qkey(const struct sxrc_engine *e, const struct sxrc_wr *wr)
{
	return wr->wqe.datagram.qkey & QKEY_OF_QP ? e->attr.qkey : wr->wqe.datagram.qkey;
}

static enum sxrc_reason validate_form(struct sxrc_engine *e, const struct sxrc_wr *wr)
{
	const struct sxrc_send_wqe *wqe = &wr->wqe;
	const struct request_type *type = type_of(wr);
	bool is_inline = wqe->flags & SXRC_SEND_INLINE;
	u32 limit = is_inline ? e->sq.max_inline : e->sq.max_sge;

	if (!(type->services & BIT(e->service)) || (wqe->opcode == SXRC_WR_REG_MR && !e->in_kernel))
		return sxrc_explain(e, SXRC_REASON_BAD_WQE,
				    "cannot do work request opcode %u", wqe->opcode);
	if (wqe->flags & ~KNOWN_FLAGS || (is_inline && type->kind != SXRC_KIND_DATA))
		return sxrc_explain(e, SXRC_REASON_BAD_WQE, "cannot do a %s with flags 0x%x",
				    type->name, wqe->flags);
	if (wqe->count > limit)
		return sxrc_explain(e, SXRC_REASON_BAD_WQE, "was given %u %s but has room for %u",
				    wqe->count, is_inline ? "inline bytes" : "SGEs", limit);
	if (e->info->names_srq && type->kind != SXRC_KIND_LOCAL && wqe->srqn > SXRC_24_BITS)
		return sxrc_explain(e, SXRC_REASON_BAD_WQE,
				    "cannot address SRQ %u: the number has over 24 bits", wqe->srqn);
	if (wqe->opcode == SXRC_WR_FLUSH &&
	    !sxrc_flush_is_valid(wqe->flush.placement, wqe->flush.level))
		return sxrc_explain(e, SXRC_REASON_BAD_WQE,
				    "cannot FLUSH with placement %u and level %u",
				    wqe->flush.placement, wqe->flush.level);
	return SXRC_OK;
}

/* Find how many bytes the request sends, or expects back. */
static enum sxrc_reason measure(struct sxrc_engine *e, struct sxrc_wr *wr)
{
	const struct sxrc_send_wqe *wqe = &wr->wqe;
	u32 limit = e->info->datagram ? e->link_mtu : SXRC_MAX_MESSAGE;
	u64 length = wqe->flags & SXRC_SEND_INLINE ?
		     wqe->count : sxrc_sges_length(sxrc_wr_sges(wr), wqe->count);

	switch (wqe->opcode) {
	case SXRC_WR_FLUSH:
	case SXRC_WR_ATOMIC_WRITE:
		return SXRC_OK;
	case SXRC_WR_COMPARE_SWAP:
	case SXRC_WR_FETCH_ADD:
		if (length < sizeof(u64))
			return sxrc_explain(e, SXRC_REASON_TOO_LONG,
					    "has %llu bytes for the result of a %s, which needs 8",
					    length, sxrc_wr_name(wr));
		length = sizeof(u64);
		break;
	}
	if (length > limit)
		return sxrc_explain(e, SXRC_REASON_TOO_LONG,
				    "cannot do a %s of %llu bytes: its limit is %u",
				    sxrc_wr_name(wr), length, limit);
	wr->length = length;
	return SXRC_OK;
}

static bool copy_next(struct sxrc_engine *e, struct sxrc_wr *wr)
{
	int err = sxrc_env_take_send(e, wr);

	if (err == -EIO && e->state != IB_QPS_ERR)
		sxrc_engine_fail(e, sxrc_explain(e, SXRC_REASON_RING_CORRUPT,
						 "found its send queue's index overwritten"));
	wr->psns = 0;
	wr->length = 0;
	wr->done = false;
	wr->refused = false;
	return !err;
}

/* Fill @work with the next posted request. An invalid one has its failure set. */
bool sxrc_wr_take(struct sxrc_engine *e, struct sxrc_wr *wr)
{
	if (!copy_next(e, wr))
		return false;

	/* Adapters have room for only 24 bits of a QP number, and ignore the rest. */
	if (e->info->datagram)
		wr->wqe.datagram.qpn &= SXRC_24_BITS;
	wr->kind = type_of(wr)->kind;
	wr->failure = validate_form(e, wr);
	if (wr->failure || wr->kind == SXRC_KIND_LOCAL)
		return true;

	wr->failure = measure(e, wr);
	if (!wr->failure)
		wr->psns = e->info->datagram ?
			     1 : sxrc_packets_for(wr->length, e->attr.mtu);
	return true;
}

static void describe_headers(struct sxrc_engine *e, const struct sxrc_wr *wr,
			     struct sxrc_packet *p)
{
	const struct sxrc_send_wqe *wqe = &wr->wqe;

	p->srqn = wqe->srqn;
	p->immediate = wqe->immediate;
	/* Only a message that consumes a receive can solicit an event. */
	p->solicited = wqe->flags & SXRC_SEND_SOLICITED && wr->kind == SXRC_KIND_DATA &&
		       wqe->opcode != SXRC_WR_WRITE;

	if (e->info->datagram) {
		p->dest_qpn = wqe->datagram.qpn;
		p->qkey = sxrc_wr_qkey(e, wr);
		return;
	}

	p->va = wqe->addr;
	p->rkey = wqe->rkey;
	p->dma_length = wr->length;
	p->operand = wqe->atomic.operand;
	if (wqe->opcode == SXRC_WR_COMPARE_SWAP) {
		p->compare = wqe->atomic.compare;
	} else if (wqe->opcode == SXRC_WR_ATOMIC_WRITE) {
		p->dma_length = sizeof(u64);
	} else if (wqe->opcode == SXRC_WR_FLUSH) {
		p->dma_length = wqe->flush.length;
		p->placement = wqe->flush.placement;
		p->level = wqe->flush.level;
	}
}

/*
 * Describe @count packets of a request, after its first @skip. A READ is always
 * one packet, which asks for those of its responses.
 */
enum sxrc_reason sxrc_wr_describe(struct sxrc_engine *e, const struct sxrc_wr *wr,
				    struct sxrc_outgoing *out, u32 skip, u32 count)
{
	struct sxrc_packet *p = &out->desc.packet;
	u32 offset = skip * e->attr.mtu;

	sxrc_engine_describe(e, out, e->info->prefix | type_of(wr)->opcode, wr->psn);
	describe_headers(e, wr, p);

	if (wr->kind == SXRC_KIND_RD_ATOMIC) {
		p->psn = (p->psn + skip) & SXRC_24_BITS;
		p->va += offset;
		p->dma_length = skip + count == wr->psns ? p->dma_length - offset : count * p->mtu;
		return SXRC_OK;
	}

	p->count = wr->psns;
	p->length = wr->length;
	sxrc_packet_slice(p, skip, count);
	if (min(p->length, p->mtu) > e->link_mtu)
		return sxrc_explain(e, SXRC_REASON_MTU_EXCEEDED,
				    "cannot send a %s of %u bytes with path MTU %u: the port's MTU is %u",
				    sxrc_wr_name(wr), wr->length, p->mtu, e->link_mtu);

	if (wr->wqe.flags & SXRC_SEND_INLINE) {
		out->spans[0] = sxrc_span_of(wr->body + offset, p->length);
		return SXRC_OK;
	}
	return sxrc_gather(e, sxrc_wr_sges(wr), offset, p->length, out->spans);
}

/* Carry out a local request. */
enum sxrc_reason sxrc_wr_execute(struct sxrc_engine *e, const struct sxrc_wr *wr)
{
	const struct sxrc_send_wqe *wqe = &wr->wqe;
	const char *refusal;

	if (wqe->opcode == SXRC_WR_LOCAL_INV) {
		refusal = sxrc_env_invalidate(e, e->pd, wqe->invalidate_rkey, false);
		if (refusal)
			return sxrc_explain(e, SXRC_REASON_INVALIDATE_FAILED,
					    "cannot invalidate key 0x%x because %s",
					    wqe->invalidate_rkey, refusal);
		return SXRC_OK;
	}

	refusal = sxrc_env_bind(e, wqe);
	if (refusal)
		return sxrc_explain(e, SXRC_REASON_BIND_FAILED,
				    "cannot bind key 0x%x to %llu bytes at 0x%llx because %s",
				    wqe->rkey, wqe->bind.length, wqe->addr, refusal);
	return SXRC_OK;
}

void sxrc_wr_complete(struct sxrc_engine *e, const struct sxrc_wr *wr,
			enum sxrc_reason reason)
{
	struct sxrc_cqe cqe = {
		.wr_id = wr->wqe.wr_id,
		.byte_len = reason ? 0 : wr->length,
		.qp_num = e->qpn,
		.reason = reason,
		.status = sxrc_reasons[reason].status,
		.opcode = type_of(wr)->wc_opcode,
	};
	bool signaled = reason || e->signal_all || e->info->unordered ||
			wr->wqe.flags & SXRC_SEND_SIGNALED;

	if (reason)
		sxrc_env_count(e, SXRC_COUNT_REQ_ERROR, 1);
	if (reason == SXRC_REASON_FLUSHED) {
		sxrc_env_count(e, SXRC_COUNT_REQ_FLUSH, 1);
		sxrc_explain(e, reason, "flushed a %s: the QP had failed or was moved to ERR",
			     sxrc_wr_name(wr));
	}
	if (!sxrc_env_complete_send(e, signaled ? &cqe : NULL))
		sxrc_engine_fail(e, sxrc_explain(e, SXRC_REASON_CQ_OVERRUN,
						 "lost a request's completion: its CQ has overrun"));
}

/* The request to transmit, newly taken if need be; NULL if there is none. */
struct sxrc_wr *sxrc_sq_current(struct sxrc_engine *e)
{
	struct sxrc_send_queue *sq = &e->sq;
	struct sxrc_wr *wr;

	if (sq->next != sq->tail)
		return sxrc_sq_at(sq, sq->next);
	if (sq->tail - sq->head == sq->size || e->state != IB_QPS_RTS)
		return NULL;

	wr = sxrc_sq_at(sq, sq->tail);
	if (!sxrc_wr_take(e, wr))
		return NULL;
	wr->psn = sq->psn;
	sq->psn += wr->psns;
	sq->tail++;
	return wr;
}

/* Why no further request could be taken. */
enum sxrc_progress sxrc_sq_wait(const struct sxrc_engine *e)
{
	if (e->state != IB_QPS_RTS || !e->sq.slots)
		return SXRC_WAIT_VERB;
	return e->sq.tail - e->sq.head == e->sq.size ? SXRC_WAIT_WINDOW : SXRC_WAIT_POST;
}

/* Complete the oldest request. */
void sxrc_sq_retire(struct sxrc_engine *e, enum sxrc_reason reason)
{
	struct sxrc_send_queue *sq = &e->sq;

	if (sq->next == sq->head)
		sq->next++;
	sxrc_wr_complete(e, sxrc_sq_at(sq, sq->head++), reason);
}

/* Flush one request, begun or only posted. Returns whether there was one. */
bool sxrc_sq_flush(struct sxrc_engine *e)
{
	struct sxrc_send_queue *sq = &e->sq;
	const struct sxrc_wr *wr;

	if (sq->head == sq->tail) {
		if (!sq->slots || !copy_next(e, sxrc_sq_at(sq, sq->tail)))
			return false;
		sq->tail++;
	}
	wr = sxrc_sq_at(sq, sq->head);
	sxrc_sq_retire(e, wr->refused ? wr->failure : SXRC_REASON_FLUSHED);
	return true;
}
