/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Frames that yield no packet: why each was left out, and the account of them all. */
#ifndef SXRC_OMISSION_H
#define SXRC_OMISSION_H

#include "compat/base.h"

#define OMISSION_EXAMPLES 4

enum omission_reason {
	OMIT_NOTHING,
	OMIT_LINK_TYPE,
	OMIT_ETHERTYPE,
	OMIT_PAUSE,
	OMIT_IP_PROTOCOL,
	OMIT_UDP_PORT,
	OMIT_FRAGMENT,
	OMIT_TUNNEL,
	OMIT_CUT,
	OMIT_MALFORMED,
	NUM_OMISSION_REASONS,
};

struct omission {
	enum omission_reason reason;
	u32 value;		/* the type, protocol or port that the reason speaks of */
};

struct omissions {
	u64 total;
	struct omitted {
		u64 frames;
		u32 examples[OMISSION_EXAMPLES], example_count;
		bool more_values;
	} by_reason[NUM_OMISSION_REASONS];
};

void omissions_add(struct omissions *all, struct omission omission);
/* On standard error, and only if there are any. */
void omissions_print(const struct omissions *all, u64 frames);

#endif /* SXRC_OMISSION_H */
