// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/deliver.h"
#include "runtime/link.h"
#include "runtime/pipes.h"
#include "runtime/trace.h"

/* Returns false if the descriptor has to take the wire after all. */
static bool send_local(struct sxrc_qp *qp, struct sxrc_descriptor *d)
{
	u32 qpn = d->packet.dest_qpn;
	struct sxrc_qp *peer = xa_load(&qp->dev->qps, qpn);

	if (!peer && sxrc_route_leaves_port(&qp->route, &qp->dev->port, qpn))
		return false;

	d->path = &qp->route.arrival;
	/* The peer responds in its own turn, so this does not recurse. */
	if (peer)
		sxrc_deliver(qp->owner, peer, &(struct sxrc_arrival) { .desc = d });
	else
		for (u32 i = 0; i < d->packet.count; i++)
			sxrc_report_stray(qp->dev, qpn, d->path, SXRC_REASON_NO_QP);
	return true;
}

/* A block is cheapest, but is plain RoCEv2 no more if something has to segment it. */
static enum sxrc_form choose_form(const struct sxrc_qp *qp, const struct sxrc_share *share)
{
	enum sxrc_gso mode = READ_ONCE(qp->dev->port.gso);

	if (mode == SXRC_GSO_OFF || (mode == SXRC_GSO_AUTO && share->own))
		return SXRC_FORM_SINGLE;
	if (mode == SXRC_GSO_ON || (qp->route.veth && sxrc_peer_has(share, SXRC_FEATURE_BLOCKS)))
		return SXRC_FORM_BLOCK;
	return SXRC_FORM_CHAIN;
}

static enum sxrc_reason send_by_wire(struct sxrc_qp *qp, struct sxrc_descriptor *d)
{
	struct sxrc_share *share = d->share;
	enum sxrc_reason reason = sxrc_udp_send(&qp->owner->batch, &qp->route, d, (struct sxrc_manner) {
		.form = choose_form(qp, share),
		.invites_marks = share->pipe && sxrc_pipe_wants_marks(d),
	});

	if (share->pipe && sxrc_hello_is_due(&sxrc_pipe_of(share)->hello, qp->engine.now) &&
	    !share->own && !reason && !d->more)
		sxrc_pipes_ask(qp, d);
	return reason;
}

bool sxrc_link_send(struct sxrc_qp *qp, struct sxrc_descriptor *d)
{
	struct sxrc_share *share = d->share;
	enum sxrc_reason reason;

	trace_sxrc_send(qp, d);
	reason = sxrc_route_update(&qp->route, &qp->dev->port, d->path, qp->engine.qpn,
				   d->packet.dest_qpn);
	if (!reason) {
		share->own = qp->route.local;
		share->direct = share->own && !READ_ONCE(qp->dev->force_wire);
		if (share->direct && send_local(qp, d))
			return true;
		reason = send_by_wire(qp, d);
	}

	if (reason && reason != SXRC_REASON_QUEUE_FULL)
		sxrc_explain(&qp->engine, reason, "could not send a packet from %pI6c to %pI6c: %s",
			     d->path->local, d->path->remote, sxrc_link_flaw(reason));
	return reason != SXRC_REASON_QUEUE_FULL;
}
