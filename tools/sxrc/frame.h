/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From a captured frame to its RoCEv2 packets. Every byte of it is untrusted. */
#ifndef SXRC_FRAME_H
#define SXRC_FRAME_H

#include "event.h"

enum link_type {
	LINK_ETHERNET,
	LINK_COOKED,		/* what "tcpdump -i any" writes */
	LINK_COOKED2,
	LINK_RAW_IP,
	NUM_LINK_TYPES,
};

struct frame {
	enum link_type link;
	const u8 *data;
	u32 captured;		/* bytes at @data */
	u32 length;		/* bytes that there were */
	u64 number;
	u64 time;
};

/* Calls @fn for each packet: there are several in a GSO batch, and none in other traffic. */
void frame_decode(const struct frame *frame, event_fn fn, void *context);

#endif /* SXRC_FRAME_H */
