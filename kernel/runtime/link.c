// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "net/receive.h"
#include "net/transmit.h"
#include "runtime/inbox.h"
#include "runtime/link.h"
#include "runtime/multicast.h"
#include "runtime/owner.h"
#include "runtime/trace.h"

/* Why a link drops a packet. */
const char *sxrc_link_flaw(enum sxrc_reason reason)
{
	switch (reason) {
	case SXRC_REASON_MALFORMED:
		return "it is not well-formed RoCEv2";
	case SXRC_REASON_ICRC:
		return "its ICRC is wrong";
	case SXRC_REASON_NO_QP:
		return "there is no such QP";
	case SXRC_REASON_WRONG_GID:
		return "the interface that it came in by has no such GID";
	case SXRC_REASON_PORT_DOWN:
		return "the port is down";
	case SXRC_REASON_NO_ADDRESS:
		return "the interface does not have the source GID's address";
	case SXRC_REASON_NO_ROUTE:
		return "there is no route";
	case SXRC_REASON_PATH_MTU:
		return "it exceeds the route's MTU";
	default:
		return "memory is short";
	}
}

/* For fault.c: what has got past the rules. */
void sxrc_link_accept(struct sxrc_qp *qp, struct sxrc_descriptor *d)
{
	trace_sxrc_receive(qp, d);
	sxrc_engine_receive(&qp->engine, d);
}

/* Every descriptor from either link reaches its engine through here. */
void sxrc_link_receive(struct sxrc_qp *qp, struct sxrc_descriptor *d, bool exempt)
{
	if (sxrc_faults_exist(&qp->dev->faults) && !exempt)
		sxrc_faults_apply(qp, d);
	else
		sxrc_link_accept(qp, d);
	sxrc_key_unpin(&qp->keys);
}

static void report_stray(struct sxrc_device *dev, u32 qpn, const struct sxrc_path *path,
			 enum sxrc_reason reason)
{
	sxrc_device_explain(dev, qpn, reason, "A packet from %pI6c to QP %u at %pI6c was dropped: %s",
			    path->remote, qpn, path->local, sxrc_link_flaw(reason));
}

static enum sxrc_reason send_wire(struct sxrc_run *run, struct sxrc_qp *qp,
				  const struct sxrc_descriptor *d)
{
	return sxrc_udp_send(&run->outbox, &qp->dev->port, &qp->route, &d->packet, d->payload);
}

static enum sxrc_reason send_local(struct sxrc_run *run, struct sxrc_qp *qp,
				   struct sxrc_descriptor *d)
{
	struct sxrc_qp *peer = xa_load(&qp->dev->qps, d->packet.dest_qpn);
	struct sk_buff *skb;

	if (!peer && sxrc_route_leaves_port(&qp->route, &qp->dev->port, d->packet.dest_qpn))
		return send_wire(run, qp, d);

	d->path = &qp->route.arrival;
	if (!peer) {
		for (u32 i = 0; i < d->packet.count; i++)
			report_stray(qp->dev, d->packet.dest_qpn, d->path, SXRC_REASON_NO_QP);
		return SXRC_OK;
	}

	/* The peer answers in its own turn, so this does not recurse. */
	if (sxrc_run_claim_to_receive(run, peer)) {
		sxrc_link_receive(peer, d, false);
		return SXRC_OK;
	}

	skb = sxrc_inbox_copy(d);
	if (!skb)
		return SXRC_REASON_NO_MEMORY;
	sxrc_inbox_add(run, peer, skb);
	return SXRC_OK;
}

/* A packet that cannot be sent is lost, and the transport deals with that. */
void sxrc_link_send(struct sxrc_run *run, struct sxrc_qp *qp, struct sxrc_descriptor *d)
{
	const struct sxrc_path *path = d->path;
	enum sxrc_reason reason;

	trace_sxrc_send(qp, d);
	reason = sxrc_route_update(&qp->route, &qp->dev->port, path, qp->engine.qpn,
				   d->packet.dest_qpn);
	if (!reason && qp->route.local && !READ_ONCE(qp->dev->force_wire))
		reason = send_local(run, qp, d);
	else if (!reason)
		reason = send_wire(run, qp, d);

	if (reason)
		sxrc_explain(&qp->engine, reason, "could not send a packet from %pI6c to %pI6c: %s",
			     path->local, path->remote, sxrc_link_flaw(reason));
}

/* Take over @skb, for a QP that the caller has found under RCU. */
void sxrc_link_offer(struct sxrc_run *run, struct sxrc_qp *qp, struct sk_buff *skb)
{
	if (sxrc_run_claim_to_receive(run, qp))
		sxrc_inbox_receive(qp, skb);
	else
		sxrc_inbox_add(run, qp, skb);
}

/* A damaged packet is reported as such, whatever its headers seem to say. */
static noinline void drop_stray(struct sxrc_device *dev, struct sk_buff *skb,
				enum sxrc_reason reason)
{
	struct sxrc_skb_view view;
	struct sxrc_cursor cursor = sxrc_skb_cursor(skb, &view);
	struct sxrc_packet packet;
	struct sxrc_path path;

	reason = sxrc_udp_open(skb, &cursor, &packet, &path) ?: reason;
	report_stray(dev, sxrc_arrival(skb)->qpn, &path, reason);
	kfree_skb(skb);
}

void sxrc_port_report_drop(struct sxrc_port *port, const struct sk_buff *skb,
			   enum sxrc_reason reason)
{
	struct sxrc_path path;

	sxrc_ip_parse(&path, skb_network_header(skb));
	report_stray(sxrc_port_device(port), sxrc_arrival(skb)->qpn, &path, reason);
}

bool sxrc_port_has_qp(struct sxrc_port *port, u32 qpn)
{
	return xa_load(&sxrc_port_device(port)->qps, qpn);
}

void sxrc_port_deliver(struct sxrc_port *port, struct sk_buff *skb)
{
	const struct sxrc_arrival *arrival = sxrc_arrival(skb);
	struct sxrc_device *dev = sxrc_port_device(port);
	struct sxrc_run *run = sxrc_run_begin();
	struct sxrc_qp *qp = xa_load(&dev->qps, arrival->qpn);

	if (!READ_ONCE(port->active))
		drop_stray(dev, skb, SXRC_REASON_PORT_DOWN);
	else if (!arrival->ifindex)
		drop_stray(dev, skb, SXRC_REASON_WRONG_GID);
	else if (arrival->multicast && arrival->qpn == SXRC_MULTICAST_QPN)
		sxrc_multicast_deliver(run, dev, skb);
	else if (!qp || arrival->multicast)
		drop_stray(dev, skb, SXRC_REASON_NO_QP);
	else
		sxrc_link_offer(run, qp, skb);
	sxrc_run_end(run);
}
