// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues, and polling them for kernel users. */
#include "verbs/verbs.h"

static int sxrc_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	/* Its QPs and SRQs are gone, and with them all who could add to it. */
	sxrc_ring_destroy(to_sxrc_cq(ibcq)->ring);
	sxrc_ring_destroy(to_sxrc_cq(ibcq)->offered);
	sxrc_device_uncharge(to_sxrc_device(ibcq->device), SXRC_RES_CQ);
	return 0;
}

static int create_cq(struct sxrc_call *call, struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct ib_udata *udata)
{
	struct sxrc_cq *cq = to_sxrc_cq(ibcq);
	struct sxrc_queue_resp resp = {};
	int err;

	if (attr->flags & ~IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)
		return sxrc_refuse(call, -EOPNOTSUPP, "flags is %#x, and only timestamps are supported",
				   attr->flags);
	err = sxrc_limit(call, "cqe", attr->cqe, 1, SXRC_MAX_CQE) ?:
	      sxrc_device_charge(call, SXRC_RES_CQ);
	if (err)
		return err;

	mutex_init(&cq->resize_lock);
	spin_lock_init(&cq->lock);
	spin_lock_init(&cq->notify_lock);
	cq->timestamps = attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	cq->ring = sxrc_ring_create(attr->cqe, sizeof(struct sxrc_cqe), udata, &resp.ring);
	err = cq->ring ? sxrc_respond(udata, &resp, sizeof(resp)) : -ENOMEM;
	if (err) {
		sxrc_destroy_cq(ibcq, udata);
		return err;
	}
	ibcq->cqe = cq->ring->slots;
	return 0;
}

static int sxrc_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  struct sxrc_cq_attrs *attrs)
{
	return SXRC_CALL(ibcq->device, create_cq, 0, create_cq, ibcq, attr, sxrc_cq_udata(attrs));
}

/* Takes over @ring. */
static int move_to(struct sxrc_cq *cq, struct sxrc_ring *ring, u32 entries)
{
	int err;

	lockdep_assert_held(&cq->resize_lock);
	spin_lock_irq(&cq->lock);
	err = sxrc_ring_move(ring, cq->ring, true, entries, &cq->lock);
	if (!err) {
		cq->ibcq.cqe = ring->slots;
		swap(ring, cq->ring);
	}
	spin_unlock_irq(&cq->lock);
	sxrc_ring_destroy(ring);
	return err;
}

static int resize_cq(struct sxrc_call *call, struct sxrc_cq *cq, u32 cqe, struct ib_udata *udata)
{
	int err = sxrc_limit(call, "cqe", cqe, 1, SXRC_MAX_CQE);
	struct sxrc_ring *ring;

	if (err)
		return err;

	mutex_lock(&cq->resize_lock);
	ring = sxrc_resize_step(call, &cq->offered, cqe, sizeof(struct sxrc_cqe), udata);
	if (IS_ERR_OR_NULL(ring))
		err = PTR_ERR_OR_ZERO(ring);
	else
		err = sxrc_resize_explain(call, move_to(cq, ring, cqe), cqe);
	mutex_unlock(&cq->resize_lock);
	return err;
}

static int sxrc_resize_cq(struct ib_cq *ibcq, sxrc_cq_size cqe, struct ib_udata *udata)
{
	struct sxrc_call call = { to_sxrc_device(ibcq->device), "resize_cq" };

	return sxrc_call_end(&call, resize_cq(&call, to_sxrc_cq(ibcq), cqe, udata));
}

static void convert(struct sxrc_device *dev, const struct sxrc_cqe *cqe, struct ib_wc *wc)
{
	struct sxrc_qp *qp = xa_load(&dev->qps, cqe->qp_num);

	*wc = (struct ib_wc) {
		.wr_id = cqe->wr_id,
		.status = cqe->status,
		.opcode = cqe->opcode,
		.vendor_err = cqe->reason,
		.byte_len = cqe->byte_len,
		/* Only an XRC target can have gone and left completions behind. */
		.qp = qp ? qp->ibqp : NULL,
		.ex.imm_data = cqe->immediate,
		.src_qp = cqe->src_qp,
		.wc_flags = cqe->flags,
		.port_num = SXRC_PORT_NUM,
	};
	if (!(cqe->flags & IB_WC_GRH))
		return;

	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = cqe->network == SXRC_NETWORK_IPV4 ? RDMA_NETWORK_IPV4 :
								  RDMA_NETWORK_IPV6;
	if (cqe->vlan_id != 0xffff) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = cqe->vlan_id;
	}
}

static int sxrc_poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc)
{
	struct sxrc_cq *cq = to_sxrc_cq(ibcq);
	unsigned long flags;
	int polled = 0;
	u32 next;

	rcu_read_lock();
	spin_lock_irqsave(&cq->lock, flags);
	for (next = sxrc_ring_consumer(cq->ring); next != cq->ring->index && polled < wanted; next++)
		convert(to_sxrc_device(ibcq->device), sxrc_ring_slot(cq->ring, next), &wc[polled++]);
	sxrc_ring_consume(cq->ring, next);
	spin_unlock_irqrestore(&cq->lock, flags);
	rcu_read_unlock();
	return polled;
}

static int sxrc_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	bool solicited = (notify & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct sxrc_cq *cq = to_sxrc_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->ring->header->armed |= solicited ? SXRC_ARM_SOLICITED : SXRC_ARM_NEXT;
	missed = sxrc_ring_consumer(cq->ring) != cq->ring->index;
	spin_unlock_irqrestore(&cq->lock, flags);
	return notify & IB_CQ_REPORT_MISSED_EVENTS && missed;
}

/* Remove a QP's completions from a kernel CQ. The provider does so for its own. */
void sxrc_cq_purge(struct sxrc_cq *cq, u32 qpn)
{
	u32 oldest, kept;

	if (!cq || cq->ibcq.uobject)
		return;

	mutex_lock(&cq->resize_lock);
	spin_lock_irq(&cq->lock);
	oldest = sxrc_ring_consumer(cq->ring);
	kept = cq->ring->index;
	for (u32 i = kept; i-- != oldest;) {
		const struct sxrc_cqe *cqe = sxrc_ring_slot(cq->ring, i);

		if (cqe->qp_num != qpn && --kept != i)
			memcpy(sxrc_ring_slot(cq->ring, kept), cqe, sizeof(*cqe));
	}
	sxrc_ring_consume(cq->ring, kept);
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cq->resize_lock);
}

const struct ib_device_ops sxrc_cq_ops = {
	.create_cq = sxrc_create_cq,
	.destroy_cq = sxrc_destroy_cq,
	.poll_cq = sxrc_poll_cq,
	.req_notify_cq = sxrc_req_notify_cq,
	.resize_user_cq = sxrc_resize_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, sxrc_cq, ibcq),
};
