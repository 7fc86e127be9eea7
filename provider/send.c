// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Classic posting to a send queue: ibv_post_send() and ibv_bind_mw(). */
#include "wqe.h"

#define DATAGRAM_OPS	(SXRC_OP(SEND) | SXRC_OP(SEND_IMM))
#define UNRELIABLE_OPS	(DATAGRAM_OPS | SXRC_OP(WRITE) | SXRC_OP(WRITE_IMM) | SXRC_LOCAL_OPS)
#define RELIABLE_OPS	(UNRELIABLE_OPS | SXRC_OP(SEND_INV) | SXRC_OP(READ) | \
			 SXRC_OP(COMPARE_SWAP) | SXRC_OP(FETCH_ADD))

uint32_t sxrc_send_opcodes(struct ibv_context *context, enum ibv_qp_type type)
{
	uint64_t features = to_context(context)->caps.features;

	switch (type) {
	case IBV_QPT_RC:
	case IBV_QPT_XRC_SEND:
		return RELIABLE_OPS |
		       (features & SXRC_FEATURE_ATOMIC_WRITE ? SXRC_OP(ATOMIC_WRITE) : 0) |
		       (features & SXRC_FEATURE_FLUSH ? SXRC_OP(FLUSH) : 0);
	case IBV_QPT_UC:
		return UNRELIABLE_OPS;
	case IBV_QPT_UD:
	case IBV_QPT_DRIVER:
		return DATAGRAM_OPS;
	default:
		return 0;
	}
}

int sxrc_wqe_set_bind(const struct sxrc_qp *qp, struct sxrc_send_wqe *wqe,
		      const struct ibv_mw *mw, enum ibv_mw_type type, uint32_t rkey,
		      const struct ibv_mw_bind_info *info)
{
	if (!mw || mw->type != type || (!info->mr && info->length))
		return sxrc_refuse_post(EINVAL, "this bind needs a window of type %d, and an MR", type);
	if (type == IBV_MW_TYPE_1 && info->mw_access_flags & IBV_ACCESS_ZERO_BASED)
		return sxrc_refuse_post(EINVAL, "a window of type 1 cannot be zero-based");
	/* A type 2 window belongs to one QP, and an XRC initiator receives nothing. */
	if (type == IBV_MW_TYPE_2 && qp->ibv.qp_type == IBV_QPT_XRC_SEND)
		return sxrc_refuse_post(EINVAL, "an XRC QP cannot bind a window of type 2");

	sxrc_wqe_set_remote(wqe, rkey, info->addr);
	wqe->bind.length = info->length;
	wqe->bind.access = info->mw_access_flags & ~IBV_ACCESS_OPTIONAL_RANGE;
	wqe->bind.mr_lkey = info->mr ? info->mr->lkey : 0;
	wqe->bind.mw_rkey = mw->rkey;
	return 0;
}

static int set_data(const struct sxrc_qp *qp, struct sxrc_send_wqe *wqe,
		    const struct ibv_send_wr *wr)
{
	int i, err = 0;

	if (!(wr->send_flags & IBV_SEND_INLINE) || !sxrc_opcode_in(wr->opcode, SXRC_INLINE_OPS))
		return sxrc_wqe_set_sges(qp, wqe, wr->sg_list, wr->num_sge);

	/* Inline data needs no scatter entry, so one piece is always allowed. */
	if (wr->num_sge != 1 && (size_t)wr->num_sge > qp->sq.max_sge)
		return sxrc_refuse_post(EINVAL, "the inline data has %d pieces, and the queue takes %u",
					wr->num_sge, qp->sq.max_sge);
	for (i = 0; i < wr->num_sge && !err; i++)
		err = sxrc_wqe_add_inline(qp, wqe, (void *)(uintptr_t)wr->sg_list[i].addr,
					  wr->sg_list[i].length);
	return err;
}

