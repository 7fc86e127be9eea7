// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The doorbell of mapped QPs, and posting for kernel users, which does what the
 * provider does for programs. Kernel users post under their own locks, even with
 * interrupts off, so a worker runs the QP.
 */
#include <rdma/sxrc_xrc.h>

#include "runtime/owner.h"
#include "verbs/verbs.h"

#define WQE_FLAGS (IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED | IB_SEND_INLINE)

static_assert(sizeof(struct sxrc_sge) == sizeof(struct ib_sge));

/* The slot to fill next, or NULL if the ring is full. */
static void *free_slot(struct sxrc_ring *ring)
{
	u32 producer = ring->header->producer;

	if (producer - sxrc_ring_consumer(ring) >= ring->slots)
		return NULL;
	return sxrc_ring_slot(ring, producer);
}

static void ring_if_asked(struct sxrc_qp *qp, struct sxrc_ring *ring)
{
	/* Pairs with the barrier in sxrc_ring_posted_or_ask(). */
	smp_mb();
	if (READ_ONCE(ring->header->flags) & SXRC_RING_DOORBELL)
		sxrc_qp_defer(qp);
}

static int fill_operation(struct sxrc_send_wqe *wqe, const struct ib_send_wr *wr, bool datagram)
{
	if (datagram) {
		if ((wr->opcode != IB_WR_SEND && wr->opcode != IB_WR_SEND_WITH_IMM) || !ud_wr(wr)->ah)
			return -EINVAL;
		wqe->datagram.ah = sxrc_ah_number(ud_wr(wr)->ah);
		wqe->datagram.qpn = ud_wr(wr)->remote_qpn;
		wqe->datagram.qkey = ud_wr(wr)->remote_qkey;
		return 0;
	}

	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return 0;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->addr = rdma_wr(wr)->remote_addr;
		wqe->rkey = rdma_wr(wr)->rkey;
		return 0;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->addr = atomic_wr(wr)->remote_addr;
		wqe->rkey = atomic_wr(wr)->rkey;
		wqe->atomic.compare = atomic_wr(wr)->compare_add;
		wqe->atomic.operand = wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP ?
				      atomic_wr(wr)->swap : atomic_wr(wr)->compare_add;
		return 0;
	case IB_WR_REG_MR:
		wqe->addr = reg_wr(wr)->mr->iova;
		wqe->rkey = reg_wr(wr)->key;
		wqe->bind.length = reg_wr(wr)->mr->length;
		wqe->bind.access = reg_wr(wr)->access;
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static int fill_body(struct sxrc_send_wqe *wqe, const struct ib_send_wr *wr,
		     const struct ib_qp_cap *cap)
{
	u8 *body = (u8 *)(wqe + 1);

	if ((u32)wr->num_sge > cap->max_send_sge)
		return -EINVAL;

	if (!(wqe->flags & SXRC_SEND_INLINE)) {
		wqe->count = wr->num_sge;
		memcpy(body, wr->sg_list, wr->num_sge * sizeof(struct ib_sge));
		return 0;
	}

	for (const struct ib_sge *sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++) {
		if (sge->length > cap->max_inline_data - wqe->count)
			return -EINVAL;
		memcpy(body + wqe->count, (void *)(uintptr_t)sge->addr, sge->length);
		wqe->count += sge->length;
	}
	return 0;
}

static int post_one_send(struct sxrc_ib_qp *handle, const struct ib_send_wr *wr)
{
	struct sxrc_qp *qp = handle->qp;
	enum ib_qp_state state = READ_ONCE(qp->engine.state);
	bool local = wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV;
	struct sxrc_send_wqe *wqe = free_slot(qp->sq);
	int err = 0;

	lockdep_assert_held(&handle->post_lock);
	if (state < IB_QPS_RTS || wr->send_flags & ~(WQE_FLAGS | SXRC_SEND_XRC))
		return -EINVAL;
	if (!wqe)
		return -ENOMEM;

	*wqe = (struct sxrc_send_wqe) {
		.wr_id = wr->wr_id,
		.opcode = wr->opcode,
		.flags = wr->send_flags & WQE_FLAGS,
		.immediate = wr->ex.imm_data,
	};
	if (wr->send_flags & SXRC_SEND_XRC)
		wqe->srqn = container_of(wr, struct sxrc_xrc_wr, wr)->srqn;

	/* ib_drain_sq() posts a bare WRITE to any type of QP, only to have it flushed. */
	if (state != IB_QPS_ERR) {
		if (qp->engine.service == SXRC_XRC && !local && !(wr->send_flags & SXRC_SEND_XRC))
			return -EINVAL;
		err = fill_operation(wqe, wr, sxrc_engine_is_datagram(&qp->engine));
		if (!err && !local)
			err = fill_body(wqe, wr, &handle->cap);
	}
	if (!err)
		sxrc_ring_produce(qp->sq, qp->sq->header->producer + 1);
	return err;
}

static int sxrc_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr)
{
	struct sxrc_ib_qp *handle;
	unsigned long flags;
	int err = 0;

	/* This may be a shared target's handle, which is only a bare ib_qp. */
	*bad_wr = wr;
	if (ibqp->qp_type == IB_QPT_XRC_TGT)
		return -EINVAL;

	handle = to_sxrc_ib_qp(ibqp);
	if (!handle->qp->engine.in_kernel) {
		if (wr)
			return -EOPNOTSUPP;
		sxrc_qp_doorbell(handle->qp);
		return 0;
	}

	spin_lock_irqsave(&handle->post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		*bad_wr = wr;
		err = post_one_send(handle, wr);
	}
	spin_unlock_irqrestore(&handle->post_lock, flags);
	ring_if_asked(handle->qp, handle->qp->sq);
	return err;
}

