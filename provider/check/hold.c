// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Provocation: requests that start late, and completions that show late.
 *
 * The first requests from each place in the program are all late, so that a mistake
 * shows the first time that its line runs. After those a few are, and by little, so
 * that a long run stays fast. A delay ends after a number of polls, or at a time if
 * the program does not poll; a thread of the checker's keeps those times.
 */
#include <signal.h>
#include <time.h>
#include <xxhash.h>

#include "check.h"

#define FIRST_POSTS	8
#define FIRST_DELAY	(32 * NSEC_PER_MSEC)	/* up to twice this; it halves with each post */
#define LATER_ONE_IN	128
#define LATER_DELAY	(64 * NSEC_PER_USEC)
#define FINISH_FACTOR	4

/* An idle thread leaves, so that it keeps no process alive. */
#define THREAD_IDLE	NSEC_PER_SEC

static struct list_head holding;	/* queues */
static bool any_held;			/* also read without the lock */
static u64 polls;			/* counted without the lock */
static pthread_cond_t wake;
static u64 wake_time;			/* zero while there is no thread */

static u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static u64 polls_so_far(void)
{
	return __atomic_load_n(&polls, __ATOMIC_RELAXED);
}

/* Each queue and CQ has a stream of its own, so the order of threads changes none. */
u64 hold_random(u32 stream, u64 index)
{
	u64 words[] = { stream, index };

	return XXH3_64bits_withSeed(words, sizeof(words), check.seed);
}

bool hold_is_over(struct deadline *deadline)
{
	if (deadline->time && (polls_so_far() >= deadline->polls || now() >= deadline->time))
		deadline->time = 0;
	return !deadline->time;
}

static void note_holding(void)
{
	__atomic_store_n(&any_held, !list_empty(&holding), __ATOMIC_RELAXED);
}

/* Forgets which requests are held. */
void hold_cancel(struct queue *queue)
{
	list_del_init(&queue->holding_node);
	note_holding();
}

/* Starts @all that is held, or what is due. Returns when the next is. */
static u64 start_held(struct queue *queue, bool all)
{
	struct request *r, *next;
	bool started = false;
	u64 due = U64_MAX;

	list_for_each_entry_safe(r, next, &queue->held, waiting_node) {
		if (!all && !hold_is_over(&r->start)) {
			due = min(due, r->start.time);
			if (queue->ordered)
				break;
			continue;
		}
		list_del_init(&r->waiting_node);
		buffer_inspect(r);
		request_start(r);
		started = true;
	}
	if (list_empty(&queue->held))
		hold_cancel(queue);
	if (started)
		queue_ring_doorbell(queue);
	return due;
}

static u64 start_everywhere(bool all)
{
	struct queue *queue, *next;
	u64 due = U64_MAX;

	list_for_each_entry_safe(queue, next, &holding, holding_node)
		due = min(due, start_held(queue, all));
	return due;
}

static void *keep_time(void *unused)
{
	bool idle = false;

	lock();
	for (;;) {
		u64 due = start_everywhere(false);
		struct timespec time;

		if (due == U64_MAX && idle)
			break;
		wake_time = due == U64_MAX ? now() + THREAD_IDLE : due;
		time = (struct timespec) { wake_time / NSEC_PER_SEC, wake_time % NSEC_PER_SEC };
		idle = pthread_cond_timedwait(&wake, &check.lock, &time) && due == U64_MAX;
	}
	wake_time = 0;
	unlock();
	return unused;
}

/* The program's signals are not for this thread. */
static bool start_thread(void)
{
	sigset_t all, saved;
	pthread_t thread;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	err = pthread_create(&thread, NULL, keep_time, NULL);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (err)
		return false;
	pthread_setname_np(thread, "sxrc-check");
	pthread_detach(thread);
	return true;
}

static bool wake_by(u64 time)
{
	if (!wake_time && !start_thread())
		return false;
	if (!wake_time || time < wake_time) {
		wake_time = time;
		pthread_cond_signal(&wake);
	}
	return true;
}

/* From 4 to 1024, with each order of magnitude as likely. */
static u64 some_polls(u8 dice)
{
	return 4U << dice % 9;
}

static void choose_delays(struct request *r)
{
	u64 dice = hold_random(r->queue->random, r->queue->posts++);
	u64 delay = LATER_DELAY, time;

	if (r->stack->posts < FIRST_POSTS)
		delay = FIRST_DELAY >> r->stack->posts++;
	else if (dice % LATER_ONE_IN)
		return;

	delay += reciprocal_scale(dice >> 32, delay);
	time = now();
	r->finish = (struct deadline) { some_polls(dice >> 8), time + FINISH_FACTOR * delay };
	/* A peer may be told of a receive by other means, so it is there at once. */
	if (r->wqe && wake_by(time + delay))
		r->start = (struct deadline) { polls_so_far() + some_polls(dice >> 16), time + delay };
}

/* Starts a new request, or holds it. The caller rings the doorbell. */
void hold_submit(struct request *r)
{
	struct queue *queue = r->queue;

	if (check.provoke && !queue->failed)
		choose_delays(r);
	if (!r->start.time && (!queue->ordered || list_empty(&queue->held))) {
		request_start(r);
		return;
	}

	list_add_tail(&r->waiting_node, &queue->held);
	list_move_tail(&queue->holding_node, &holding);
	note_holding();
}

void hold_arrived(struct request *r)
{
	r->finish.polls += polls_so_far();
}

/* Called without the lock. */
void hold_note_poll(void)
{
	__atomic_fetch_add(&polls, 1, __ATOMIC_RELAXED);
	if (!__atomic_load_n(&any_held, __ATOMIC_RELAXED))
		return;

	lock();
	start_everywhere(false);
	unlock();
}

void hold_release(struct queue *queue)
{
	start_held(queue, true);
}

void hold_release_all(void)
{
	start_everywhere(true);
}

/* Also in the child of a fork, which has no thread. */
void hold_init(void)
{
	pthread_condattr_t attr;

	INIT_LIST_HEAD(&holding);
	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(&wake, &attr);
	wake_time = 0;
}
