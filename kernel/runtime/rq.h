/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The device's end of a receive queue, a QP's own or shared. */
#ifndef SXRC_RUNTIME_RQ_H
#define SXRC_RUNTIME_RQ_H

#include "mem/ring.h"
#include "transport/receive.h"

struct sxrc_srq {
	struct ib_srq ibsrq;
	u32 max_sge;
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

static inline u32 sxrc_rq_stride(u32 max_sge)
{
	return sizeof(struct sxrc_recv_wqe) + max_sge * sizeof(struct sxrc_sge);
}

static inline u32 sxrc_rq_max_sge(const struct sxrc_ring *ring)
{
	return (ring->stride - sizeof(struct sxrc_recv_wqe)) / sizeof(struct sxrc_sge);
}

/* Both return as sxrc_env_take_receive() does. */
int sxrc_rq_take(struct sxrc_ring *ring, int posted, u32 length, struct sxrc_receive *receive);
int sxrc_srq_take(struct sxrc_srq *srq, u32 length, struct sxrc_receive *receive);

void sxrc_srq_give_back(struct sxrc_srq *srq, struct sxrc_receive *receive);
void sxrc_srq_free_returned(struct sxrc_srq *srq);

#endif /* SXRC_RUNTIME_RQ_H */
