// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What all services share: the QP's states, the first checks, and flushing. */
#include "transport/env.h"
#include "transport/rdm.h"
#include "transport/unreliable.h"

#define PKEY_PARTITION 0x7fff

u8 sxrc_engine_prefix(const struct sxrc_engine *e)
{
	switch (e->service) {
	case SXRC_UC:
		return SXRC_PREFIX_UC;
	case SXRC_UD:
		return SXRC_PREFIX_UD;
	case SXRC_XRC:
		return SXRC_PREFIX_XRC;
	default:
		return SXRC_PREFIX_RC;
	}
}

/* Begin a descriptor: one empty packet to the connected peer. */
void sxrc_engine_describe(struct sxrc_engine *e, struct sxrc_outgoing *out, u8 opcode, u32 psn)
{
	out->desc = (struct sxrc_descriptor) {
		.packet = {
			.count = 1,
			.mtu = sxrc_engine_is_datagram(e) ? SXRC_MAX_MTU : e->attr.mtu,
			.opcode = opcode,
			.pkey = SXRC_DEFAULT_PKEY,
			.dest_qpn = e->attr.dest_qpn,
			.psn = psn & SXRC_24_BITS,
			.src_qpn = e->qpn,
		},
		.payload = sxrc_cursor_at(out->spans),
		.path = &e->attr.path,
	};
}

static void reset(struct sxrc_engine *e)
{
	memset(&e->attr, 0, sizeof(e->attr));
	sxrc_responder_reset(&e->responder);
	memset(&e->message, 0, sizeof(e->message));
	sxrc_engine_set_send_psn(e, 0);
	e->sq.head = 0;
	e->sq.next = 0;
	e->sq.tail = 0;
	e->receive.taken = false;
	e->established = false;
	if (e->rdm)
		sxrc_rdm_reset(e);
}

/* Also sets up a new engine, when called with IB_QPS_RESET. */
void sxrc_engine_set_state(struct sxrc_engine *e, enum ib_qp_state state)
{
	enum ib_qp_state old = e->state;

	if (state == IB_QPS_RESET)
		reset(e);
	if (state == old)
		return;

	e->state = state;
	e->announced = false;
	sxrc_env_state_changed(e, old);
}

void sxrc_engine_set_send_psn(struct sxrc_engine *e, u32 psn)
{
	e->sq.psn = psn;
	sxrc_requester_start(&e->requester, psn);
}

/* Fail the QP for a reason that no completion reports. */
void sxrc_engine_fail(struct sxrc_engine *e, enum sxrc_reason reason)
{
	if (e->state == IB_QPS_ERR)
		return;
	sxrc_engine_set_state(e, IB_QPS_ERR);
	sxrc_env_event(e, sxrc_reasons[reason].event);
}

static enum sxrc_reason check_source(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	const struct sxrc_packet *p = &d->packet;
	const char *name = sxrc_packet_info(p)->name;

	if (sxrc_engine_is_datagram(e) || sxrc_path_same_ends(d->path, &e->attr.path))
		return SXRC_OK;

	if (!sxrc_path_same_interface(d->path, &e->attr.path))
		return sxrc_explain(e, SXRC_REASON_WRONG_GID,
				    "dropped a packet (%s) for %pI6c, GID %u: its own GID %u is on another interface",
				    name, d->path->local, d->path->gid_index, e->attr.path.gid_index);
	return sxrc_explain(e, SXRC_REASON_WRONG_GID,
			    "dropped a packet (%s) from %pI6c to %pI6c: it connects %pI6c to %pI6c",
			    name, d->path->remote, d->path->local,
			    e->attr.path.remote, e->attr.path.local);
}

static enum sxrc_reason admit(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	const struct sxrc_packet *p = &d->packet;
	const struct sxrc_opcode_info *info = sxrc_packet_info(p);
	bool response = info->layout & SXRC_RESPONSE;

	/* An XRC initiator is only a requester, and a target only a responder. */
	if (info->service != e->service || (e->service == SXRC_XRC && response == e->has_srq))
		return sxrc_explain(e, SXRC_REASON_QP_TYPE,
				    "dropped a packet (%s) meant for another type of QP",
				    info->name);
	if (e->state == IB_QPS_RESET || e->state == IB_QPS_INIT)
		return sxrc_explain(e, SXRC_REASON_QP_STATE,
				    "dropped a packet (%s): it has not been moved to RTR",
				    info->name);
	if (e->state == IB_QPS_ERR && (response || !e->responder.failure))
		return sxrc_explain(e, SXRC_REASON_QP_STATE,
				    "dropped a packet (%s): it is in the error state", info->name);
	if ((p->pkey ^ SXRC_DEFAULT_PKEY) & PKEY_PARTITION)
		return sxrc_explain(e, SXRC_REASON_PKEY,
				    "dropped a packet (%s) with P_Key 0x%04x instead of 0x%04x",
				    info->name, p->pkey, SXRC_DEFAULT_PKEY);
	return check_source(e, d);
}

