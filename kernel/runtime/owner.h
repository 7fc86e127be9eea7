/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Who may touch a QP. Start here; schedule.h then says why one is idle, and run.h
 * where its turns come from.
 *
 * A QP's engine, and all else that qp.h lists under the owner, may be used by:
 *
 * - The run that owns it. A run is one CPU's visit, with bottom halves disabled.
 *   Whoever has something for a QP that is free claims it, and serves it there and
 *   then. Whoever finds it owned elsewhere leaves a note in its wakes, or a packet
 *   in its inbox, and goes away. No run ever waits for a QP.
 *
 * - A verb that has stopped it. The verb waits for the owner to let go, and keeps
 *   all runs out until it resumes the QP.
 *
 *	        claim                       turn
 *	free ----------> ready -----------------------------> free
 *	 |                ^ |                           |
 *	 | stop           | +-- again, within budget ---+
 *	 v                |                             v
 *	stopped           +---------- woken ------- lingering --> free
 *
 * A QP lingers, still owned, while packets that it sent wait in this CPU's receive
 * backlog, as they do beyond a veth. Another CPU's packets would overtake them.
 */
#ifndef SXRC_RUNTIME_OWNER_H
#define SXRC_RUNTIME_OWNER_H

#include <linux/interrupt.h>

#include "net/transmit.h"
#include "runtime/qp.h"

/* There is one for each CPU, and only that CPU uses it. */
struct sxrc_run {
	local_lock_t lock;		/* on PREEMPT_RT, keeps the CPU's other tasks out */
	struct task_struct *task;	/* that holds it */
	int depth;			/* above one, transmit has delivered a packet */
	int srcu_index;
	u64 now;
	struct sxrc_turns turns;
	struct sxrc_batch batch;	/* flushed at the end of each turn */

	/* The QPs that it owns, apart from the one whose turn it is. */
	struct list_head ready;
	struct list_head lingering;	/* these stay from one run to the next */
	struct tasklet_struct after_backlog;
};

/* See to it that the QP gets a turn. Without @run, this suits any context. */
void sxrc_qp_wake(struct sxrc_run *run, struct sxrc_qp *qp, enum sxrc_wake cause);
bool sxrc_qp_claim(struct sxrc_run *run, struct sxrc_qp *qp);
void sxrc_qp_pass_on(struct sxrc_run *run, struct sxrc_qp *qp, bool again, bool linger);

/* The owner brackets each use of the engine with these. */
void sxrc_qp_enter(struct sxrc_run *run, struct sxrc_qp *qp);
void sxrc_qp_leave(struct sxrc_qp *qp);

/* For verbs. It may sleep, and run.h has the two ways to end it. */
void sxrc_qp_stop(struct sxrc_qp *qp);

int sxrc_owner_init(void);
void sxrc_owner_exit(void);

#endif /* SXRC_RUNTIME_OWNER_H */
