/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A descriptor only borrows its payload. One that has to wait, in an inbox, a hold
 * or for a fault rule, becomes a parcel, which has a copy. The skb that it came in may be
 * a large batch, or pin a NIC's pages.
 */
#ifndef SXRC_RUNTIME_PARCEL_H
#define SXRC_RUNTIME_PARCEL_H

#include "net/receive.h"
#include "transport/hold.h"

struct sxrc_parcel {
	union {
		struct list_head node;
		struct sxrc_early early;	/* while an engine holds it */
	};
	struct sxrc_packet packet;
	struct sxrc_path path;
	struct sk_buff *skb;
	enum sxrc_reason flaw;

	/* Set once fault rules have seen it, so that they do not again. */
	bool judged;
	u32 qpn;
	ktime_t due;
};

struct sxrc_parcel *sxrc_parcel_make(const struct sxrc_descriptor *d);
void sxrc_parcel_free(struct sxrc_parcel *parcel);

/* The memory that it holds on to. */
static inline u32 sxrc_parcel_size(const struct sxrc_parcel *parcel)
{
	return sizeof(*parcel) + parcel->skb->truesize;
}

#endif /* SXRC_RUNTIME_PARCEL_H */
