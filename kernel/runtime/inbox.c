// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sizes.h>

#include "runtime/inbox.h"

/* A full window of the largest packets, and sixteen of those for a device. */
#define MAX_QP_BYTES		SZ_4M
#define MAX_DEVICE_BYTES	SZ_64M
#define CLOSED			U32_MAX

/* Takes over @parcel, and wakes the QP. @run may be NULL. The caller holds RCU. */
void sxrc_inbox_add(struct sxrc_run *run, struct sxrc_qp *qp, struct sxrc_parcel *parcel)
{
	struct sxrc_device *dev = qp->dev;
	unsigned long flags;
	bool room, closed;

	spin_lock_irqsave(&qp->lock, flags);
	closed = qp->inbox_bytes == CLOSED;
	room = qp->inbox_bytes < MAX_QP_BYTES && atomic_read(&dev->inbox_bytes) < MAX_DEVICE_BYTES;
	if (room) {
		qp->inbox_bytes += sxrc_parcel_size(parcel);
		atomic_add(sxrc_parcel_size(parcel), &dev->inbox_bytes);
		list_add_tail(&parcel->node, &qp->inbox);
	}
	spin_unlock_irqrestore(&qp->lock, flags);

	if (room) {
		sxrc_qp_wake(run, qp, SXRC_WAKE_OTHER);
		return;
	}
	sxrc_device_explain(dev, qp->engine.qpn, closed ? SXRC_REASON_NO_QP : SXRC_REASON_INBOX_FULL,
			    "QP %u dropped a packet: %s", qp->engine.qpn,
			    closed ? "it is being destroyed" : "they arrive faster than it takes them");
	sxrc_parcel_free(parcel);
}

/* For the owner. Returns the oldest parcel, or NULL. */
struct sxrc_parcel *sxrc_inbox_take(struct sxrc_qp *qp)
{
	struct sxrc_parcel *parcel;
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	parcel = list_first_entry_or_null(&qp->inbox, struct sxrc_parcel, node);
	if (parcel) {
		list_del(&parcel->node);
		qp->inbox_bytes -= sxrc_parcel_size(parcel);
		atomic_sub(sxrc_parcel_size(parcel), &qp->dev->inbox_bytes);
	}
	spin_unlock_irqrestore(&qp->lock, flags);
	return parcel;
}

/* Empty the inbox of a QP that is being retired, and let nothing more in. */
void sxrc_inbox_close(struct sxrc_qp *qp)
{
	struct sxrc_parcel *parcel, *next;
	LIST_HEAD(parcels);

	spin_lock_irq(&qp->lock);
	atomic_sub(qp->inbox_bytes, &qp->dev->inbox_bytes);
	qp->inbox_bytes = CLOSED;
	list_splice_init(&qp->inbox, &parcels);
	spin_unlock_irq(&qp->lock);

	list_for_each_entry_safe(parcel, next, &parcels, node)
		sxrc_parcel_free(parcel);
}
