/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What went wrong with a connection, in words. */
#ifndef SXRC_VERDICT_H
#define SXRC_VERDICT_H

#include "tally.h"

/* One end of a connection, with what it sent and what it was sent. */
struct end {
	char address[INET6_ADDRSTRLEN];
	u32 qpn;		/* zero if it is not known */
	char name[80];
	const struct tally *out, *in;
};

struct verdict {
	const char *name;	/* stable; NULL if nothing went wrong for good */
	u64 frame;
	char text[512];
};

/* The first refusal. Without one, it is what the capture's end leaves stuck. */
struct verdict verdict_of(const struct end ends[2], enum sxrc_service service);

#endif /* SXRC_VERDICT_H */
