// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sizes.h>

#include "net/receive.h"
#include "runtime/inbox.h"
#include "runtime/link.h"
#include "runtime/owner.h"

/* A full window of the largest packets, and sixteen of those for a device. */
#define MAX_QP_BYTES		SZ_4M
#define MAX_DEVICE_BYTES	SZ_64M
#define CLOSED			U32_MAX

/* The start of an skb that holds a descriptor. Its payload follows. */
struct copied {
	struct sxrc_packet packet;
	struct sxrc_path path;
};

/* Returns NULL if memory is short. */
struct sk_buff *sxrc_inbox_copy(const struct sxrc_descriptor *d)
{
	struct sk_buff *skb = sxrc_skb_alloc(0, sizeof(struct copied), d->packet.length);
	struct sxrc_cursor to, from = d->payload;
	struct sxrc_skb_view view;

	if (!skb)
		return NULL;

	sxrc_arrival(skb)->qpn = d->packet.dest_qpn;
	*(struct copied *)skb->data = (struct copied) { d->packet, *d->path };
	to = sxrc_skb_cursor(skb, &view);
	sxrc_cursor_skip(&to, sizeof(struct copied));
	sxrc_cursor_copy(&to, &from, d->packet.length);
	return skb;
}

/* Takes over @skb, and sees to it that the QP gets a turn. */
void sxrc_inbox_add(struct sxrc_run *run, struct sxrc_qp *qp, struct sk_buff *skb)
{
	struct sxrc_device *dev = qp->dev;
	unsigned long flags;
	bool room, closed;

	spin_lock_irqsave(&qp->lock, flags);
	closed = qp->inbox_bytes == CLOSED;
	room = qp->inbox_bytes < MAX_QP_BYTES && atomic_read(&dev->inbox_bytes) < MAX_DEVICE_BYTES;
	if (room) {
		qp->inbox_bytes += skb->truesize;
		atomic_add(skb->truesize, &dev->inbox_bytes);
		__skb_queue_tail(&qp->inbox, skb);
		sxrc_qp_summon_locked(run, qp);
	}
	spin_unlock_irqrestore(&qp->lock, flags);

	if (room)
		return;
	if (closed)
		sxrc_device_explain(dev, qp->engine.qpn, SXRC_REASON_NO_QP,
				    "QP %u dropped a packet: it is being destroyed", qp->engine.qpn);
	else
		sxrc_device_explain(dev, qp->engine.qpn, SXRC_REASON_INBOX_FULL,
				    "QP %u dropped a packet: they arrive faster than it takes them",
				    qp->engine.qpn);
	kfree_skb(skb);
}

static struct sk_buff *take(struct sxrc_qp *qp)
{
	unsigned long flags;
	struct sk_buff *skb;

	if (skb_queue_empty_lockless(&qp->inbox))
		return NULL;

	spin_lock_irqsave(&qp->lock, flags);
	skb = __skb_dequeue(&qp->inbox);
	qp->inbox_bytes -= skb->truesize;
	spin_unlock_irqrestore(&qp->lock, flags);
	atomic_sub(skb->truesize, &qp->dev->inbox_bytes);
	return skb;
}

/* Empty the inbox of a QP that has stopped for good, and let nothing more in. */
void sxrc_inbox_close(struct sxrc_qp *qp)
{
	spin_lock_irq(&qp->lock);
	atomic_sub(qp->inbox_bytes, &qp->dev->inbox_bytes);
	qp->inbox_bytes = CLOSED;
	spin_unlock_irq(&qp->lock);
	__skb_queue_purge(&qp->inbox);
}

/* Give the engine what @skb holds, and free it. */
int sxrc_inbox_receive(struct sxrc_qp *qp, struct sk_buff *skb)
{
	struct sxrc_skb_view view;
	struct sxrc_path path;
	struct sxrc_descriptor d = { .payload = sxrc_skb_cursor(skb, &view), .path = &path };
	enum sxrc_reason reason = SXRC_OK;
	int packets = 1;

	if (sxrc_arrival(skb)->from_wire) {
		reason = sxrc_udp_open(skb, &d.payload, &d.packet, &path);
	} else {
		const struct copied *copied = (const struct copied *)skb->data;

		d.packet = copied->packet;
		d.path = &copied->path;
		sxrc_cursor_skip(&d.payload, sizeof(*copied));
		packets = d.packet.count;
	}

	if (reason)
		sxrc_explain(&qp->engine, reason, "dropped a packet from %pI6c: %s",
			     path.remote, sxrc_link_flaw(reason));
	else
		sxrc_link_receive(qp, &d, sxrc_arrival(skb)->exempt);
	consume_skb(skb);
	return packets;
}

int sxrc_inbox_drain(struct sxrc_qp *qp, int quota)
{
	struct sk_buff *skb;
	int packets = 0;

	while (packets < quota && (skb = take(qp)))
		packets += sxrc_inbox_receive(qp, skb);
	return packets;
}
