// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What all services share: the QP's states, the first checks, and flushing. */
#include "transport/env.h"
#include "transport/gap.h"
#include "transport/rdm.h"

/* Begin a descriptor: one empty packet to the connected peer. */
void sxrc_engine_describe(struct sxrc_engine *e, struct sxrc_outgoing *out, u8 opcode, u32 psn)
{
	out->desc = (struct sxrc_descriptor) {
		.packet = {
			.count = 1,
			.mtu = e->info->datagram ? SXRC_MAX_MTU : e->attr.mtu,
			.opcode = opcode,
			.pkey = SXRC_DEFAULT_PKEY,
			.dest_qpn = e->attr.dest_qpn,
			.psn = psn & SXRC_24_BITS,
			.src_qpn = e->qpn,
		},
		.payload = sxrc_cursor_at(out->spans),
		.path = &e->attr.path,
		.share = &e->share,
	};
}

/* A failed QP has nothing more in flight, and will execute nothing that it holds. */
static void let_go(struct sxrc_engine *e)
{
	sxrc_share_rest(&e->share, 0);
	sxrc_hold_clear(e, &e->requester.hold);
	sxrc_gap_forget(e);
	sxrc_stall_clear(e);
	e->ecn.owes_cnp = false;
}

void sxrc_engine_release(struct sxrc_engine *e)
{
	let_go(e);
	sxrc_share_leave(&e->share);
	if (e->rdm)
		sxrc_rdm_release(e);
}

static void reset(struct sxrc_engine *e)
{
	sxrc_engine_release(e);
	memset(&e->attr, 0, sizeof(e->attr));
	sxrc_responder_reset(e);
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

/* A connection has at most a window in progress. Where order is free, all may be. */
static struct sxrc_send_queue send_queue_for(const struct sxrc_engine_config *config)
{
	bool unordered = sxrc_services[config->service].unordered;

	return (struct sxrc_send_queue) {
		.size = unordered ? config->max_send_wr : min(config->max_send_wr, SXRC_MAX_WINDOW),
		.stride = sizeof(struct sxrc_wr) + ALIGN(config->max_inline, sizeof(u64)),
		.max_sge = config->max_send_sge,
		.max_inline = config->max_inline,
	};
}

static size_t pieces_size(const struct sxrc_engine_config *config)
{
	return sxrc_services[config->service].sequenced && config->max_send_wr ?
	       SXRC_MAX_RD_ATOMIC * sizeof(u32) : 0;
}

size_t sxrc_engine_size(const struct sxrc_engine_config *config)
{
	struct sxrc_send_queue sq = send_queue_for(config);

	return (size_t)sq.size * sq.stride + pieces_size(config) +
	       (config->max_peers ? sxrc_rdm_size(config->max_peers, sq.size) : 0);
}

/* The engine starts in RESET. It points into itself, and so must stay where it is. */
void sxrc_engine_init(struct sxrc_engine *e, const struct sxrc_engine_config *config, void *memory)
{
	memset(e, 0, sizeof(*e));
	e->service = config->service;
	e->info = &sxrc_services[config->service];
	e->qpn = config->qpn;
	e->pd = config->pd;
	e->has_rq = config->has_rq;
	e->has_srq = config->has_srq;
	e->signal_all = config->signal_all;
	e->in_kernel = config->in_kernel;

	e->sq = send_queue_for(config);
	e->sq.slots = e->sq.size ? memory : NULL;
	e->responder.responses = e->first_responses;
	e->responder.responses_kept = ARRAY_SIZE(e->first_responses);
	INIT_LIST_HEAD(&e->responder.hold.bursts);
	INIT_LIST_HEAD(&e->requester.hold.bursts);
	sxrc_stall_init(&e->stall);

	memory += (size_t)e->sq.size * e->sq.stride;
	e->requester.piece_ends = pieces_size(config) ? memory : NULL;
	if (config->max_peers)
		sxrc_rdm_init(e, memory, config->max_peers);
	reset(e);
}

/* Returns false, and changes nothing, if memory is short. */
bool sxrc_engine_set_path(struct sxrc_engine *e, const struct sxrc_path *path)
{
	if (!sxrc_share_join(e, &e->share, path))
		return false;
	e->attr.path = *path;
	return true;
}

void sxrc_engine_set_state(struct sxrc_engine *e, enum ib_qp_state state)
{
	enum ib_qp_state old = e->state;

	if (state == IB_QPS_RESET)
		reset(e);
	if (state == old)
		return;

	if (state == IB_QPS_ERR)
		let_go(e);
	e->state = state;
	e->announced = false;
	sxrc_env_state_changed(e, old);
}

void sxrc_engine_set_send_psn(struct sxrc_engine *e, u32 psn)
{
	e->sq.psn = psn;
	sxrc_requester_start(e, psn);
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

	if (e->info->datagram || sxrc_path_same_ends(d->path, &e->attr.path))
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
	if (info->service != e->service || (e->info->names_srq && response == e->has_srq))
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
	if (!sxrc_pkey_is_default(p->pkey))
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
		sxrc_ecn_take_cnp(e, d);
		return;
	}
	if (admit(e, d))
		return;

	if (e->state == IB_QPS_RTR && !e->established && !e->info->datagram)
		sxrc_env_event(e, IB_EVENT_COMM_EST);
	e->established = true;
	if (sxrc_path_is_marked(d->path) && e->state != IB_QPS_ERR)
		sxrc_ecn_take_mark(e, &d->packet);
	if (!e->stall.kept || !sxrc_stall_join(e, d))
		e->info->receive(e, d);
}

