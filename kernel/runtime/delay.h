/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The packets that a device's fault rules keep back, to delay or reorder them. */
#ifndef SXRC_RUNTIME_DELAY_H
#define SXRC_RUNTIME_DELAY_H

#include <linux/hrtimer.h>

#include "runtime/parcel.h"

struct sxrc_qp;

/* Each list is of parcels, the first that is due first. */
struct sxrc_delays {
	spinlock_t lock;		/* guards everything here */
	struct list_head timed;
	struct list_head reordered;	/* at most one for a QP */
	u32 bytes;
	struct hrtimer timer;
};

/* For the QP's owner. */
void sxrc_delay_by(struct sxrc_qp *qp, struct sxrc_descriptor *d, u32 ms);
void sxrc_delay_until_overtaken(struct sxrc_qp *qp, struct sxrc_descriptor *d);
struct sxrc_parcel *sxrc_delay_overtake(struct sxrc_qp *qp);

void sxrc_delays_init(struct sxrc_delays *delays);
void sxrc_delays_release(struct sxrc_delays *delays, ktime_t now);
void sxrc_delays_destroy(struct sxrc_delays *delays);

#endif /* SXRC_RUNTIME_DELAY_H */
