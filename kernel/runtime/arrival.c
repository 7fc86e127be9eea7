// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/arrival.h"
#include "runtime/deliver.h"
#include "runtime/multicast.h"
#include "runtime/pipes.h"
#include "runtime/run.h"

static bool has_qp(struct sxrc_port *port, u32 qpn)
{
	return xa_load(&sxrc_port_device(port)->qps, qpn);
}

static bool is_hello(const struct sxrc_arrival *arrival)
{
	const struct sxrc_packet *p = &arrival->desc->packet;

	return !arrival->flaw && p->dest_qpn == SXRC_HELLO_QPN &&
	       sxrc_packet_info(p)->service == SXRC_DEVICE;
}

/* Returns why the packet is for no QP, if it is for none. */
static enum sxrc_reason dispatch(struct sxrc_run *run, struct sxrc_device *dev,
				 const struct sxrc_arrival *arrival)
{
	const struct sxrc_descriptor *d = arrival->desc;
	bool multicast = sxrc_gid_is_multicast(d->path->local);
	struct sxrc_qp *qp = xa_load(&dev->qps, d->packet.dest_qpn);

	if (!READ_ONCE(dev->port.active))
		return SXRC_REASON_PORT_DOWN;
	if (!d->path->ifindex)
		return SXRC_REASON_WRONG_GID;

	if (multicast && d->packet.dest_qpn == SXRC_MULTICAST_QPN)
		sxrc_multicast_deliver(run, dev, arrival);
	else if (qp && !multicast)
		sxrc_deliver(run, qp, arrival);
	else if (is_hello(arrival) && !multicast)
		sxrc_pipes_hear(dev, arrival);
	else
		return SXRC_REASON_NO_QP;
	return SXRC_OK;
}

static void receive(struct sxrc_run *run, struct sxrc_port *port, const struct sxrc_arrival *arrival)
{
	struct sxrc_device *dev = sxrc_port_device(port);
	enum sxrc_reason reason = dispatch(run, dev, arrival);

	/* A damaged packet is reported as such, whatever its headers seem to say. */
	for (u32 i = 0; reason && i < arrival->desc->packet.count; i++)
		sxrc_report_stray(dev, arrival->desc->packet.dest_qpn, arrival->desc->path,
				  arrival->flaw ?: reason);
}

const struct sxrc_port_client sxrc_arrival_client = {
	.has_qp = has_qp,
	.begin = sxrc_run_begin,
	.end = sxrc_run_end,
	.receive = receive,
	.has_room = sxrc_room_made,
};
