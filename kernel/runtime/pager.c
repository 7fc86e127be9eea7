// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/delay.h>
#include <linux/sizes.h>

#include "runtime/run.h"
#include "runtime/trace.h"
#include "transport/env.h"

/* A QP waits for all that one fault brings in. */
#define MAX_AHEAD	SZ_1M

static struct workqueue_struct *workers;

static void fetch(struct work_struct *work)
{
	struct sxrc_qp *qp = container_of(work, struct sxrc_qp, pager.work.work);
	struct sxrc_pager *pager = &qp->pager;
	u64 reached = pager->fault.address;
	struct sxrc_run *run;
	int err;

	err = sxrc_pages_fetch(pager->pages, &reached, pager->length,
			       pager->fault.write ? SXRC_FETCH_WRITE : 0);
	sxrc_pages_put(pager->pages);
	/* Only the first page is known to be needed. */
	pager->failed = err == -EFAULT && reached == pager->fault.address;
	if (err == -ENOMEM)
		msleep(20);
	/* Pairs with is_busy(). */
	smp_store_release(&pager->busy, false);

	run = sxrc_run_begin();
	sxrc_qp_wake(run, qp, SXRC_WAKE_PAGE);
	sxrc_run_end(run);
}

/* If it is not, note how the last fault ended. */
static bool is_busy(struct sxrc_pager *pager)
{
	/* Pairs with fetch(). */
	if (smp_load_acquire(&pager->busy))
		return true;
	if (pager->awaited && pager->failed) {
		pager->failure = pager->fault;
		pager->has_failure = true;
	}
	pager->awaited = false;
	return false;
}

static bool take_failure(struct sxrc_pager *pager, const struct sxrc_page_fault *fault)
{
	const struct sxrc_page_fault *failure = &pager->failure;

	if (!pager->has_failure || failure->address != fault->address ||
	    failure->key != fault->key || failure->write != fault->write)
		return false;
	pager->has_failure = false;
	return true;
}

static void start(struct sxrc_qp *qp, struct sxrc_pages *pages, const struct sxrc_page_fault *fault,
		  u32 length)
{
	struct sxrc_pager *pager = &qp->pager;
	u32 delay = sxrc_faults_exist(&qp->dev->faults) ? sxrc_faults_page_delay(qp) : 0;

	/* Its MR lets go only once this run has ended. */
	kref_get(&pages->ref);
	pager->pages = pages;
	pager->fault = *fault;
	pager->length = length;
	pager->awaited = true;
	pager->busy = true;

	sxrc_env_count(&qp->engine, SXRC_COUNT_PAGE_FAULTS, 1);
	trace_sxrc_page_fault(qp, &(struct sxrc_page_range) {
		fault->key, fault->address, PFN_UP(length)
	});
	queue_delayed_work(workers, &pager->work, msecs_to_jiffies(delay));
}

enum sxrc_verdict sxrc_pager_find(struct sxrc_qp *qp, const struct sxrc_access *access,
				  struct sxrc_span *span, u32 ahead)
{
	struct sxrc_page_fault fault = { .key = access->key, .write = sxrc_access_writes(access) };
	struct sxrc_pages *pages = sxrc_pages_of(span->pages);
	u64 end = span->start + span->length;
	bool busy;

	if (sxrc_pages_borrow(span, fault.write, &fault.address))
		return SXRC_GRANTED;

	/* No descriptor may follow, to end this access through a window. */
	if (sxrc_access_is_remote(access))
		sxrc_key_end_access(&qp->keys);

	busy = is_busy(&qp->pager);
	if (take_failure(&qp->pager, &fault))
		return SXRC_DENIED_UNMAPPED;

	/* Nobody has checked that what lies ahead is in the region. */
	end += min3((u64)ahead, (u64)MAX_AHEAD, sxrc_pages_end(pages) - end);
	/* The end of the fault in progress brings this access back too. */
	if (!busy)
		start(qp, pages, &fault, end - fault.address);
	return SXRC_ABSENT;
}

void sxrc_pager_prepare(struct sxrc_pager *pager)
{
	INIT_DELAYED_WORK(&pager->work, fetch);
}

void sxrc_pager_stop(struct sxrc_pager *pager)
{
	if (cancel_delayed_work_sync(&pager->work))
		sxrc_pages_put(pager->pages);
}

int sxrc_pager_init(void)
{
	/* These sleep, and no QP's fault is to wait for another's. */
	workers = alloc_workqueue("sxrc_pager", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return workers ? 0 : -ENOMEM;
}

void sxrc_pager_exit(void)
{
	destroy_workqueue(workers);
}
