// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Extended posting: the ibv_wr_*() calls. They return nothing, so a batch keeps
 * its first error for ibv_wr_complete(), which then posts none of it.
 */
#include "wqe.h"

uint64_t sxrc_send_ops_flags(struct ibv_context *context, enum ibv_qp_type type)
{
	uint32_t opcodes = sxrc_send_opcodes(context, type);
	uint64_t flags = 0;

	if (!sxrc_library_has_flush())
		opcodes &= ~SXRC_OP(FLUSH);
	for (unsigned int opcode = 0; opcode <= SXRC_WR_ATOMIC_WRITE; opcode++)
		if (sxrc_opcode_in(opcode, opcodes))
			flags |= sxrc_send_ops_flag(opcode);
	/* ibv_wr_bind_mw() binds only type 2 windows. */
	if (type == IBV_QPT_XRC_SEND)
		flags &= ~(uint64_t)IBV_QP_EX_WITH_BIND_MW;
	return flags;
}

static struct sxrc_qp *ex_to_qp(struct ibv_qp_ex *ex)
{
	return to_qp(&ex->qp_base);
}

static void note_error(struct sxrc_batch *batch, int err)
{
	if (!batch->error)
		batch->error = err;
}

/* For a mistake that only these calls allow. What follows an error may be its consequence. */
static void note_mistake(struct sxrc_batch *batch, const char *what)
{
	if (!batch->error)
		batch->error = sxrc_refuse_post(EINVAL, "%s", what);
}

static void wr_start(struct ibv_qp_ex *ex)
{
	struct sxrc_qp *qp = ex_to_qp(ex);
	struct sxrc_batch *batch = &qp->batch;

	sxrc_queue_lock(&qp->sq);
	batch->error = sxrc_sq_check(qp);
	batch->next = batch->error ? 0 : sxrc_ring_producer(&qp->sq.ring);
	batch->unaddressed = false;
	batch->wqe = &batch->discard;
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	sxrc_queue_unlock(&ex_to_qp(ex)->sq);
}

static int finish_request(struct sxrc_batch *batch)
{
	if (batch->unaddressed)
		note_mistake(batch, "a request lacks ibv_wr_set_ud_addr() or ibv_wr_set_xrc_srqn()");
	return batch->error;
}

static int wr_complete(struct ibv_qp_ex *ex)
{
	struct sxrc_qp *qp = ex_to_qp(ex);
	int err = finish_request(&qp->batch);

	if (err) {
		wr_abort(ex);
		return sxrc_error(err);
	}
	return sxrc_submit_and_unlock(qp, &qp->sq, qp->batch.next);
}

/* Returns the request to fill in, which after an error is one that nobody reads. */
static struct sxrc_send_wqe *begin(struct ibv_qp_ex *ex, enum sxrc_wr_opcode opcode)
{
	struct sxrc_qp *qp = ex_to_qp(ex);
	struct sxrc_batch *batch = &qp->batch;

	batch->error = finish_request(batch) ?:
		       sxrc_wqe_begin(qp, batch->next, ex->wr_id, opcode, ex->wr_flags);
	batch->wqe = batch->error ? &batch->discard : sxrc_ring_slot(&qp->sq.ring, batch->next++);
	batch->unaddressed = (sxrc_qp_is_datagram(qp) || qp->ibv.qp_type == IBV_QPT_XRC_SEND) &&
			     !sxrc_opcode_in(opcode, SXRC_LOCAL_OPS);
	return batch->wqe;
}

static struct sxrc_send_wqe *begin_remote(struct ibv_qp_ex *ex, enum sxrc_wr_opcode opcode,
					  uint32_t rkey, uint64_t addr)
{
	struct sxrc_send_wqe *wqe = begin(ex, opcode);

	sxrc_wqe_set_remote(wqe, rkey, addr);
	return wqe;
}

static void wr_send(struct ibv_qp_ex *ex)
{
	begin(ex, SXRC_WR_SEND);
}

static void wr_send_imm(struct ibv_qp_ex *ex, __be32 immediate)
{
	begin(ex, SXRC_WR_SEND_IMM)->immediate = immediate;
}

static void wr_send_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	begin(ex, SXRC_WR_SEND_INV)->invalidate_rkey = rkey;
}

static void wr_local_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	begin(ex, SXRC_WR_LOCAL_INV)->invalidate_rkey = rkey;
}

static void wr_rdma_read(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	begin_remote(ex, SXRC_WR_READ, rkey, addr);
}

static void wr_rdma_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	begin_remote(ex, SXRC_WR_WRITE, rkey, addr);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr,
			      __be32 immediate)
{
	begin_remote(ex, SXRC_WR_WRITE_IMM, rkey, addr)->immediate = immediate;
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr,
			      uint64_t compare, uint64_t swap)
{
	struct sxrc_send_wqe *wqe = begin_remote(ex, SXRC_WR_COMPARE_SWAP, rkey, addr);

	wqe->atomic.operand = swap;
	wqe->atomic.compare = compare;
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr,
				uint64_t add)
{
	begin_remote(ex, SXRC_WR_FETCH_ADD, rkey, addr)->atomic.operand = add;
}

static void wr_atomic_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr,
			    const void *value)
{
	struct sxrc_send_wqe *wqe = begin_remote(ex, SXRC_WR_ATOMIC_WRITE, rkey, addr);

	memcpy(&wqe->atomic.operand, value, sizeof(wqe->atomic.operand));
}

