/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Socket buffers as spans, so that cursors can read and fill them. */
#ifndef SXRC_NET_SKB_H
#define SXRC_NET_SKB_H

#include <linux/skbuff.h>

#include "mem/cursor.h"

struct sxrc_skb_view {
	struct sxrc_span spans[1 + MAX_SKB_FRAGS];
};

struct sk_buff *sxrc_skb_alloc(u32 headroom, u32 headers, u32 length);
struct sxrc_cursor sxrc_skb_cursor(const struct sk_buff *skb, struct sxrc_span *spans);

#endif /* SXRC_NET_SKB_H */
