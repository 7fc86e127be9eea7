/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The pages that an on-demand region has at present: a sparse copy of its process's page
 * table. Nothing is pinned. An MMU notifier removes each page before the process loses
 * it, and waits for the copies that are in progress.
 *
 * The core's ib_umem_odp would not do: a run cannot take its mutex, and its arrays
 * grow with a region's size rather than with its use.
 */
#ifndef SXRC_RUNTIME_PAGES_H
#define SXRC_RUNTIME_PAGES_H

#include <linux/kref.h>
#include <linux/mmu_notifier.h>

#include "runtime/device.h"

/* Without it, none of this is built, and no region is on demand. */
#define SXRC_HAS_PAGING IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING)

struct sxrc_watch {
	struct mmu_interval_notifier notifier;
	struct sxrc_pages *pages;
};

struct sxrc_pages {
	struct kref ref;		/* of its MR, and of each fault */
	struct sxrc_device *dev;
	u32 key;			/* for traces */
	struct sxrc_watch watch;

	/* Reclaim takes this lock, so nothing is allocated under it. */
	struct mutex lock;		/* serialises changes to the rest */
	struct xarray table;		/* kernel addresses, by the process's page number */
	u64 faulted;
	u64 prefetched;
	u64 invalidated;
};

/* For traces: so many pages, none of them before @address in the region's process. */
struct sxrc_page_range {
	u32 key;
	u64 address;
	u64 count;
};

enum sxrc_fetch_flags {
	SXRC_FETCH_WRITE	= BIT(0),
	SXRC_FETCH_ADVISED	= BIT(1),	/* by the program; no QP waits */
	SXRC_FETCH_RESIDENT	= BIT(2),	/* only what the process has already */
};

/* A mapping and its spans carry the handle where others have a list of pages. */
static inline void * const *sxrc_pages_handle(struct sxrc_pages *pages)
{
	return (void * const *)pages;
}

static inline struct sxrc_pages *sxrc_pages_of(void * const *handle)
{
	return (struct sxrc_pages *)handle;
}

static inline u64 sxrc_pages_end(const struct sxrc_pages *pages)
{
	return (u64)pages->watch.notifier.interval_tree.last + 1;
}

/* These may sleep. */
struct sxrc_pages *sxrc_pages_create(struct sxrc_device *dev, u64 start, u64 length);
void sxrc_pages_put(struct sxrc_pages *pages);
int sxrc_pages_fetch(struct sxrc_pages *pages, u64 *address, u64 length, u32 flags);

/* These are for a run. */
bool sxrc_pages_borrow(struct sxrc_span *span, bool write, u64 *absent);
void __sxrc_pages_return(void);

DECLARE_PER_CPU(bool, sxrc_pages_borrowed);

/* At the end of a turn: its spans are no longer in use. */
static inline void sxrc_pages_return(void)
{
	if (SXRC_HAS_PAGING && unlikely(__this_cpu_read(sxrc_pages_borrowed)))
		__sxrc_pages_return();
}

#endif /* SXRC_RUNTIME_PAGES_H */
