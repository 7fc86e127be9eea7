// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Shared receive queues. Those of XRC also have a number, by which packets name them. */
#include "runtime/trace.h"
#include "verbs/verbs.h"

/* Numbers are handed out in turn, so a stale one is long in coming round again. */
static int publish(struct sxrc_device *dev, struct sxrc_srq *srq)
{
	int err = xa_alloc_cyclic(&dev->srqs, &srq->ibsrq.ext.xrc.srq_num, srq,
				  XA_LIMIT(1, SXRC_24_BITS), &dev->next_srq, GFP_KERNEL_ACCOUNT);

	return min(err, 0);
}

static int create_srq(struct sxrc_call *call, struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		      struct ib_udata *udata)
{
	struct sxrc_srq *srq = to_sxrc_srq(ibsrq);
	bool xrc = init->srq_type == IB_SRQT_XRC;
	struct sxrc_device *dev = call->dev;
	struct sxrc_queue_resp resp = {};
	int err;

	if (!xrc && init->srq_type != IB_SRQT_BASIC)
		return sxrc_refuse(call, -EOPNOTSUPP, "srq_type %d is neither basic nor XRC",
				   init->srq_type);
	if (xrc && !init->ext.xrc.xrcd)
		return sxrc_refuse(call, -EINVAL, "an XRC SRQ needs a domain");
	err = sxrc_limit(call, "max_wr", init->attr.max_wr, 1, SXRC_MAX_SRQ_WR) ?:
	      sxrc_limit(call, "max_sge", init->attr.max_sge, 0, SXRC_MAX_SGE) ?:
	      sxrc_device_charge(call, SXRC_RES_SRQ);
	if (err)
		return err;

	sxrc_process_set_current(&srq->creator);
	mutex_init(&srq->resize_lock);
	spin_lock_init(&srq->lock);
	INIT_LIST_HEAD(&srq->returned);
	srq->max_sge = max(init->attr.max_sge, 1U);
	srq->ring = sxrc_ring_create(init->attr.max_wr, sxrc_rq_stride(srq->max_sge), udata,
				     &resp.ring);
	err = srq->ring ? sxrc_respond(udata, &resp, sizeof(resp)) : -ENOMEM;
	if (!err && xrc)
		err = publish(dev, srq);
	if (err) {
		sxrc_ring_destroy(srq->ring);
		sxrc_device_uncharge(dev, SXRC_RES_SRQ);
		return err;
	}
	init->attr.max_wr = srq->ring->slots;
	init->attr.max_sge = srq->max_sge;
	return 0;
}

static int sxrc_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			   struct ib_udata *udata)
{
	return SXRC_CALL(ibsrq->device, create_srq, 0, create_srq, ibsrq, init, udata);
}

/*
 * No target holds a reference to an XRC SRQ, so one may be in mid-message. Wait
 * for the packet in hand; its next will find the number unknown.
 */
static int sxrc_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct sxrc_device *dev = to_sxrc_device(ibsrq->device);
	struct sxrc_srq *srq = to_sxrc_srq(ibsrq);

	if (ibsrq->srq_type == IB_SRQT_XRC) {
		sxrc_note_gone(dev, SXRC_GONE_SRQ, ibsrq->ext.xrc.srq_num,
			       to_sxrc_pd(ibsrq->pd)->user, false);
		xa_erase(&dev->srqs, ibsrq->ext.xrc.srq_num);
		sxrc_readers_wait();
		trace_sxrc_destroy(dev, 0, ibsrq->ext.xrc.srq_num);
	}
	sxrc_ring_destroy(srq->ring);
	sxrc_ring_destroy(srq->offered);
	sxrc_srq_free_returned(srq);
	sxrc_device_uncharge(dev, SXRC_RES_SRQ);
	return 0;
}

/* If a new @ring is put in place, the old one is returned in it. */
static int modify_locked(struct sxrc_call *call, struct sxrc_srq *srq,
			 const struct ib_srq_attr *attr, int mask, struct sxrc_ring **ring)
{
	u32 limit = mask & IB_SRQ_LIMIT ? attr->srq_limit : srq->limit;
	int err;

	lockdep_assert_held(&srq->lock);
	if (srq->ring->flags & SXRC_RING_DEAD)
		return sxrc_refuse(call, -EIO, "the SRQ has failed, because its ring was overwritten");
	err = sxrc_limit(call, "srq_limit", limit, 0, (*ring ?: srq->ring)->slots);
	if (err)
		return err;

	if (*ring) {
		err = sxrc_ring_move(*ring, srq->ring, false, attr->max_wr, &srq->lock);
		if (err)
			return sxrc_resize_explain(call, err, attr->max_wr);
		swap(*ring, srq->ring);
	}
	/* An old limit may have fired while the lock was dropped. */
	if (mask & IB_SRQ_LIMIT)
		srq->limit = limit;
	return 0;
}

static int modify(struct sxrc_call *call, struct sxrc_srq *srq, const struct ib_srq_attr *attr,
		  int mask, struct ib_udata *udata)
{
	struct sxrc_ring *ring = NULL;
	int err;

	lockdep_assert_held(&srq->resize_lock);
	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return sxrc_refuse(call, -EOPNOTSUPP, "srq_attr_mask %#x has an unknown bit", mask);

	err = mask & IB_SRQ_MAX_WR ? sxrc_limit(call, "max_wr", attr->max_wr, 1, SXRC_MAX_SRQ_WR) :
				     sxrc_call_begin(call);
	if (err)
		return err;
	if (mask & IB_SRQ_MAX_WR) {
		ring = sxrc_resize_step(call, &srq->offered, attr->max_wr,
					sxrc_rq_stride(srq->max_sge), udata);
		if (IS_ERR_OR_NULL(ring))
			return PTR_ERR_OR_ZERO(ring);
	}

	spin_lock_irq(&srq->lock);
	err = modify_locked(call, srq, attr, mask, &ring);
	spin_unlock_irq(&srq->lock);
	sxrc_ring_destroy(ring);
	return err;
}

static int sxrc_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			   enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct sxrc_call call = { to_sxrc_device(ibsrq->device), "modify_srq" };
	struct sxrc_srq *srq = to_sxrc_srq(ibsrq);
	int err;

	mutex_lock(&srq->resize_lock);
	err = modify(&call, srq, attr, mask, udata);
	mutex_unlock(&srq->resize_lock);
	return sxrc_call_end(&call, err);
}

static int sxrc_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct sxrc_srq *srq = to_sxrc_srq(ibsrq);
	unsigned long flags;

	spin_lock_irqsave(&srq->lock, flags);
	attr->max_wr = srq->ring->slots;
	attr->max_sge = srq->max_sge;
	attr->srq_limit = srq->limit;
	spin_unlock_irqrestore(&srq->lock, flags);
	return 0;
}

const struct ib_device_ops sxrc_srq_ops = {
	.create_srq = sxrc_create_srq,
	.destroy_srq = sxrc_destroy_srq,
	.modify_srq = sxrc_modify_srq,
	.query_srq = sxrc_query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, sxrc_srq, ibsrq),
};
