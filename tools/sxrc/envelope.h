/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What lies around a RoCE packet: a link's header, VLAN tags, tunnels, and IP or a GRH. */
#ifndef SXRC_ENVELOPE_H
#define SXRC_ENVELOPE_H

#include "frame.h"

/* The part of a frame that is yet to be read. The capture may end before it does. */
struct rest {
	const u8 *data;
	u32 captured;
	u32 length;
};

static inline void rest_skip(struct rest *rest, u32 size)
{
	u32 present = min(size, rest->captured);

	rest->data += present;
	rest->captured -= present;
	rest->length -= size;
}

static inline struct rest rest_first(struct rest rest, u32 size)
{
	size = min(size, rest.length);
	return (struct rest) { rest.data, min(size, rest.captured), size };
}

struct envelope {
	struct omission omission;	/* if it has a reason, nothing else is valid */
	const u8 *ip;			/* the innermost IP header, or RoCEv1's GRH */
	const char *flaw;		/* if set, why the payload is no valid RoCE */
	struct rest rest;		/* from the BTH through the ICRC */
	struct sighting sighting;
};

bool link_type_is_known(u32 link);
void envelope_open(struct envelope *envelope, const struct frame *frame);

#endif /* SXRC_ENVELOPE_H */
