// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/wait_bit.h>

#include "runtime/owner.h"

static struct workqueue_struct *workers;

/* Put the QP in line for a turn in @run, if it is that run's or can become so. */
static bool claim_locked(struct sxrc_run *run, struct sxrc_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->owner != run && (qp->owner || qp->stops))
		return false;

	WRITE_ONCE(qp->owner, run);
	list_move_tail(&qp->run_node, &run->ready);
	return true;
}

/*
 * If the QP is owned elsewhere, its owner finds the note before it lets go. If it is
 * stopped, it gets a turn when it is resumed. Otherwise @run takes it, or a worker.
 */
void sxrc_qp_wake(struct sxrc_run *run, struct sxrc_qp *qp, enum sxrc_wake cause)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	atomic_or(cause, &qp->wakes);
	if (run)
		claim_locked(run, qp);
	else if (!qp->owner && !qp->stops)
		queue_work(workers, &qp->work);
	spin_unlock_irqrestore(&qp->lock, flags);
}

/* As sxrc_qp_wake(), for a caller that wants the engine now. It leaves no note. */
bool sxrc_qp_claim(struct sxrc_run *run, struct sxrc_qp *qp)
{
	unsigned long flags;
	bool claimed;

	spin_lock_irqsave(&qp->lock, flags);
	claimed = claim_locked(run, qp);
	spin_unlock_irqrestore(&qp->lock, flags);
	return claimed;
}

/**
 * sxrc_qp_pass_on() - decide what comes after a QP's turn
 * @run: its owner
 * @qp: the QP
 * @again: it needs another turn, even if nothing has woken it since the last began
 * @linger: no other CPU may have it yet
 */
void sxrc_qp_pass_on(struct sxrc_run *run, struct sxrc_qp *qp, bool again, bool linger)
{
	unsigned long flags;
	bool awaited;

	spin_lock_irqsave(&qp->lock, flags);
	awaited = qp->stops;
	again = (again || atomic_read(&qp->wakes)) && !awaited;
	WRITE_ONCE(qp->owner, run);
	if (again && run->turns.budget > 0) {
		list_move_tail(&qp->run_node, &run->ready);
		again = false;
	} else if (linger) {
		list_move_tail(&qp->run_node, &run->lingering);
		tasklet_schedule(&run->after_backlog);
	} else {
		list_del_init(&qp->run_node);
		WRITE_ONCE(qp->owner, NULL);
	}
	if (again)
		queue_work(workers, &qp->work);
	spin_unlock_irqrestore(&qp->lock, flags);

	if (awaited) {
		/* wake_up_var() looks for waiters without taking a lock. */
		smp_mb();
		wake_up_var(&qp->owner);
	}
}

/*
 * Lockdep hears of each use rather than of each claim, because one multicast claims
 * more QPs than it can track. A run never waits for a QP, so this is a trylock.
 */
void sxrc_qp_enter(struct sxrc_run *run, struct sxrc_qp *qp)
{
	lockdep_assert(qp->owner == run);
	lock_acquire_exclusive(&qp->ownership, 0, 1, NULL, _RET_IP_);

	/* The QP's previous owner may have read the clock later than this run did. */
	qp->engine.now = max(qp->engine.now, run->now);
	qp->engine.link_mtu = READ_ONCE(qp->dev->port.mtu);
}

void sxrc_qp_leave(struct sxrc_qp *qp)
{
	lock_map_release(&qp->ownership);
}

static bool is_free(struct sxrc_qp *qp)
{
	bool free;

	spin_lock_irq(&qp->lock);
	free = !qp->owner;
	spin_unlock_irq(&qp->lock);
	return free;
}

/* The caller keeps other verbs from stopping the QP at the same time. */
void sxrc_qp_stop(struct sxrc_qp *qp)
{
	spin_lock_irq(&qp->lock);
	qp->stops++;
	spin_unlock_irq(&qp->lock);
	wait_var_event(&qp->owner, is_free(qp));
	lock_map_acquire(&qp->ownership);
}

int sxrc_owner_init(void)
{
	/*
	 * Unbound, so that a worker need not share a CPU with the program that
	 * polls. Workers never sleep, so more than one for each CPU is no use.
	 */
	workers = alloc_workqueue("sxrc", WQ_UNBOUND | WQ_MEM_RECLAIM,
				  min_t(int, num_possible_cpus(), WQ_MAX_ACTIVE));
	return workers ? 0 : -ENOMEM;
}

void sxrc_owner_exit(void)
{
	destroy_workqueue(workers);
}
