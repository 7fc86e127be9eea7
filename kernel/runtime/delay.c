// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sizes.h>

#include "runtime/delay.h"
#include "runtime/inbox.h"

#define MAX_DELAYED_BYTES	SZ_16M

/* How long a packet waits to be overtaken. */
#define REORDER_MS		20

static ktime_t first_due(const struct list_head *list)
{
	return list_empty(list) ? KTIME_MAX : list_first_entry(list, struct sxrc_parcel, node)->due;
}

static void set_timer(struct sxrc_delays *delays)
{
	ktime_t due = min(first_due(&delays->timed), first_due(&delays->reordered));

	lockdep_assert_held(&delays->lock);
	if (due != KTIME_MAX)
		hrtimer_start(&delays->timer, due, HRTIMER_MODE_ABS_SOFT);
}

static bool enqueue(struct sxrc_delays *delays, struct list_head *list, struct sxrc_parcel *parcel)
{
	struct sxrc_parcel *before;
	bool room;

	spin_lock(&delays->lock);
	room = delays->bytes < MAX_DELAYED_BYTES;
	if (room) {
		list_for_each_entry_reverse(before, list, node)
			if (before->due <= parcel->due)
				break;
		list_add(&parcel->node, &before->node);
		delays->bytes += sxrc_parcel_size(parcel);
		if (list_is_first(&parcel->node, list))
			set_timer(delays);
	}
	spin_unlock(&delays->lock);
	return room;
}

/* The parcel knows its QP only by number, so the QP can go at any time. */
static void keep_back(struct sxrc_qp *qp, struct sxrc_descriptor *d, struct list_head *list, u32 ms)
{
	struct sxrc_parcel *parcel = sxrc_parcel_make(d);

	if (parcel) {
		parcel->judged = true;
		parcel->qpn = qp->engine.qpn;
		parcel->due = ktime_add_ms(ktime_get(), ms);
		if (enqueue(&qp->dev->faults.delays, list, parcel))
			return;
		sxrc_parcel_free(parcel);
	}
	sxrc_explain(&qp->engine, SXRC_REASON_FAULT,
		     "dropped a packet that a fault rule would delay: there is no room for it");
}

void sxrc_delay_by(struct sxrc_qp *qp, struct sxrc_descriptor *d, u32 ms)
{
	keep_back(qp, d, &qp->dev->faults.delays.timed, ms);
}

void sxrc_delay_until_overtaken(struct sxrc_qp *qp, struct sxrc_descriptor *d)
{
	keep_back(qp, d, &qp->dev->faults.delays.reordered, REORDER_MS);
}

static void dequeue(struct sxrc_delays *delays, struct sxrc_parcel *parcel)
{
	lockdep_assert_held(&delays->lock);
	list_del(&parcel->node);
	delays->bytes -= sxrc_parcel_size(parcel);
}

/* Take the packet that waits for another of this QP's to overtake it, if any. */
struct sxrc_parcel *sxrc_delay_overtake(struct sxrc_qp *qp)
{
	struct sxrc_delays *delays = &qp->dev->faults.delays;
	struct sxrc_parcel *parcel, *found = NULL;

	spin_lock(&delays->lock);
	list_for_each_entry(parcel, &delays->reordered, node) {
		if (parcel->qpn == qp->engine.qpn) {
			dequeue(delays, parcel);
			found = parcel;
			break;
		}
	}
	spin_unlock(&delays->lock);
	return found;
}

static void take_due(struct sxrc_delays *delays, struct list_head *list, ktime_t now,
		     struct list_head *due)
{
	struct sxrc_parcel *parcel, *next;

	list_for_each_entry_safe(parcel, next, list, node) {
		if (parcel->due > now)
			break;
		dequeue(delays, parcel);
		list_add_tail(&parcel->node, due);
	}
}

/* Put the packets that are due by @now into their QPs' inboxes. */
void sxrc_delays_release(struct sxrc_delays *delays, ktime_t now)
{
	struct sxrc_device *dev = container_of(delays, struct sxrc_device, faults.delays);
	struct sxrc_parcel *parcel, *next;
	LIST_HEAD(due);

	spin_lock_bh(&delays->lock);
	take_due(delays, &delays->reordered, now, &due);
	take_due(delays, &delays->timed, now, &due);
	set_timer(delays);
	spin_unlock_bh(&delays->lock);

	rcu_read_lock();
	list_for_each_entry_safe(parcel, next, &due, node) {
		struct sxrc_qp *qp = xa_load(&dev->qps, parcel->qpn);

		if (qp)
			sxrc_inbox_add(NULL, qp, parcel);
		else
			sxrc_parcel_free(parcel);
	}
	rcu_read_unlock();
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	sxrc_delays_release(container_of(timer, struct sxrc_delays, timer), ktime_get());
	return HRTIMER_NORESTART;
}

void sxrc_delays_init(struct sxrc_delays *delays)
{
	spin_lock_init(&delays->lock);
	INIT_LIST_HEAD(&delays->timed);
	INIT_LIST_HEAD(&delays->reordered);
	hrtimer_setup(&delays->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

/* All has been released, and the device has no QPs left. */
void sxrc_delays_destroy(struct sxrc_delays *delays)
{
	hrtimer_cancel(&delays->timer);
}
