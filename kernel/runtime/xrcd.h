/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* An XRC domain. To the data path it is only an identity; the rest is for people. */
#ifndef SXRC_RUNTIME_XRCD_H
#define SXRC_RUNTIME_XRCD_H

#include <rdma/ib_verbs.h>

#include "runtime/process.h"

struct sxrc_xrcd {
	struct ib_xrcd ibxrcd;
	u32 number;
	kuid_t user;			/* who made it; not valid for a kernel user */
	struct sxrc_process creator;
	char *path;			/* of its file; set once, under the device's xrc_lock */
};

static inline struct sxrc_xrcd *to_sxrc_xrcd(struct ib_xrcd *ibxrcd)
{
	return container_of(ibxrcd, struct sxrc_xrcd, ibxrcd);
}

/* NULL if it has no file, or no provider has named it. */
static inline const char *sxrc_xrcd_path(const struct sxrc_xrcd *xrcd)
{
	/* Pairs with the store in name_file(). */
	return smp_load_acquire(&xrcd->path);
}

/* The last @limit bytes of a path, or fewer so as to start with a whole character. */
static inline const char *sxrc_path_tail(const char *path, size_t limit)
{
	size_t length = strlen(path);

	if (length <= limit)
		return path;
	for (path += length - limit; (*path & 0xc0) == 0x80; path++)
		;
	return path;
}

#endif /* SXRC_RUNTIME_XRCD_H */
