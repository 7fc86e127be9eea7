// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/wait_bit.h>

#include "runtime/inbox.h"
#include "runtime/link.h"
#include "runtime/owner.h"
#include "runtime/trace.h"
#include "transport/env.h"

/* Budgets are in packets; a piece of local work counts as one. */
#define TURN_BUDGET		64
#define RUN_BUDGET		256

/* A short turn is not worth reading the clock again for. */
#define SHORT_TURN		4

#define CONGESTION_PAUSE	(200 * NSEC_PER_USEC)
#define DELIVERY_WAIT		(20 * NSEC_PER_USEC)
#define LATE_TIMER		NSEC_PER_MSEC
#define INBOX_GRACE		NSEC_PER_SEC

DEFINE_SRCU(sxrc_srcu);

static DEFINE_PER_CPU(struct sxrc_run, runs);
static struct workqueue_struct *workers;

static void defer_locked(struct sxrc_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (!qp->stops)
		queue_work(workers, &qp->work);
}

static bool claim_locked(struct sxrc_run *run, struct sxrc_qp *qp, bool for_packet)
{
	lockdep_assert_held(&qp->lock);
	if (qp->owner || qp->stops)
		return false;

	WRITE_ONCE(qp->owner, run);
	WRITE_ONCE(qp->for_packet, for_packet);
	list_add_tail(&qp->run_node, &run->qps);
	return true;
}

/* See to it that the QP gets a turn: from its owner, in @run, or else from a worker. */
void sxrc_qp_summon_locked(struct sxrc_run *run, struct sxrc_qp *qp)
{
	if (qp->owner)
		qp->poked = true;
	else if (run)
		claim_locked(run, qp, false);
	else
		defer_locked(qp);
}

static void poke(struct sxrc_run *run, struct sxrc_qp *qp)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	sxrc_qp_summon_locked(run, qp);
	spin_unlock_irqrestore(&qp->lock, flags);
}

void sxrc_qp_defer(struct sxrc_qp *qp)
{
	poke(NULL, qp);
}

static void update_engine(const struct sxrc_run *run, struct sxrc_qp *qp)
{
	/* Another CPU's run may have read the clock later than this one. */
	qp->engine.now = max(qp->engine.now, run->now);
	qp->engine.link_mtu = READ_ONCE(qp->dev->port.mtu);
}

/* Whether the caller may give the engine a packet now, overtaking none. */
bool sxrc_run_claim_to_receive(struct sxrc_run *run, struct sxrc_qp *qp)
{
	unsigned long flags;
	bool owned = true;

	if (sxrc_run_is_nested(run) || !skb_queue_empty_lockless(&qp->inbox))
		return false;

	/* Only this CPU makes this run an owner, or ends that. */
	if (READ_ONCE(qp->owner) != run) {
		spin_lock_irqsave(&qp->lock, flags);
		owned = claim_locked(run, qp, true);
		spin_unlock_irqrestore(&qp->lock, flags);
	}
	if (owned)
		update_engine(run, qp);
	return owned;
}

/* Produce up to @quota packets. Returns whether the engine may have more. */
static bool produce(struct sxrc_run *run, struct sxrc_qp *qp, int quota)
{
	struct sxrc_engine *e = &qp->engine;

	while (quota > 0) {
		enum sxrc_progress progress;
		int cost = 1;

		progress = sxrc_engine_produce(e, &run->out, min(quota, sxrc_link_max_burst(qp)));
		if (progress == SXRC_PRODUCED) {
			cost = run->out.desc.packet.count;
			sxrc_link_send(run, qp, &run->out.desc);
		}
		sxrc_key_unpin(&qp->keys);
		if (progress == SXRC_IDLE)
			return false;

		quota -= cost;
		run->budget -= cost;
	}
	return true;
}

/*
 * Progress moves the deadline on all the time, so the timer is reprogrammed only
 * for an earlier one. If it then fires early, the turn sets it again.
 */
static void set_timer(struct sxrc_qp *qp, u64 deadline)
{
	if (qp->timer_at <= qp->engine.now)
		qp->timer_at = SXRC_NEVER;
	if (deadline >= qp->timer_at)
		return;

	qp->timer_at = deadline;
	hrtimer_start(&qp->timer, ns_to_ktime(deadline), HRTIMER_MODE_ABS_SOFT);
}

