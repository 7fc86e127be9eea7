/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * From a burst of packets to IP datagrams. Callers hold RCU, with bottom halves
 * disabled, and pass a route that sxrc_route_update() has just approved.
 */
#ifndef SXRC_NET_TRANSMIT_H
#define SXRC_NET_TRANSMIT_H

#include "net/routing.h"
#include "transport/descriptor.h"

/* How packets of one size share a trip through the stack. */
enum sxrc_form {
	SXRC_FORM_SINGLE,	/* they do not */
	/* Complete packets on a list, which the stack unlinks before any card sees them. */
	SXRC_FORM_CHAIN,
	/* One set of IP and UDP headers for all. If it is segmented, each gets a UDP checksum. */
	SXRC_FORM_BLOCK,
};

/* How a descriptor is to leave. */
struct sxrc_manner {
	enum sxrc_form form;
	bool invites_marks;
};

/* An skb that is being filled with packets. */
struct sxrc_batch {
	struct sk_buff *skb;
	struct sk_buff *last;	/* of a chain */
	struct sxrc_manner manner;
	u32 size;		/* of each packet but the last */
	u32 count;
	u32 limit;
	u32 psn;		/* of its first packet */
	u32 length;		/* of a block: written so far, from the IP header on */
};

/*
 * This may leave @batch open, for the QP's next message. Flush it before another QP's.
 * With SXRC_REASON_QUEUE_FULL, nothing has left from @d's refused_psn on.
 */
enum sxrc_reason sxrc_udp_send(struct sxrc_batch *batch, struct sxrc_route *route,
			       struct sxrc_descriptor *d, struct sxrc_manner manner);
bool sxrc_udp_flush(struct sxrc_batch *batch, struct sxrc_route *route);
bool sxrc_udp_is_congested(const struct sxrc_route *route);

#endif /* SXRC_NET_TRANSMIT_H */
