/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Socket buffers as spans, so that cursors can read and fill them. */
#ifndef SXRC_NET_SKB_H
#define SXRC_NET_SKB_H

#include <linux/netdevice.h>

#include "mem/cursor.h"
#include "wire/ip.h"

/* What one skb holds, of packets that share a trip through the stack. */
#define SXRC_MAX_BATCH_BYTES	(GSO_LEGACY_MAX_SIZE - 1 - SXRC_IPV6_SIZE - SXRC_UDP_SIZE)
#define SXRC_MAX_BATCH_PACKETS	64U

/* Unlinking a chain puts any tunnel's headers before each packet, without a check. */
#define SXRC_CHAIN_HEADROOM	512

struct sxrc_skb_view {
	struct sxrc_span spans[1 + MAX_SKB_FRAGS];
};

struct sk_buff *sxrc_skb_alloc(u32 headroom, u32 headers, u32 length);
struct sxrc_cursor sxrc_skb_cursor(const struct sk_buff *skb, struct sxrc_span *spans);

#endif /* SXRC_NET_SKB_H */
