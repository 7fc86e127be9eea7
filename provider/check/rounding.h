/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sizes that Mellanox's two providers give a queue. */
#ifndef SXRC_CHECK_ROUNDING_H
#define SXRC_CHECK_ROUNDING_H

#include "profile.h"

/* Raises @cap to what the adapter grants. Returns false if its send queue is not so large. */
bool round_qp(enum rounding rounding, const struct profile *profile,
	      const struct ibv_qp_init_attr_ex *attr, struct ibv_qp_cap *cap);

/* For a CQ or an SRQ. */
u32 round_entries(u32 entries);

#endif /* SXRC_CHECK_ROUNDING_H */
