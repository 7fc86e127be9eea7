// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sizes.h>

#include "net/receive.h"
#include "runtime/held.h"
#include "runtime/inbox.h"
#include "runtime/owner.h"

#define MAX_HELD_BYTES	SZ_16M

/* How long a packet waits to be overtaken. */
#define REORDER_MS	20

static ktime_t first_due(const struct sk_buff_head *queue)
{
	return skb_queue_empty(queue) ? KTIME_MAX : skb_peek(queue)->tstamp;
}

static void set_timer(struct sxrc_held *held)
{
	ktime_t due = min(first_due(&held->delayed), first_due(&held->reordered));

	lockdep_assert_held(&held->lock);
	if (due != KTIME_MAX)
		hrtimer_start(&held->timer, due, HRTIMER_MODE_ABS_SOFT);
}

static bool enqueue(struct sxrc_held *held, struct sk_buff_head *queue, struct sk_buff *skb)
{
	struct sk_buff *before;
	bool room;

	spin_lock(&held->lock);
	room = held->bytes < MAX_HELD_BYTES;
	if (room) {
		skb_queue_reverse_walk(queue, before)
			if (before->tstamp <= skb->tstamp)
				break;
		__skb_queue_after(queue, before, skb);
		held->bytes += skb->truesize;
		if (skb_queue_is_first(queue, skb))
			set_timer(held);
	}
	spin_unlock(&held->lock);
	return room;
}

/* A held packet knows its QP only by number, so the QP can go at any time. */
static void hold(struct sxrc_qp *qp, const struct sxrc_descriptor *d, struct sk_buff_head *queue,
		 u32 ms)
{
	struct sk_buff *skb = sxrc_inbox_copy(d);

	if (skb) {
		sxrc_arrival(skb)->qpn = qp->engine.qpn;
		sxrc_arrival(skb)->exempt = true;
		skb->tstamp = ktime_add_ms(ktime_get(), ms);
		if (enqueue(&qp->dev->faults.held, queue, skb))
			return;
	}
	kfree_skb(skb);
	sxrc_explain(&qp->engine, SXRC_REASON_FAULT,
		     "dropped a packet that a fault rule would delay: there is no room for it");
}

void sxrc_held_delay(struct sxrc_qp *qp, const struct sxrc_descriptor *d, u32 ms)
{
	hold(qp, d, &qp->dev->faults.held.delayed, ms);
}

void sxrc_held_reorder(struct sxrc_qp *qp, const struct sxrc_descriptor *d)
{
	hold(qp, d, &qp->dev->faults.held.reordered, REORDER_MS);
}

static void unhold(struct sxrc_held *held, struct sk_buff_head *queue, struct sk_buff *skb)
{
	lockdep_assert_held(&held->lock);
	__skb_unlink(skb, queue);
	held->bytes -= skb->truesize;
}

/* Take the packet that waits for another of this QP's to overtake it, if any. */
struct sk_buff *sxrc_held_overtake(struct sxrc_qp *qp)
{
	struct sxrc_held *held = &qp->dev->faults.held;
	struct sk_buff *skb, *found = NULL;

	spin_lock(&held->lock);
	skb_queue_walk(&held->reordered, skb) {
		if (sxrc_arrival(skb)->qpn == qp->engine.qpn) {
			unhold(held, &held->reordered, skb);
			found = skb;
			break;
		}
	}
	spin_unlock(&held->lock);
	return found;
}

static void take_due(struct sxrc_held *held, struct sk_buff_head *queue, ktime_t now,
		     struct sk_buff_head *due)
{
	while (!skb_queue_empty(queue) && first_due(queue) <= now) {
		struct sk_buff *skb = skb_peek(queue);

		unhold(held, queue, skb);
		__skb_queue_tail(due, skb);
	}
}

/* Send the packets that are due by @now on to their QPs. */
void sxrc_held_release(struct sxrc_held *held, ktime_t now)
{
	struct sxrc_device *dev = container_of(held, struct sxrc_device, faults.held);
	struct sxrc_run *run = sxrc_run_begin();
	struct sk_buff_head due;
	struct sk_buff *skb;

	__skb_queue_head_init(&due);
	spin_lock(&held->lock);
	take_due(held, &held->reordered, now, &due);
	take_due(held, &held->delayed, now, &due);
	set_timer(held);
	spin_unlock(&held->lock);

	while ((skb = __skb_dequeue(&due))) {
		struct sxrc_qp *qp = xa_load(&dev->qps, sxrc_arrival(skb)->qpn);

		if (qp)
			sxrc_inbox_add(run, qp, skb);
		else
			kfree_skb(skb);
	}
	sxrc_run_end(run);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	sxrc_held_release(container_of(timer, struct sxrc_held, timer), ktime_get());
	return HRTIMER_NORESTART;
}

void sxrc_held_init(struct sxrc_held *held)
{
	spin_lock_init(&held->lock);
	__skb_queue_head_init(&held->delayed);
	__skb_queue_head_init(&held->reordered);
	hrtimer_setup(&held->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

/* Every packet must have been released. May sleep. */
void sxrc_held_destroy(struct sxrc_held *held)
{
	hrtimer_cancel(&held->timer);
}
