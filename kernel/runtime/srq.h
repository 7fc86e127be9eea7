/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The device's end of a shared receive queue. */
#ifndef SXRC_RUNTIME_SRQ_H
#define SXRC_RUNTIME_SRQ_H

#include "runtime/process.h"
#include "runtime/queue.h"

struct sxrc_srq {
	struct ib_srq ibsrq;
	u32 max_sge;
	struct sxrc_process creator;
	struct mutex resize_lock;	/* keeps the ring from being replaced; guards @offered */
	struct sxrc_ring *offered;	/* see sxrc_resize_step() */

	spinlock_t lock;	/* guards the rest, and both ends of a kernel ring */
	struct sxrc_ring *ring;
	struct list_head returned;	/* receives that go before those of the ring */
	u32 limit;
	u32 taken;
};

static inline struct sxrc_srq *to_sxrc_srq(struct ib_srq *ibsrq)
{
	return ibsrq ? container_of(ibsrq, struct sxrc_srq, ibsrq) : NULL;
}

/* Returns as sxrc_env_take_receive() does. */
int sxrc_srq_take(struct sxrc_srq *srq, u32 length, struct sxrc_receive *receive);

void sxrc_srq_give_back(struct sxrc_srq *srq, struct sxrc_receive *receive);
void sxrc_srq_free_returned(struct sxrc_srq *srq);

#endif /* SXRC_RUNTIME_SRQ_H */
