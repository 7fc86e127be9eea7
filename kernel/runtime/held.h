/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The packets that a device's fault rules hold back, to delay or reorder them. */
#ifndef SXRC_RUNTIME_HELD_H
#define SXRC_RUNTIME_HELD_H

#include <linux/hrtimer.h>
#include <linux/skbuff.h>

#include "transport/descriptor.h"

struct sxrc_qp;

/* Each queue is sorted by the time in skb->tstamp when its packets are due. */
struct sxrc_held {
	spinlock_t lock;		/* guards everything here */
	struct sk_buff_head delayed;
	struct sk_buff_head reordered;	/* at most one for a QP */
	u32 bytes;
	struct hrtimer timer;
};

/* For the QP's owner. */
void sxrc_held_delay(struct sxrc_qp *qp, const struct sxrc_descriptor *d, u32 ms);
void sxrc_held_reorder(struct sxrc_qp *qp, const struct sxrc_descriptor *d);
struct sk_buff *sxrc_held_overtake(struct sxrc_qp *qp);

void sxrc_held_init(struct sxrc_held *held);
void sxrc_held_destroy(struct sxrc_held *held);
void sxrc_held_release(struct sxrc_held *held, ktime_t now);

#endif /* SXRC_RUNTIME_HELD_H */