/* The engine may narrow @d and move its cursor. */
void sxrc_engine_receive(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	sxrc_env_count(e, SXRC_COUNT_RX_PACKETS, d->packet.count);
	sxrc_env_count(e, SXRC_COUNT_RX_BYTES, sxrc_packet_size(&d->packet));

	if (sxrc_packet_info(&d->packet)->service == SXRC_CNP) {
		sxrc_env_count(e, SXRC_COUNT_CNP, 1);
		return;
	}
	if (admit(e, d))
		return;

	if (e->state == IB_QPS_RTR && !e->established && !sxrc_engine_is_datagram(e))
		sxrc_env_event(e, IB_EVENT_COMM_EST);
	e->established = true;

	if (e->rdm)
		sxrc_rdm_receive(e, d);
	else if (e->service == SXRC_UD)
		sxrc_ud_receive(e, d);
	else if (e->service == SXRC_UC)
		sxrc_uc_receive(e, d);
	else if (sxrc_packet_has(&d->packet, SXRC_RESPONSE))
		sxrc_requester_receive(e, d);
	else
		sxrc_responder_receive(e, d);
}

/* When sxrc_engine_timeout() is next due. Calling it earlier does no harm. */
u64 sxrc_engine_deadline(const struct sxrc_engine *e)
{
	if (e->state == IB_QPS_ERR)
		return SXRC_NEVER;
	if (e->rdm)
		return sxrc_rdm_deadline(e);
	return sxrc_engine_is_reliable(e) ? sxrc_requester_deadline(&e->requester) : SXRC_NEVER;
}

void sxrc_engine_timeout(struct sxrc_engine *e)
{
	if (e->now < sxrc_engine_deadline(e))
		return;
	if (e->rdm)
		sxrc_rdm_timeout(e);
	else
		sxrc_requester_timeout(e);
}

static void announce(struct sxrc_engine *e, enum ib_event_type event)
{
	if (!e->announced)
		sxrc_env_event(e, event);
	e->announced = true;
}

static enum sxrc_progress flush(struct sxrc_engine *e, struct sxrc_outgoing *out)
{
	enum sxrc_progress progress = e->rdm ? sxrc_rdm_flush(e, out) : SXRC_IDLE;

	if (progress)
		return progress;
	if (sxrc_sq_flush(e) || sxrc_receive_flush(e))
		return SXRC_AGAIN;
	if (e->has_srq)
		announce(e, IB_EVENT_QP_LAST_WQE_REACHED);
	return SXRC_IDLE;
}

static enum sxrc_progress produce_request(struct sxrc_engine *e, struct sxrc_outgoing *out,
					  u32 max_packets)
{
	switch (e->state) {
	case IB_QPS_SQD:
		if (e->sq.head == e->sq.tail && e->attr.notify_drained)
			announce(e, IB_EVENT_SQ_DRAINED);
		fallthrough;
	case IB_QPS_RTS:
		if (e->rdm)
			return sxrc_rdm_produce(e, out);
		if (sxrc_engine_is_reliable(e))
			return sxrc_requester_produce(e, out, max_packets);
		return sxrc_unreliable_produce(e, out, max_packets);
	case IB_QPS_RTR:
		return e->rdm ? sxrc_rdm_produce(e, out) : SXRC_IDLE;
	case IB_QPS_SQE:
		return sxrc_sq_flush(e) ? SXRC_AGAIN : SXRC_IDLE;
	case IB_QPS_ERR:
		return flush(e, out);
	default:
		return SXRC_IDLE;
	}
}

/*
 * Take one step: describe up to @max_packets packets, at least one, or do a
 * small piece of local work. While the QP has both READ responses and requests
 * of its own to send, they take turns.
 */
enum sxrc_progress sxrc_engine_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
				       u32 max_packets)
{
	enum sxrc_progress progress = SXRC_IDLE;
	enum ib_qp_state state = e->state;

	if (e->responder.had_turn && !sxrc_responder_owes_ack(&e->responder))
		progress = produce_request(e, out, max_packets);
	e->responder.had_turn = false;
	if (!progress)
		progress = sxrc_responder_produce(e, out, max_packets);
	if (!progress)
		progress = produce_request(e, out, max_packets);
	/* A QP that has just failed has its queues to flush. */
	if (!progress && e->state != state)
		progress = SXRC_AGAIN;

	if (progress == SXRC_PRODUCED) {
		sxrc_env_count(e, SXRC_COUNT_TX_PACKETS, out->desc.packet.count);
		sxrc_env_count(e, SXRC_COUNT_TX_BYTES, sxrc_packet_size(&out->desc.packet));
	}
	return progress;
}