static void wr_flush(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, size_t length,
		     uint8_t placement, uint8_t level)
{
	struct sxrc_send_wqe *wqe = begin_remote(ex, SXRC_WR_FLUSH, rkey, addr);

	wqe->flush.length = length;
	wqe->flush.placement = placement;
	wqe->flush.level = level;
	if (wqe->flush.length != length)
		note_mistake(&ex_to_qp(ex)->batch, "the length of a flush has more than 32 bits");
}

static void wr_bind_mw(struct ibv_qp_ex *ex, struct ibv_mw *mw, uint32_t rkey,
		       const struct ibv_mw_bind_info *info)
{
	struct sxrc_send_wqe *wqe = begin(ex, SXRC_WR_BIND_MW);
	struct sxrc_qp *qp = ex_to_qp(ex);

	note_error(&qp->batch, sxrc_wqe_set_bind(qp, wqe, mw, IBV_MW_TYPE_2, rkey, info));
}

static void wr_send_tso(struct ibv_qp_ex *ex, void *header, uint16_t length, uint16_t mss)
{
	(void)header;
	(void)length;
	(void)mss;
	note_mistake(&ex_to_qp(ex)->batch, "there is no TSO");
}

/* Whether a setter can go on: there is a request, and the setter @applies to it. */
static bool can_set(struct sxrc_batch *batch, bool applies)
{
	if (!applies || batch->wqe == &batch->discard)
		note_mistake(batch, "an ibv_wr_set_*() call follows no request that it applies to");
	return !batch->error;
}

static void wr_set_ud_addr(struct ibv_qp_ex *ex, struct ibv_ah *ah, uint32_t qpn,
			   uint32_t qkey)
{
	struct sxrc_qp *qp = ex_to_qp(ex);
	struct sxrc_batch *batch = &qp->batch;

	if (can_set(batch, sxrc_qp_is_datagram(qp)))
		batch->error = sxrc_wqe_set_datagram(qp, batch->wqe, ah, qpn, qkey);
	batch->unaddressed = false;
}

static void wr_set_xrc_srqn(struct ibv_qp_ex *ex, uint32_t srqn)
{
	struct sxrc_batch *batch = &ex_to_qp(ex)->batch;

	if (can_set(batch, ex->qp_base.qp_type == IBV_QPT_XRC_SEND))
		batch->wqe->srqn = srqn;
	batch->unaddressed = false;
}

static void wr_set_sge_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *list)
{
	const uint32_t dataless = SXRC_LOCAL_OPS | SXRC_OP(ATOMIC_WRITE) | SXRC_OP(FLUSH);
	struct sxrc_qp *qp = ex_to_qp(ex);
	struct sxrc_batch *batch = &qp->batch;

	/* Like a classic request, one without data ignores its scatter list. */
	if (can_set(batch, true) && !sxrc_opcode_in(batch->wqe->opcode, dataless))
		batch->error = sxrc_wqe_set_sges(qp, batch->wqe, list, count);
}

static void wr_set_sge(struct ibv_qp_ex *ex, uint32_t lkey, uint64_t addr, uint32_t length)
{
	struct ibv_sge sge = { .addr = addr, .length = length, .lkey = lkey };

	wr_set_sge_list(ex, 1, &sge);
}

static void wr_set_inline_data_list(struct ibv_qp_ex *ex, size_t count,
				    const struct ibv_data_buf *list)
{
	struct sxrc_qp *qp = ex_to_qp(ex);
	struct sxrc_batch *batch = &qp->batch;
	size_t i;

	if (!can_set(batch, sxrc_opcode_in(batch->wqe->opcode, SXRC_INLINE_OPS)))
		return;

	batch->wqe->count = 0;
	for (i = 0; i < count && !batch->error; i++)
		batch->error = sxrc_wqe_add_inline(qp, batch->wqe, list[i].addr, list[i].length);
}

static void wr_set_inline_data(struct ibv_qp_ex *ex, void *addr, size_t length)
{
	struct ibv_data_buf buffer = { .addr = addr, .length = length };

	wr_set_inline_data_list(ex, 1, &buffer);
}

void sxrc_qp_init_ex(struct sxrc_qp *qp)
{
	struct ibv_qp_ex *ex = &qp->library.ex;

	ex->wr_start = wr_start;
	ex->wr_complete = wr_complete;
	ex->wr_abort = wr_abort;
	ex->wr_send = wr_send;
	ex->wr_send_imm = wr_send_imm;
	ex->wr_send_inv = wr_send_inv;
	ex->wr_send_tso = wr_send_tso;
	ex->wr_local_inv = wr_local_inv;
	ex->wr_bind_mw = wr_bind_mw;
	ex->wr_rdma_read = wr_rdma_read;
	ex->wr_rdma_write = wr_rdma_write;
	ex->wr_rdma_write_imm = wr_rdma_write_imm;
	ex->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	ex->wr_atomic_fetch_add = wr_atomic_fetch_add;
	ex->wr_atomic_write = wr_atomic_write;
	ex->wr_set_ud_addr = wr_set_ud_addr;
	ex->wr_set_xrc_srqn = wr_set_xrc_srqn;
	ex->wr_set_sge = wr_set_sge;
	ex->wr_set_sge_list = wr_set_sge_list;
	ex->wr_set_inline_data = wr_set_inline_data;
	ex->wr_set_inline_data_list = wr_set_inline_data_list;
	sxrc_library_extend_qp(&qp->library, wr_flush);
}
