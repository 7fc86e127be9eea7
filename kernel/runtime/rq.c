// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/rq.h"

/* @posted is what the ring has just reported. */
int sxrc_rq_take(struct sxrc_ring *ring, int posted, struct sxrc_receive *receive)
{
	const struct sxrc_recv_wqe *wqe = sxrc_ring_slot(ring, ring->index);
	u32 count;

	if (posted <= 0)
		return posted ?: -EAGAIN;

	count = READ_ONCE(wqe->count);
	if (count > sxrc_rq_max_sge(ring))
		return -EIO;

	receive->wqe.count = count;
	receive->wqe.wr_id = wqe->wr_id;
	memcpy(receive->sges, wqe + 1, count * sizeof(struct sxrc_sge));
	sxrc_ring_consume(ring, ++ring->index);
	return 0;
}

int sxrc_srq_take(struct sxrc_srq *srq, struct sxrc_receive *receive)
{
	struct ib_event event = { .device = srq->ibsrq.device, .element.srq = &srq->ibsrq };
	bool dead, raise = false;
	unsigned long flags;
	int posted, err;

	spin_lock_irqsave(&srq->lock, flags);
	dead = srq->ring->flags & SXRC_RING_DEAD;
	posted = dead ? -EIO : sxrc_ring_posted(srq->ring);
	err = sxrc_rq_take(srq->ring, posted, receive);
	if (err == -EIO && !dead) {
		sxrc_ring_set_flag(srq->ring, SXRC_RING_DEAD, true);
		event.event = IB_EVENT_SRQ_ERR;
		raise = true;
	} else if (!err && posted - 1 < srq->limit) {
		srq->limit = 0;
		event.event = IB_EVENT_SRQ_LIMIT_REACHED;
		raise = true;
	}
	spin_unlock_irqrestore(&srq->lock, flags);

	if (raise && srq->ibsrq.event_handler)
		srq->ibsrq.event_handler(&event, srq->ibsrq.srq_context);
	return err;
}
