// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/parcel.h"

static struct sk_buff *copy_payload(const struct sxrc_descriptor *d)
{
	struct sk_buff *skb = sxrc_skb_alloc(0, 0, d->packet.length);
	struct sxrc_cursor to, from = d->payload;
	struct sxrc_skb_view view;

	if (!skb)
		return NULL;
	to = sxrc_skb_cursor(skb, view.spans);
	sxrc_cursor_copy(&to, &from, d->packet.length);
	return skb;
}

/* Returns NULL if memory is short. */
struct sxrc_parcel *sxrc_parcel_make(const struct sxrc_descriptor *d)
{
	struct sk_buff *skb = copy_payload(d);
	struct sxrc_parcel *parcel = skb ? kmalloc(sizeof(*parcel), GFP_ATOMIC | __GFP_NOWARN) : NULL;

	if (parcel)
		*parcel = (struct sxrc_parcel) { .packet = d->packet, .path = *d->path, .skb = skb };
	else
		consume_skb(skb);
	return parcel;
}

void sxrc_parcel_free(struct sxrc_parcel *parcel)
{
	consume_skb(parcel->skb);
	kfree(parcel);
}
