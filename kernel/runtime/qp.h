/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A QP as the data path sees it. Packets find it under RCU, so it is freed after
 * a grace period, apart from the core's ib_qp, which is not.
 */
#ifndef SXRC_RUNTIME_QP_H
#define SXRC_RUNTIME_QP_H

#include "net/routing.h"
#include "runtime/cork.h"
#include "runtime/cq.h"
#include "runtime/device.h"
#include "runtime/rq.h"
#include "transport/engine.h"

struct sxrc_run;

struct sxrc_qp {
	/* Fixed at creation. Only the owner may follow the pointers. */
	struct sxrc_device *dev;
	struct ib_qp *ibqp;
	struct sxrc_ring *sq;
	struct sxrc_ring *rq;
	struct sxrc_srq *srq;
	struct ib_xrcd *xrcd;
	struct sxrc_cq *send_cq;
	struct sxrc_cq *recv_cq;

	spinlock_t lock;		/* guards this group */
	struct sxrc_run *owner;
	u32 stops;			/* while not zero, nobody may claim it */
	bool for_packet;		/* its owner came only to deliver one */
	bool poked;			/* its owner must look again */
	struct sk_buff_head inbox;
	u32 inbox_bytes;
	struct work_struct work;

	/* The rest belongs to the owner, or to whoever has stopped the QP. */
	struct list_head run_node;
	struct hrtimer timer;
	u64 timer_at;
	struct sxrc_route route;
	struct sxrc_key_hold keys;
	struct sxrc_cork cork;
	u32 sq_released;
	kuid_t user;			/* that of its PD, or of its latest SRQ's */
	struct sxrc_counts __percpu *counter;
	struct sxrc_counts counts;
	struct sxrc_engine engine;
	/* Enough for most programs; a deeper responder gets its own allocation. */
	struct sxrc_response first_responses[16];

	struct rcu_head rcu;
};

static inline struct sxrc_qp *sxrc_engine_qp(struct sxrc_engine *e)
{
	return container_of(e, struct sxrc_qp, engine);
}

/* A kernel user's addresses and request IDs are pointers, which nobody may see. */
static inline bool sxrc_qp_serves_kernel(const struct sxrc_qp *qp)
{
	return !uid_valid(qp->user);
}

#endif /* SXRC_RUNTIME_QP_H */
