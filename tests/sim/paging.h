/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * On-demand paging. While it is on, every region starts without pages, a fault takes
 * time, and pages are taken away again at random.
 */
#ifndef SXRC_SIM_PAGING_H
#define SXRC_SIM_PAGING_H

#include "region.h"

struct paging {
	bool on;
	u32 eviction;		/* how often an access finds a page just taken, in percent */
	u64 least_delay;
	u64 most_delay;
};

/* A QP has one at a time. */
struct page_fault {
	struct region *region;	/* NULL if there is none */
	u32 first, last;
	enum page_state wanted;
	u64 ends_at;
};

struct qp;

extern struct paging paging;

void paging_randomise(void);
/* End the QP's fault, if its time has come. */
void paging_advance(struct qp *qp);

#endif /* SXRC_SIM_PAGING_H */
