/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A QP's page fault. A run cannot sleep, so a worker fetches the pages and then wakes the
 * QP, which tries its access again. Each QP has a worker of its own, and one fault at a time.
 */
#ifndef SXRC_RUNTIME_PAGER_H
#define SXRC_RUNTIME_PAGER_H

#include "runtime/pages.h"

struct sxrc_page_fault {
	u64 address;			/* of a page, in the region's process */
	u32 key;
	bool write;
};

struct sxrc_pager {
	struct delayed_work work;
	bool busy;			/* while it is set, the next four are the worker's */
	struct sxrc_pages *pages;
	struct sxrc_page_fault fault;
	u32 length;
	bool failed;

	/* These always belong to the QP's owner. */
	bool awaited;			/* the outcome of @fault is still of interest */
	bool has_failure;
	struct sxrc_page_fault failure;	/* to be reported to the next such access */
};

/* The requests that faulted are gone, and later ones must not hear of their failure. */
static inline void sxrc_pager_forget(struct sxrc_pager *pager)
{
	pager->awaited = false;
	pager->has_failure = false;
}

#if SXRC_HAS_PAGING
void sxrc_pager_prepare(struct sxrc_pager *pager);
/* For a QP that is retired. It may sleep, for as long as a fault takes. */
void sxrc_pager_stop(struct sxrc_pager *pager);

int sxrc_pager_init(void);
void sxrc_pager_exit(void);
#else
static inline void sxrc_pager_prepare(struct sxrc_pager *pager) {}
static inline void sxrc_pager_stop(struct sxrc_pager *pager) {}
static inline int sxrc_pager_init(void) { return 0; }
static inline void sxrc_pager_exit(void) {}
#endif

/* As sxrc_env_find_pages(). */
enum sxrc_verdict sxrc_pager_find(struct sxrc_qp *qp, const struct sxrc_access *access,
				  struct sxrc_span *span, u32 ahead);

#endif /* SXRC_RUNTIME_PAGER_H */
