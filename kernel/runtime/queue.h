/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Taking work requests out of rings, and putting completions in. The simulator runs
 * this too. Callers serialise the device's end of each ring.
 */
#ifndef SXRC_RUNTIME_QUEUE_H
#define SXRC_RUNTIME_QUEUE_H

#include "mem/ring.h"
#include "transport/receive.h"
#include "transport/wr.h"

static inline u32 sxrc_rq_stride(u32 max_sge)
{
	return sizeof(struct sxrc_recv_wqe) + max_sge * sizeof(struct sxrc_sge);
}

static inline u32 sxrc_rq_max_sge(const struct sxrc_ring *ring)
{
	return (ring->stride - sizeof(struct sxrc_recv_wqe)) / sizeof(struct sxrc_sge);
}

/* These return as sxrc_env_take_send() and sxrc_env_take_receive() do. */
int sxrc_queue_take_send(struct sxrc_ring *ring, struct sxrc_wr *wr);
int sxrc_queue_take_receive(struct sxrc_ring *ring, u32 length, struct sxrc_receive *receive);

bool sxrc_queue_add_completion(struct sxrc_ring *ring, const struct sxrc_cqe *cqe);
bool sxrc_queue_disarm(struct sxrc_ring *ring, bool solicited);

#endif /* SXRC_RUNTIME_QUEUE_H */
