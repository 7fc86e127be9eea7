/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What passes between the engine and a link: the headers of a burst of packets,
 * where their payload lies, and the path they take.
 */
#ifndef SXRC_TRANSPORT_DESCRIPTOR_H
#define SXRC_TRANSPORT_DESCRIPTOR_H

#include <rdma/sxrc-abi.h>

#include "mem/cursor.h"
#include "transport/share.h"

/* It only borrows payload and path, for the call that it is passed to. */
struct sxrc_descriptor {
	struct sxrc_packet packet;
	struct sxrc_cursor payload;
	const struct sxrc_path *path;
	bool more;		/* another small message follows at once; else flush now */

	/* Only on the way out. */
	bool is_repair;		/* it is sent again, out of order */
	u32 refused_psn;	/* if the link refuses it: where what did not leave begins */
	struct sxrc_share *share;
};

/* Room for the engine to describe what it sends. Valid until its next call. */
struct sxrc_outgoing {
	struct sxrc_descriptor desc;
	struct sxrc_path path;
	struct sxrc_span spans[SXRC_MAX_SGE];
	u8 words[SXRC_WHOLE_WORDS];	/* the payload that answers a short READ */
};

/* Narrow a descriptor to the @count packets that follow its first @skip. */
static inline void sxrc_descriptor_slice(struct sxrc_descriptor *d, u32 skip, u32 count)
{
	sxrc_cursor_skip(&d->payload, skip * d->packet.mtu);
	sxrc_packet_slice(&d->packet, skip, count);
}

#endif /* SXRC_TRANSPORT_DESCRIPTOR_H */
