// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The checker's start and end in a process, and in each context. */
#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <time.h>

#include "check.h"

struct check check = { .lock = PTHREAD_MUTEX_INITIALIZER };

void *check_need(void *memory)
{
	if (memory)
		return memory;
	fputs("sxrc check: out of memory\n", stderr);
	abort();
}

static int init_context(struct sxrc_context *context)
{
	struct check_context *c;
	int err = check.next.init_context(context);

	if (err)
		return err;

	c = check_need(calloc(1, sizeof(*c)));
	INIT_LIST_HEAD(&c->cqs);
	INIT_LIST_HEAD(&c->srqs);
	INIT_LIST_HEAD(&c->qps);
	context->layer = c;
	lock();
	list_add_tail(&c->node, &check.contexts);
	report_checking();
	unlock();
	return 0;
}

/* The kernel destroys what the program has left, and the records must not outlive that. */
static void end_context(struct sxrc_context *context)
{
	struct check_context *c = context->layer;
	struct check_srq *srq, *next_srq;
	struct check_qp *qp, *next_qp;
	struct check_cq *cq, *next_cq;

	lock();
	list_for_each_entry_safe(qp, next_qp, &c->qps, node) {
		qp_end(qp, "its device was closed");
		qp_forget(qp);
	}
	list_for_each_entry_safe(srq, next_srq, &c->srqs, node)
		srq_forget(srq);
	list_for_each_entry_safe(cq, next_cq, &c->cqs, node)
		cq_forget(cq);
	tdestroy(c->regions, free);
	list_del_init(&c->node);
	unlock();
	free(c);
}

static void events_overdue(const char *object, uint32_t events)
{
	lock();
	report(EVENT_NOT_ACKED, NULL,
	       "A %s is being destroyed with %u of its events read but not acknowledged. On any adapter this call waits until they are.",
	       object, events);
	unlock();
}

/* The child has no thread to start a held request, and must not start it a second time. */
static void before_fork(void)
{
	lock();
	hold_release_all();
}

/* It answers neither for its parent's findings, nor for its parent's QPs as it exits. */
static void in_child(void)
{
	struct check_context *c, *next;

	list_for_each_entry_safe(c, next, &check.contexts, node)
		list_del_init(&c->node);
	hold_init();
	report_forget();
	unlock();
}

static void conclude(int status, void *unused)
{
	struct check_context *c;
	struct timespec limit;
	struct check_qp *qp;
	int verdict;

	(void)unused;
	/* A signal handler may have called exit() in the middle of a verb. */
	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_sec += 2;
	if (pthread_mutex_timedlock(&check.lock, &limit)) {
		verdict = report_status(status);
	} else {
		list_for_each_entry(c, &check.contexts, node)
			list_for_each_entry(qp, &c->qps, node)
				qp_end(qp, "the process exited");
		report_repeats();
		verdict = report_status(status);
		pthread_mutex_unlock(&check.lock);
	}
	/* glibc goes on with the handlers that are left, and flushes the streams. */
	if (verdict != status)
		exit(verdict);
}

/* Registered this late, the handler runs after all other destructors, which may use verbs. */
static void __attribute__((destructor)) at_exit(void)
{
	if (check.next.init_context)
		on_exit(conclude, NULL);
}

static bool read_seed(void)
{
	const char *text = getenv("SXRC_CHECK_SEED");
	unsigned long long seed;
	char *end;

	check.seed = 1;
	if (!text || !*text)
		return true;

	seed = strtoull(text, &end, 10);
	check.seed = seed;
	if (isdigit((unsigned char)*text) && !*end && seed <= UINT32_MAX)
		return true;
	fprintf(stderr, "sxrc check: SXRC_CHECK_SEED is \"%s\", not a number from 0 to %u\n", text,
		UINT32_MAX);
	return false;
}

bool sxrc_layer_init(struct sxrc_ops *ops)
{
	if (!read_seed() || !report_init() || !like_init())
		return false;

	check.next = *ops;
	check.provoke = sxrc_setting_is_on("SXRC_CHECK_PROVOKE", true);
	INIT_LIST_HEAD(&check.queues);
	INIT_LIST_HEAD(&check.contexts);
	hold_init();
	sanitizer_init();
	sxrc_explain_init(true);
	pthread_atfork(before_fork, unlock, in_child);

	ops->init_context = init_context;
	ops->end_context = end_context;
	ops->events_overdue = events_overdue;
	cq_install(ops);
	memory_install(ops);
	poll_install(ops);
	post_install(ops);
	qp_install(ops);
	srq_install(ops);
	like_install(ops);
	return true;
}