static int set_operation(const struct sxrc_qp *qp, struct sxrc_send_wqe *wqe,
			 const struct ibv_send_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_SEND:
		break;
	case IBV_WR_SEND_WITH_IMM:
		wqe->immediate = wr->imm_data;
		break;
	case IBV_WR_SEND_WITH_INV:
		wqe->invalidate_rkey = wr->invalidate_rkey;
		break;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		wqe->immediate = wr->imm_data;
		sxrc_wqe_set_remote(wqe, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_READ:
		sxrc_wqe_set_remote(wqe, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		sxrc_wqe_set_remote(wqe, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr);
		wqe->atomic.operand = wr->wr.atomic.swap;
		wqe->atomic.compare = wr->wr.atomic.compare_add;
		break;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		sxrc_wqe_set_remote(wqe, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr);
		wqe->atomic.operand = wr->wr.atomic.compare_add;
		break;
	case IBV_WR_LOCAL_INV:
		wqe->invalidate_rkey = wr->invalidate_rkey;
		return 0;
	case IBV_WR_BIND_MW:
		return sxrc_wqe_set_bind(qp, wqe, wr->bind_mw.mw, IBV_MW_TYPE_2,
					 wr->bind_mw.rkey, &wr->bind_mw.bind_info);
	default:
		return sxrc_refuse_post(EINVAL, "atomic write and flush need the ibv_wr_*() calls");
	}
	return set_data(qp, wqe, wr);
}

static int write_request(struct sxrc_qp *qp, uint32_t index, const struct ibv_send_wr *wr)
{
	struct sxrc_send_wqe *wqe = sxrc_ring_slot(&qp->sq.ring, index);
	int err = sxrc_wqe_begin(qp, index, wr->wr_id, wr->opcode, wr->send_flags) ?:
		  set_operation(qp, wqe, wr);

	if (err)
		return err;

	if (sxrc_qp_is_datagram(qp))
		return sxrc_wqe_set_datagram(qp, wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
					     wr->wr.ud.remote_qkey);
	if (qp->ibv.qp_type == IBV_QPT_XRC_SEND && !sxrc_opcode_in(wr->opcode, SXRC_LOCAL_OPS))
		wqe->srqn = wr->qp_type.xrc.remote_srqn;
	return 0;
}

int sxrc_post_send(struct ibv_qp *ibv, struct ibv_send_wr *first, struct ibv_send_wr **bad_wr)
{
	struct sxrc_qp *qp = to_qp(ibv);
	int err = sxrc_sq_check(qp);
	struct ibv_send_wr *wr;
	uint32_t index;
	int lost;

	if (err) {
		*bad_wr = first;
		return sxrc_error(err);
	}

	sxrc_queue_lock(&qp->sq);
	index = sxrc_ring_producer(&qp->sq.ring);
	for (wr = first; wr; wr = wr->next, index++) {
		err = write_request(qp, index, wr);
		if (err)
			break;
	}
	lost = sxrc_submit_and_unlock(qp, &qp->sq, index);

	if (lost || err)
		*bad_wr = lost ? first : wr;
	return sxrc_error(lost ?: err);
}

int sxrc_bind_mw(struct ibv_qp *ibv, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	uint32_t index, rkey = ibv_inc_rkey(mw->rkey);
	struct sxrc_qp *qp = to_qp(ibv);
	int err = sxrc_sq_check(qp);

	if (err)
		return sxrc_error(err);

	sxrc_queue_lock(&qp->sq);
	index = sxrc_ring_producer(&qp->sq.ring);
	err = sxrc_wqe_begin(qp, index, bind->wr_id, SXRC_WR_BIND_MW, bind->send_flags) ?:
	      sxrc_wqe_set_bind(qp, sxrc_ring_slot(&qp->sq.ring, index), mw, IBV_MW_TYPE_1,
				rkey, &bind->bind_info);
	if (err) {
		sxrc_queue_unlock(&qp->sq);
		return sxrc_error(err);
	}

	mw->rkey = rkey;
	return sxrc_submit_and_unlock(qp, &qp->sq, index + 1);
}
