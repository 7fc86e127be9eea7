/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The model of RC and XRC. A plan is a list of random requests together with what
 * must come of them, worked out by executing them one by one on the shadows of
 * memory. Whatever the network does, the engine has to reach the same result.
 */
#ifndef SXRC_SIM_PLAN_H
#define SXRC_SIM_PLAN_H

#include "qp.h"

#define MAX_REQUESTS	96
#define MAX_TARGETS	3

/* Where requests go: the responder's receive queue, or one of its XRC SRQs. */
struct target {
	struct rq *rq;
	struct region *memory;
	struct region *lent;	/* has been read, and awaits a SEND_INV */
};

struct request {
	struct sxrc_send_wqe wqe;
	struct target *target;
	struct buffer local;
	struct buffer receive;		/* without a region if it consumes none */
	struct region *invalidated;
	u32 length;
	u32 messages;			/* how many the responder has seen after it */
	enum sxrc_reason outcome;
	enum sxrc_reason receive_outcome;
};

struct plan {
	struct pair pair;
	u32 target_count;
	struct target targets[MAX_TARGETS];
	u32 count;
	struct request requests[MAX_REQUESTS];

	const struct request *failing;
	enum sxrc_reason refusal;	/* the responder's view of that failure */

	u32 messages, reads;		/* a READ may arrive in pieces, so those count apart */
	u32 read_start, read_end;	/* what has been read since the last fence */
	bool fence_next;
};

struct plan *plan_new(struct pair pair, bool with_failure);
u32 random_length(u32 mtu, u32 packets);

static inline bool request_is_rd_atomic(const struct request *r)
{
	u8 opcode = r->wqe.opcode;

	return (opcode >= SXRC_WR_READ && opcode <= SXRC_WR_FETCH_ADD) ||
	       opcode == SXRC_WR_FLUSH || opcode == SXRC_WR_ATOMIC_WRITE;
}

#endif /* SXRC_SIM_PLAN_H */