/* An ACK may be waiting in the inbox, but a flood cannot stop the clock. */
static bool is_overdue(struct sxrc_qp *qp)
{
	u64 now = qp->engine.now, deadline;

	if (now < qp->timer_at)
		return false;

	deadline = sxrc_engine_deadline(&qp->engine);
	return now >= deadline &&
	       (skb_queue_empty_lockless(&qp->inbox) || now - deadline > INBOX_GRACE);
}

/* Returns whether the QP wants another turn. */
static bool take_turn(struct sxrc_run *run, struct sxrc_qp *qp)
{
	struct sxrc_engine *e = &qp->engine;
	bool congested = !qp->route.local && sxrc_udp_is_congested(&qp->dev->port);
	bool fresh = run->budget == RUN_BUDGET;
	int quota = clamp(run->budget, 0, TURN_BUDGET);
	u64 pause_until = SXRC_NEVER;
	bool more;

	update_engine(run, qp);
	/* Even if the engine cannot take the work yet, no later turn must await its doorbell. */
	if (!qp->for_packet && qp->sq && sxrc_ring_posted(qp->sq))
		sxrc_ring_set_flag(qp->sq, SXRC_RING_DOORBELL, false);
	if (!skb_queue_empty_lockless(&qp->inbox))
		run->budget -= sxrc_inbox_drain(qp, quota);
	if (is_overdue(qp)) {
		trace_sxrc_timer(qp);
		sxrc_engine_timeout(e);
	}

	/*
	 * What this run has sent may only be waiting for the run to end. But if
	 * the interface was behind from the start, trickle until it catches up.
	 */
	if (congested) {
		quota = fresh;
		run->budget = 0;
	}
	/* An ACK is never put off: its peer's time-out is running. */
	if (!quota && sxrc_responder_owes_ack(&e->responder))
		quota = 1;

	more = produce(run, qp, quota);
	if (run->outbox.batch.skb)
		sxrc_udp_flush(&run->outbox, &qp->route);
	if (more && congested && fresh) {
		pause_until = e->now + CONGESTION_PAUSE;
		more = false;
	}
	set_timer(qp, min(sxrc_engine_deadline(e), pause_until));
	return more;
}

static void end_turn(struct sxrc_run *run, struct sxrc_qp *qp, bool more)
{
	unsigned long flags;
	bool awaited, poked;

	/* Only sxrc_srcu keeps it alive, and the next turn may be in another run. */
	qp->keys.recent = NULL;

	spin_lock_irqsave(&qp->lock, flags);
	poked = qp->poked;
	more |= poked || !skb_queue_empty(&qp->inbox);
	qp->poked = false;
	/* Otherwise doorbells that bring no work could keep this run going for ever. */
	run->budget -= poked;
	awaited = qp->stops;
	WRITE_ONCE(qp->owner, NULL);
	if (more && run->budget > 0)
		claim_locked(run, qp, false);
	else if (more)
		defer_locked(qp);
	spin_unlock_irqrestore(&qp->lock, flags);

	/* That may have been the timer, and it will not fire for this deadline again. */
	if (poked)
		run->now = ktime_get_ns();
	if (awaited) {
		/* wake_up_var() looks for waiters without taking a lock. */
		smp_mb();
		wake_up_var(&qp->owner);
	}
}

struct sxrc_run *sxrc_run_begin(void) __acquires(RCU)
{
	struct sxrc_run *run;

	local_bh_disable();
	rcu_read_lock();
	run = this_cpu_ptr(&runs);
	if (!run->depth++) {
		run->srcu_index = srcu_read_lock(&sxrc_srcu);
		__release(&sxrc_srcu);
		run->budget = RUN_BUDGET;
		run->now = ktime_get_ns();
	}
	return run;
}

