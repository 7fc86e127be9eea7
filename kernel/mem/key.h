/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Keys, and the regions that they open. A key is a random 24-bit index and an
 * 8-bit tag; a region's lkey and rkey are the same.
 *
 * The data path looks regions up under sxrc_srcu, so whoever frees one first
 * removes its key and waits for a grace period. Work requests can change fast
 * regions and windows, and cannot wait: those have a lock, which a remote access
 * holds until it is over. Once an invalidation has completed, no peer is still
 * touching the memory.
 */
#ifndef SXRC_MEM_KEY_H
#define SXRC_MEM_KEY_H

#include <linux/srcu.h>
#include <linux/xarray.h>

#include "mem/access.h"

#define SXRC_KEY_TAG_BITS	8
#define SXRC_KEY_TAG		0xffU

extern struct srcu_struct sxrc_srcu;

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
	atomic_t windows;	/* bound to it; -1 while none may be */
	void **pages;		/* its own, unless it is a window */
	struct sxrc_page_list staged;

	spinlock_t turnstile;	/* held while waiting for the lock */
	rwlock_t lock;		/* guards the rest, unless the type is fixed */
	bool valid;
	u32 key;
	u32 qpn;		/* the only QP that a type 2 window admits */
	struct sxrc_region *parent;
	struct sxrc_mapping mapping;
};

/* What a QP holds on to during a turn. */
struct sxrc_key_hold {
	struct sxrc_region *recent;	/* saves looking the same key up again */
	struct sxrc_region *pinned;	/* locked for a remote access */
};

/* These may sleep. */
int sxrc_key_add(struct xarray *keys, struct sxrc_region *region);
void sxrc_key_remove(struct xarray *keys, struct sxrc_region *region);
int sxrc_region_suspend(struct sxrc_region *region);
void sxrc_region_resume(struct sxrc_region *region);

/* These need sxrc_srcu, and bottom halves disabled. */
enum sxrc_verdict sxrc_key_access(struct xarray *keys, u32 qpn, struct sxrc_access *access,
				  struct sxrc_span *span, struct sxrc_key_hold *hold);
const char *sxrc_key_register(struct xarray *keys, const void *pd, const struct sxrc_send_wqe *wqe);
const char *sxrc_key_bind(struct xarray *keys, const void *pd, u32 qpn, bool allow_type_2,
			  const struct sxrc_send_wqe *wqe);
const char *sxrc_key_invalidate(struct xarray *keys, const void *pd, u32 qpn, u32 key,
				bool remote);

static inline void sxrc_key_unpin(struct sxrc_key_hold *hold)
{
	if (!hold->pinned)
		return;
	__acquire(&hold->pinned->lock);
	read_unlock(&hold->pinned->lock);
	hold->pinned = NULL;
}

#endif /* SXRC_MEM_KEY_H */
