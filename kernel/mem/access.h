/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The protection check. Every byte of registered memory that the device reads
 * or writes is reached through a span that this check has granted.
 */
#ifndef SXRC_MEM_ACCESS_H
#define SXRC_MEM_ACCESS_H

#include <rdma/sxrc-abi.h>

#include "mem/cursor.h"

/* What a key opens. On demand, @offset is the address of @iova in its process. */
struct sxrc_mapping {
	const void *pd;		/* only ever compared */
	void * const *pages;	/* NULL if addresses are kernel pointers */
	u64 iova;
	u64 length;
	u64 offset;		/* of @iova within @pages */
	u32 rights;		/* enum sxrc_access_flags */
	u8 page_shift;
	bool on_demand;		/* then @pages is a handle, for sxrc_env_find_pages() */
};

struct sxrc_access {
	const void *pd;
	u64 addr;
	u32 length;		/* if zero, only the key is checked */
	u32 key;
	u32 rights;		/* none for a local read */
	/* Only memory on demand needs these two. */
	u32 unused;		/* bytes at its end that are checked now, and used later */
	u32 beyond;		/* bytes after its end that belong to the same buffer */
	u64 excess;		/* result: how far out of bounds it is */
};

enum sxrc_verdict {
	SXRC_GRANTED,
	SXRC_ON_DEMAND,		/* granted, but the span's pages have yet to be found */
	SXRC_ABSENT,		/* one of them is being brought in */
	SXRC_DENIED_UNMAPPED,	/* or cannot be */
	SXRC_DENIED_KEY,
	SXRC_DENIED_DOMAIN,
	SXRC_DENIED_RIGHTS,
	SXRC_DENIED_START,
	SXRC_DENIED_END,
};

static inline bool sxrc_access_is_remote(const struct sxrc_access *access)
{
	return access->rights & ~(SXRC_ACCESS_LOCAL_WRITE | SXRC_ACCESS_MW_BIND);
}

static inline bool sxrc_access_writes(const struct sxrc_access *access)
{
	return access->rights &
	       (SXRC_ACCESS_LOCAL_WRITE | SXRC_ACCESS_REMOTE_WRITE | SXRC_ACCESS_REMOTE_ATOMIC);
}

enum sxrc_verdict sxrc_mapping_check(const struct sxrc_mapping *mapping,
				     struct sxrc_access *access, struct sxrc_span *span);

#endif /* SXRC_MEM_ACCESS_H */