void sxrc_engine_timeout(struct sxrc_engine *e)
{
	if (e->now >= e->stall.patience_ends_at)
		sxrc_stall_timeout(e);
	if (e->now >= sxrc_engine_deadline(e))
		e->info->timeout(e);
}

static void announce(struct sxrc_engine *e, enum ib_event_type event)
{
	if (!e->announced)
		sxrc_env_event(e, event);
	e->announced = true;
}

/* A failed QP still takes what is posted, to flush it. */
static enum sxrc_progress flush(struct sxrc_engine *e)
{
	if (e->info->flush(e) || sxrc_receive_flush(e))
		return SXRC_AGAIN;
	if (e->has_srq)
		announce(e, IB_EVENT_QP_LAST_WQE_REACHED);
	return SXRC_WAIT_POST;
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
		return e->info->request(e, out, max_packets);
	case IB_QPS_SQE:
		return e->info->flush(e) ? SXRC_AGAIN : SXRC_WAIT_POST;
	case IB_QPS_ERR:
		return flush(e);
	default:
		return SXRC_WAIT_VERB;
	}
}

static bool produce_response(struct sxrc_engine *e, struct sxrc_outgoing *out, u32 max_packets)
{
	if (e->info->respond && e->info->respond(e, out, max_packets))
		return true;
	if (!e->ecn.owes_cnp)
		return false;
	sxrc_ecn_describe(e, out);
	return true;
}

/*
 * Take one step: describe up to @max_packets packets, at least one, or do a
 * small piece of local work. What is held goes first, so that one ACK covers it.
 * Then come responses, except that READ responses alternate with the QP's own
 * requests, so that neither starves the other.
 */
enum sxrc_progress sxrc_engine_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
				       u32 max_packets)
{
	bool yield = e->responder.went_last && !sxrc_responder_owes_ack(&e->responder);
	enum sxrc_progress progress = SXRC_PRODUCED;
	struct sxrc_hold *due = sxrc_engine_due_hold(e);
	enum ib_qp_state state = e->state;

	if ((due || e->stall.kept) && (max_packets > 1 || !sxrc_responder_owes_ack(&e->responder))) {
		if (due)
			sxrc_hold_recall(e, due, out);
		if (due || sxrc_stall_recall(e, out))
			return SXRC_RECALLED;
	}

	e->responder.went_last = false;
	if (yield || !produce_response(e, out, max_packets))
		progress = produce_request(e, out, max_packets);
	if (yield && sxrc_is_waiting(progress) && produce_response(e, out, max_packets))
		progress = SXRC_PRODUCED;
	/* A QP that has just failed has its queues to flush. */
	if (sxrc_is_waiting(progress) && e->state != state)
		progress = SXRC_AGAIN;

	if (progress == SXRC_PRODUCED) {
		sxrc_env_count(e, SXRC_COUNT_TX_PACKETS, out->desc.packet.count);
		sxrc_env_count(e, SXRC_COUNT_TX_BYTES, sxrc_packet_size(&out->desc.packet));
	}
	return progress;
}

/*
 * The link has refused the latest descriptor, from its refused_psn on. Returns whether
 * the engine will produce that again; if not, it is lost.
 */
bool sxrc_engine_take_back(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	return sxrc_packet_info(&d->packet)->service == e->service && e->info->take_back(e, d);
}
