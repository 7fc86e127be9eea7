// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "net/backlog.h"
#include "runtime/deliver.h"
#include "runtime/inbox.h"
#include "runtime/trace.h"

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

void sxrc_report_stray(struct sxrc_device *dev, u32 qpn, const struct sxrc_path *path,
		       enum sxrc_reason reason)
{
	sxrc_device_explain(dev, qpn, reason, "A packet from %pI6c to QP %u at %pI6c was dropped: %s",
			    path->remote, qpn, path->local, sxrc_link_flaw(reason));
}

static void receive(struct sxrc_qp *qp, struct sxrc_descriptor *d, enum sxrc_reason flaw,
		    bool judged)
{
	if (flaw) {
		sxrc_explain(&qp->engine, flaw, "dropped a packet from %pI6c: %s", d->path->remote,
			     sxrc_link_flaw(flaw));
	} else if (sxrc_faults_exist(&qp->dev->faults) && !judged) {
		sxrc_faults_apply(qp, d);
	} else {
		trace_sxrc_receive(qp, d);
		sxrc_engine_receive(&qp->engine, d);
	}
	sxrc_key_end_access(&qp->keys);
}

/* The end of a message is never kept waiting, and a batch is worth a turn of its own. */
static enum sxrc_wake cause_of(const struct sxrc_run *run, const struct sxrc_packet *p)
{
	return sxrc_packet_is_part(p) && sxrc_backlog_has_more(run->backlog) ? SXRC_WAKE_PART :
									       SXRC_WAKE_OTHER;
}

void sxrc_deliver(struct sxrc_run *run, struct sxrc_qp *qp, const struct sxrc_arrival *arrival)
{
	struct sxrc_parcel *parcel;

	/*
	 * It must overtake nothing in the inbox. And if depth is above 1, this is inside
	 * some QP's transmit, whose engine is in the middle of a step.
	 */
	if (sxrc_inbox_is_empty(qp) && run->depth == 1 &&
	    sxrc_qp_wake(run, qp, cause_of(run, &arrival->desc->packet))) {
		sxrc_qp_enter(run, qp);
		receive(qp, arrival->desc, arrival->flaw, false);
		sxrc_qp_leave(qp);
		return;
	}

	parcel = sxrc_parcel_make(arrival->desc);
	if (!parcel) {
		sxrc_report_stray(qp->dev, qp->engine.qpn, arrival->desc->path, SXRC_REASON_NO_MEMORY);
		return;
	}
	parcel->flaw = arrival->flaw;
	sxrc_inbox_add(run, qp, parcel);
}

int sxrc_deliver_inbox(struct sxrc_qp *qp, int quota)
{
	struct sxrc_parcel *parcel;
	int packets = 0;

	while (packets < quota && (parcel = sxrc_inbox_take(qp))) {
		struct sxrc_skb_view view;
		struct sxrc_descriptor d = {
			.packet = parcel->packet,
			.payload = sxrc_skb_cursor(parcel->skb, view.spans),
			.path = &parcel->path,
		};

		packets += d.packet.count;
		receive(qp, &d, parcel->flaw, parcel->judged);
		sxrc_parcel_free(parcel);
	}
	return packets;
}
