/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a key opens, and the rules for using and changing that. The simulator runs
 * these; key.c adds the table and the locks. A key is a 24-bit index and an 8-bit
 * tag, and a region's lkey and rkey are the same. An MW is a memory window.
 */
#ifndef SXRC_MEM_REGION_H
#define SXRC_MEM_REGION_H

#include "mem/access.h"

#define SXRC_KEY_TAG_BITS	8
#define SXRC_KEY_TAG		0xffU

enum sxrc_region_type {
	SXRC_REGION_FIXED,	/* user memory, or the kernel's DMA MR */
	SXRC_REGION_FAST,
	SXRC_REGION_MW_1,
	SXRC_REGION_MW_2,
};

/* The pages that a fast region will have after its next REG_MR. */
struct sxrc_page_list {
	void **pages;
	u32 count;
	u32 capacity;
	u32 offset;
	u8 page_shift;
};

struct sxrc_region {
	enum sxrc_region_type type;
	atomic_t bound_mws;	/* -1 while none may be bound to it */
	void **pages;		/* of a fast region */
	struct sxrc_page_list staged;

	/* Work requests change these, unless the type is fixed. */
	bool valid;
	u32 key;
	u32 qpn;		/* the only QP that a type 2 MW admits */
	struct sxrc_region *parent;
	struct sxrc_mapping mapping;
};

enum sxrc_verdict sxrc_region_check(const struct sxrc_region *region, u32 qpn,
				    struct sxrc_access *access, struct sxrc_span *span);

/* Work requests. These return NULL, or why they refuse, in words that follow "because". */
const char *sxrc_region_register(struct sxrc_region *region, const struct sxrc_send_wqe *wqe);
const char *sxrc_region_bind(struct sxrc_region *mw, struct sxrc_region *mr, u32 qpn,
			     const struct sxrc_send_wqe *wqe);
const char *sxrc_region_invalidate(struct sxrc_region *region, u32 qpn, u32 key, bool remote);

/* Verbs. */
int sxrc_region_suspend(struct sxrc_region *region);
void sxrc_region_resume(struct sxrc_region *region);
void sxrc_region_unbind(struct sxrc_region *region);

#endif /* SXRC_MEM_REGION_H */
