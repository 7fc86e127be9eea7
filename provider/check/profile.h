/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What an adapter offers, read from a file. A profile is the output of "ibv_devinfo -v",
 * with lines that start with "sxrc." for what that does not show. The tool reads it too,
 * to refuse a bad one before the program starts.
 */
#ifndef SXRC_CHECK_PROFILE_H
#define SXRC_CHECK_PROFILE_H

#include "compat/base.h"

/* By their names in a listing. A profile that leaves one out does not limit it. */
#define PROFILE_LIMITS(limit)									\
	limit(max_mr_size), limit(max_qp), limit(max_qp_wr), limit(max_sge), limit(max_sge_rd),	\
	limit(max_cq), limit(max_cqe), limit(max_mr), limit(max_pd), limit(max_qp_rd_atom),	\
	limit(max_qp_init_rd_atom), limit(max_mcast_grp), limit(max_srq), limit(max_srq_wr),	\
	limit(max_srq_sge)

enum feature {
	FEATURE_UC		= 1 << 0,
	FEATURE_UD		= 1 << 1,
	FEATURE_ATOMICS		= 1 << 2,
	FEATURE_RESIZE_CQ	= 1 << 3,
	FEATURE_REREG_MR	= 1 << 4,
	FEATURE_EXTENDED_CQ	= 1 << 5,
	FEATURE_EXTENDED_SEND	= 1 << 6,
	FEATURE_ON_DEMAND	= 1 << 7,
	FEATURE_DEVICE_MEMORY	= 1 << 8,
};

/* Whose way of laying out queues decides their sizes. */
enum rounding {
	ROUNDING_MLX4	= 1 << 0,
	ROUNDING_MLX5	= 1 << 1,
};

struct profile {
#define PROFILE_FIELD(name) name
	u64 PROFILE_LIMITS(PROFILE_FIELD);
	u64 max_inline_data;
	u64 device_cap_flags;
	u32 lacks;		/* enum feature */
	u32 rounding;		/* zero or one of enum rounding */
	u32 must_fit;		/* any of them: a queue that one has no room for is refused */
	bool srq_error_is_plain;	/* a wrong SRQ number gives REM_INV_REQ_ERR */
};

bool profile_is_built_in(const char *name);
/* @name is a built-in profile, or else a file. Prints what is wrong, and returns false. */
bool profile_load(const char *name, struct profile *profile);

#endif /* SXRC_CHECK_PROFILE_H */
