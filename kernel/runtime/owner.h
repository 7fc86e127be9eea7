/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Who may touch a QP. Start here; schedule.h then says why one is idle, and run.h
 * where its turns come from.
 *
 * A QP's engine, and all else that qp.h lists under the owner, may be used by:
 *
 * - The CPU that owns it. Whoever has something for a free QP claims it for the CPU
 *   that it is on, and serves it there and then. That visit is a run, with bottom
 *   halves disabled, and a QP's share of it is a turn. Whoever finds the QP owned
 *   elsewhere sets a bit in qp->wakes, perhaps after adding a packet to its inbox,
 *   and goes away: the owner sees that before it lets go. No run waits for a QP.
 *
 * - A verb that has stopped it. The verb waits for the owner to let go, and keeps
 *   all CPUs out until it resumes the QP. Destruction retires it instead.
 *
 *	          resume        claim          turn               packets arrived
 *	stopped <--------> free -------> ready ------> lingering -----------------> free
 *	   |       stop                    ^               |
 *	   v                               +---- woken ----+
 *	retired
 *
 * A QP that needs more turns stays ready while the run's budget lasts. After that it
 * becomes free, and a worker claims it.
 *
 * A veth queues what is sent on the sending CPU. If the QP moved to another, its later
 * packets could arrive first. So it lingers, still owned, until what it has already sent
 * has been received.
 *
 * It also lingers if it puts off its turn, because more packets are about to come out of
 * the CPU's backlog. One of those brings the turn, or else a tasklet does, which on a
 * busy CPU may wait for ksoftirqd. With nothing in the backlog, it is free straight after
 * its turn.
 */
#ifndef SXRC_RUNTIME_OWNER_H
#define SXRC_RUNTIME_OWNER_H

#include <linux/interrupt.h>

#include "net/transmit.h"
#include "runtime/qp.h"

/* What a CPU needs for its runs. There is one for each, and only that CPU uses it. */
struct sxrc_run {
	const struct softnet_data *backlog;
	local_lock_t lock;		/* on PREEMPT_RT, keeps the CPU's other tasks out */
	struct task_struct *task;	/* that holds it */
	int depth;			/* more than 1 when transmit re-enters our receive path */
	u64 now;
	struct sxrc_turns turns;
	struct sxrc_batch batch;	/* flushed at the end of each turn */

	/* The QPs that the CPU owns. */
	struct list_head ready;		/* empty between runs */
	struct list_head lingering;
	struct tasklet_struct after_backlog;
};

/*
 * See to it that the QP gets a turn. Returns whether that is in @run, whose CPU then
 * owns it. Without @run, this suits any context.
 */
bool sxrc_qp_wake(struct sxrc_run *run, struct sxrc_qp *qp, enum sxrc_wake cause);

/* After a turn, or after lingering: keep the QP for another turn, or let it go. */
void sxrc_qp_requeue(struct sxrc_run *run, struct sxrc_qp *qp, bool may_keep);
/* Go on owning it: give it another turn, or wait for the backlog. */
void sxrc_qp_linger(struct sxrc_run *run, struct sxrc_qp *qp, bool may_keep);

/*
 * The owner brackets each use of the engine with these. Lockdep hears of each use rather
 * than of each claim, because one multicast claims more QPs than it can track. A run
 * never waits for a QP, so this is a trylock.
 */
static inline void sxrc_qp_enter(struct sxrc_run *run, struct sxrc_qp *qp)
{
	lockdep_assert(qp->owner == run);
	lock_acquire_exclusive(&qp->ownership, 0, 1, NULL, _THIS_IP_);

	/* The QP's previous owner may have read the clock later than this run did. */
	qp->engine.now = max(qp->engine.now, run->now);
	qp->engine.link_mtu = READ_ONCE(qp->dev->port.mtu);
	qp->engine.go_back_n = READ_ONCE(qp->dev->go_back_n);
}

static inline void sxrc_qp_leave(struct sxrc_qp *qp)
{
	lock_map_release(&qp->ownership);
}

/* For verbs. It may sleep. sxrc_qp_resume() or sxrc_qp_retire() must follow. */
void sxrc_qp_stop(struct sxrc_qp *qp);

/* For other work that QPs wait for. */
void sxrc_queue_work(struct work_struct *work);

int sxrc_owner_init(void);
void sxrc_owner_exit(void);

#endif /* SXRC_RUNTIME_OWNER_H */
