/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The protection check. Every byte of registered memory that the device reads
 * or writes is reached through a span that this check has granted.
 */
#ifndef SXRC_MEM_ACCESS_H
#define SXRC_MEM_ACCESS_H

#include <rdma/sxrc-abi.h>

#include "mem/cursor.h"

/* What a key opens. */
struct sxrc_mapping {
	const void *pd;		/* only ever compared */
	void * const *pages;	/* NULL if addresses are kernel pointers */
	u64 iova;
	u64 length;
	u64 offset;		/* of @iova within @pages */
	u32 rights;		/* enum sxrc_access_flags */
	u8 page_shift;
};

struct sxrc_access {
	const void *pd;
	u64 addr;
	u32 length;		/* if zero, only the key is checked */
	u32 key;
	u32 rights;		/* none for a local read */
	u64 excess;		/* result: how far out of bounds it is */
};

enum sxrc_verdict {
	SXRC_GRANTED,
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

enum sxrc_verdict sxrc_mapping_check(const struct sxrc_mapping *mapping,
				     struct sxrc_access *access, struct sxrc_span *span);

#endif /* SXRC_MEM_ACCESS_H */