static int post_receives(struct sxrc_ring *ring, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	for (; wr; wr = wr->next) {
		struct sxrc_recv_wqe *wqe = free_slot(ring);

		*bad_wr = wr;
		if ((u32)wr->num_sge > sxrc_rq_max_sge(ring))
			return -EINVAL;
		if (!wqe)
			return -ENOMEM;

		wqe->wr_id = wr->wr_id;
		wqe->count = wr->num_sge;
		memcpy(wqe + 1, wr->sg_list, wr->num_sge * sizeof(struct ib_sge));
		sxrc_ring_produce(ring, ring->header->producer + 1);
	}
	return 0;
}

static int sxrc_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	struct sxrc_ib_qp *handle;
	unsigned long flags;
	int err;

	*bad_wr = wr;
	if (ibqp->qp_type == IB_QPT_XRC_TGT)
		return -EINVAL;

	handle = to_sxrc_ib_qp(ibqp);
	if (!handle->qp->rq || READ_ONCE(handle->qp->engine.state) == IB_QPS_RESET)
		return -EINVAL;

	spin_lock_irqsave(&handle->post_lock, flags);
	err = post_receives(handle->qp->rq, wr, bad_wr);
	spin_unlock_irqrestore(&handle->post_lock, flags);
	ring_if_asked(handle->qp, handle->qp->rq);
	return err;
}

static int sxrc_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			      const struct ib_recv_wr **bad_wr)
{
	struct sxrc_srq *srq = to_sxrc_srq(ibsrq);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&srq->lock, flags);
	err = post_receives(srq->ring, wr, bad_wr);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

struct drain {
	struct ib_cqe cqe;
	struct completion done;
};

static void drained(struct ib_cq *cq, struct ib_wc *wc)
{
	complete(&container_of(wc->wr_cqe, struct drain, cqe)->done);
}

/* The core's own version assumes a receive queue, which XRC QPs do not have. */
static void sxrc_drain_rq(struct ib_qp *ibqp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct drain drain = { .cqe.done = drained };
	struct ib_recv_wr wr = { .wr_cqe = &drain.cqe };

	if (ib_modify_qp(ibqp, &attr, IB_QP_STATE) || !to_sxrc_ib_qp(ibqp->real_qp)->qp->rq)
		return;

	init_completion(&drain.done);
	if (WARN_ON_ONCE(ib_post_recv(ibqp, &wr, NULL)))
		return;
	while (!wait_for_completion_timeout(&drain.done, HZ / 10)) {
		if (ibqp->recv_cq->poll_ctx == IB_POLL_DIRECT)
			ib_process_cq_direct(ibqp->recv_cq, -1);
	}
}

const struct ib_device_ops sxrc_post_ops = {
	.drain_rq = sxrc_drain_rq,
	.post_recv = sxrc_post_recv,
	.post_send = sxrc_post_send,
	.post_srq_recv = sxrc_post_srq_recv,
};
