// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The contents of the packets that an engine holds, and the bounds on their memory. */
#include <linux/sizes.h>

#include "runtime/parcel.h"
#include "runtime/qp.h"
#include "transport/env.h"

/* Beyond these, a peer has to send again what came early. */
#define MAX_QP_BYTES		SZ_16M
#define MAX_DEVICE_BYTES	SZ_64M

struct sxrc_early *sxrc_env_keep(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	struct sxrc_qp *qp = sxrc_engine_qp(e);
	struct sxrc_parcel *parcel;
	u32 size;

	if (qp->held_bytes >= MAX_QP_BYTES || atomic_read(&qp->dev->held_bytes) >= MAX_DEVICE_BYTES)
		return NULL;
	parcel = sxrc_parcel_make(d);
	if (!parcel)
		return NULL;

	size = sxrc_parcel_size(parcel);
	qp->held_bytes += size;
	atomic_add(size, &qp->dev->held_bytes);
	return &parcel->early;
}

void sxrc_env_unpack(struct sxrc_early *early, struct sxrc_outgoing *room)
{
	const struct sxrc_parcel *parcel = container_of(early, struct sxrc_parcel, early);

	/* A copy has 64 KiB at most. */
	BUILD_BUG_ON(ARRAY_SIZE(room->spans) <= SZ_64K / PAGE_SIZE);
	room->desc = (struct sxrc_descriptor) {
		.packet = parcel->packet,
		.payload = sxrc_skb_cursor(parcel->skb, room->spans),
		.path = &parcel->path,
	};
}

void sxrc_env_discard(struct sxrc_engine *e, struct sxrc_early *early)
{
	struct sxrc_parcel *parcel = container_of(early, struct sxrc_parcel, early);
	struct sxrc_qp *qp = sxrc_engine_qp(e);

	qp->held_bytes -= sxrc_parcel_size(parcel);
	atomic_sub(sxrc_parcel_size(parcel), &qp->dev->held_bytes);
	sxrc_parcel_free(parcel);
	sxrc_key_end_access(&qp->keys);
}
