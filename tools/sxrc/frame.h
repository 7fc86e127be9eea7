/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From a captured frame to its RoCE packets. Every byte of it is untrusted. */
#ifndef SXRC_FRAME_H
#define SXRC_FRAME_H

#include "event.h"
#include "omission.h"

/* As capture files number them. */
enum link_type {
	LINK_ETHERNET	= 1,
	LINK_RAW_IP	= 101,
	LINK_COOKED	= 113,	/* what "tcpdump -i any" writes */
	LINK_IPV4	= 228,
	LINK_IPV6	= 229,
	LINK_COOKED2	= 276,
};

struct frame {
	u32 link;
	const u8 *data;
	u32 captured;		/* bytes at @data */
	u32 length;		/* bytes that there were */
	u64 number;
	u64 time;
	u32 interface;
	const char *interface_name;	/* or NULL */
};

/* Calls @fn for each packet, of which a GSO batch has several, or says why there is none. */
struct omission frame_decode(const struct frame *frame, event_fn fn, void *context);

#endif /* SXRC_FRAME_H */
