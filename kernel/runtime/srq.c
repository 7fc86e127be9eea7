// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/srq.h"

/* A receive whose QP was reset or destroyed in the middle of a message. */
struct returned_receive {
	struct list_head node;
	struct sxrc_receive receive;
};

static int take_returned(struct sxrc_srq *srq, u32 length, struct sxrc_receive *receive)
{
	struct returned_receive *oldest = list_first_entry(&srq->returned, typeof(*oldest), node);

	lockdep_assert_held(&srq->lock);
	*receive = oldest->receive;
	if (length > receive->capacity)
		return -EMSGSIZE;
	list_del(&oldest->node);
	kfree(oldest);
	return 0;
}

int sxrc_srq_take(struct sxrc_srq *srq, u32 length, struct sxrc_receive *receive)
{
	struct ib_event event = { .device = srq->ibsrq.device, .element.srq = &srq->ibsrq };
	bool dead, raise = false;
	unsigned long flags;
	int err;

	spin_lock_irqsave(&srq->lock, flags);
	dead = srq->ring->flags & SXRC_RING_DEAD;
	if (dead)
		err = -EIO;
	else if (!list_empty(&srq->returned))
		err = take_returned(srq, length, receive);
	else
		err = sxrc_queue_take_receive(srq->ring, length, receive);
	WRITE_ONCE(srq->taken, srq->taken + !err);

	if (err == -EIO && !dead) {
		sxrc_ring_set_flag(srq->ring, SXRC_RING_DEAD, true);
		event.event = IB_EVENT_SRQ_ERR;
		raise = true;
	} else if (!err && srq->limit && (u32)sxrc_ring_posted(srq->ring) < srq->limit) {
		srq->limit = 0;
		event.event = IB_EVENT_SRQ_LIMIT_REACHED;
		raise = true;
	}
	spin_unlock_irqrestore(&srq->lock, flags);

	if (raise && srq->ibsrq.event_handler)
		srq->ibsrq.event_handler(&event, srq->ibsrq.srq_context);
	return err;
}

/*
 * Make @receive the next that the SRQ gives out. Its slot in the ring is long gone.
 * This serves ib_destroy_qp(), and so may sleep but not fail.
 */
void sxrc_srq_give_back(struct sxrc_srq *srq, struct sxrc_receive *receive)
{
	struct returned_receive *entry = kmalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT | __GFP_NOFAIL);

	receive->taken = false;
	entry->receive = *receive;
	spin_lock_irq(&srq->lock);
	list_add_tail(&entry->node, &srq->returned);
	spin_unlock_irq(&srq->lock);
}

/* The SRQ has no QPs left. */
void sxrc_srq_free_returned(struct sxrc_srq *srq)
{
	struct returned_receive *entry, *next;

	list_for_each_entry_safe(entry, next, &srq->returned, node)
		kfree(entry);
}
