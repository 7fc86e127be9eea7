/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The releases of libibverbs that the provider knows. Its links, its refusal and
 * sxrc doctor all follow this table; build.mk reads the first column.
 */
#ifndef SXRC_RELEASES_H
#define SXRC_RELEASES_H

static const struct sxrc_releases {
	unsigned int interface;		/* the N of IBVERBS_PRIVATE_N */
	unsigned int oldest, newest;
} sxrc_releases[] = {
	{ 34, 44, 56 },
	{ 57, 57, 58 },
	{ 59, 59, 63 },
	{ 64, 64, 64 },
	{ 65, 65, 65 },
};

#define SXRC_OLDEST_RELEASE	(sxrc_releases[0].oldest)
#define SXRC_NEWEST_RELEASE	(sxrc_releases[ARRAY_SIZE(sxrc_releases) - 1].newest)

#endif /* SXRC_RELEASES_H */