void sxrc_run_end(struct sxrc_run *run) __releases(RCU)
{
	while (!sxrc_run_is_nested(run) && !list_empty(&run->qps)) {
		struct sxrc_qp *qp = list_first_entry(&run->qps, struct sxrc_qp, run_node);
		int before = run->budget;

		list_del(&qp->run_node);
		end_turn(run, qp, take_turn(run, qp));
		if (run->outbox.ack)
			sxrc_udp_output(run->outbox.ack);
		run->outbox.ack = NULL;
		if (before - run->budget > SHORT_TURN && !list_empty(&run->qps))
			run->now = ktime_get_ns();
	}
	if (!--run->depth) {
		__acquire(&sxrc_srcu);
		srcu_read_unlock(&sxrc_srcu, run->srcu_index);
	}
	rcu_read_unlock();
	local_bh_enable();
}

/* Interrupts are on, and the caller holds no spinlock. */
static void run_now(struct sxrc_qp *qp)
{
	struct sxrc_run *run = sxrc_run_begin();

	poke(run, qp);
	sxrc_run_end(run);
}

/*
 * A program that replies to a message rings while the CPU that delivered it is
 * still building the ACK. Left to that CPU, the reply would queue up behind all
 * else that it has to do, while this one idled.
 */
static void let_delivery_finish(struct sxrc_run *run, struct sxrc_qp *qp)
{
	u64 until = run->now + DELIVERY_WAIT;

	while (READ_ONCE(qp->owner) && READ_ONCE(qp->for_packet) && run->now < until) {
		cpu_relax();
		run->now = ktime_get_ns();
	}
}

void sxrc_qp_doorbell(struct sxrc_qp *qp)
{
	struct sxrc_run *run = sxrc_run_begin();
	u64 pause = 0;

	let_delivery_finish(run, qp);
	poke(run, qp);
	if (READ_ONCE(qp->owner) == run)
		pause = sxrc_cork_time(&qp->cork, qp->sq->index, run->now);
	if (pause) {
		/* The timer gives the QP its turn, so the program need not ring. */
		sxrc_ring_set_flag(qp->sq, SXRC_RING_DOORBELL, false);
		update_engine(run, qp);
		set_timer(qp, qp->engine.now + pause);
		list_del(&qp->run_node);
		end_turn(run, qp, false);
	}
	sxrc_run_end(run);
}

/* One softirq runs every timer that is due, so a backlog must go to the workers. */
static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct sxrc_qp *qp = container_of(timer, struct sxrc_qp, timer);

	if (ktime_sub(ktime_get(), hrtimer_get_expires(timer)) > LATE_TIMER)
		sxrc_qp_defer(qp);
	else
		run_now(qp);
	return HRTIMER_NORESTART;
}

static void continue_in_worker(struct work_struct *work)
{
	run_now(container_of(work, struct sxrc_qp, work));
	cond_resched();
}

static bool is_unowned(struct sxrc_qp *qp)
{
	bool unowned;

	spin_lock_irq(&qp->lock);
	unowned = !qp->owner;
	spin_unlock_irq(&qp->lock);
	return unowned;
}

void sxrc_qp_stop(struct sxrc_qp *qp)
{
	spin_lock_irq(&qp->lock);
	qp->stops++;
	spin_unlock_irq(&qp->lock);
	wait_var_event(&qp->owner, is_unowned(qp));
}

/* Whatever came up meanwhile, or was caused by the caller, is done here. */
void sxrc_qp_resume(struct sxrc_qp *qp)
{
	spin_lock_irq(&qp->lock);
	qp->stops--;
	spin_unlock_irq(&qp->lock);
	run_now(qp);
}

void sxrc_qp_init_owner(struct sxrc_qp *qp)
{
	spin_lock_init(&qp->lock);
	__skb_queue_head_init(&qp->inbox);
	INIT_WORK(&qp->work, continue_in_worker);
	hrtimer_setup(&qp->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	qp->timer_at = SXRC_NEVER;
}

/*
 * Afterwards only RCU readers that had already found the QP still see it. They
 * can take its lock and find its inbox closed, and nothing else.
 */
void sxrc_qp_stop_for_good(struct sxrc_qp *qp)
{
	sxrc_qp_stop(qp);
	hrtimer_cancel(&qp->timer);
	cancel_work_sync(&qp->work);
	sxrc_inbox_close(qp);
}

int sxrc_owner_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_LIST_HEAD(&per_cpu_ptr(&runs, cpu)->qps);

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
