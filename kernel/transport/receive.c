// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"
#include "transport/memory.h"

static enum sxrc_reason srq_pd(struct sxrc_engine *e, u32 srqn, const void **pd)
{
	int err = sxrc_env_find_srq(e, srqn, pd);

	if (!err)
		return SXRC_OK;

	e->suspect.number = srqn;
	if (err == -EXDEV)
		return sxrc_explain(e, SXRC_REASON_SRQ_DOMAIN,
				    "refused a request for SRQ %u, which is in another XRC domain",
				    srqn);
	return sxrc_explain(e, SXRC_REASON_SRQ_UNKNOWN,
			    "refused a request for SRQ %u, which does not exist", srqn);
}

/*
 * The PD that governs a request's rkey. This is the heart of XRC: a target has
 * no PD, and takes that of whichever SRQ the request names.
 */
enum sxrc_reason sxrc_receive_pd(struct sxrc_engine *e, u32 srqn, const void **pd)
{
	*pd = e->pd;
	return e->info->names_srq ? srq_pd(e, srqn, pd) : SXRC_OK;
}

/* Work out a receive's capacity, and return whether @length bytes fit. */
bool sxrc_receive_measure(struct sxrc_receive *receive, u32 length)
{
	receive->capacity = min_t(u64, sxrc_sges_length(receive->sges, receive->wqe.count),
				  SXRC_MAX_MESSAGE);
	return length <= receive->capacity;
}

static enum sxrc_reason too_small(struct sxrc_engine *e, u32 length)
{
	return sxrc_explain(e, SXRC_REASON_RECEIVE_TOO_SMALL,
			    "refused a SEND that needs at least %u bytes: the receive holds %u",
			    length, e->receive.capacity);
}

/*
 * Make sure that a receive has been taken for the message that @p belongs to. A datagram
 * passes its @length, so that one which is too large uses up no receive.
 */
enum sxrc_reason sxrc_receive_take(struct sxrc_engine *e, const struct sxrc_packet *p, u32 length)
{
	struct sxrc_receive *receive = &e->receive;
	const char *what = sxrc_operation_name(sxrc_packet_info(p)->operation);
	int err;

	if (receive->taken)
		return SXRC_OK;

	err = sxrc_env_take_receive(e, p->srqn, length, receive);
	if (err == -EMSGSIZE)
		return too_small(e, length);
	if (err == -EAGAIN && e->info->names_srq)
		return sxrc_explain(e, SXRC_REASON_NO_RECEIVE,
				    "could not take a %s: no receive is posted to SRQ %u",
				    what, p->srqn);
	if (err == -EAGAIN)
		return sxrc_explain(e, SXRC_REASON_NO_RECEIVE,
				    "could not take a %s: no receive is posted", what);
	if (err)
		return sxrc_explain(e, SXRC_REASON_RING_CORRUPT,
				    "found its receive queue overwritten");

	receive->taken = true;
	receive->srqn = p->srqn;
	return SXRC_OK;
}

enum sxrc_reason sxrc_receive_fill(struct sxrc_engine *e, u32 offset, u32 length,
				   struct sxrc_cursor *from)
{
	enum sxrc_reason reason = SXRC_OK;
	const void *pd = e->pd;

	if (offset + length > e->receive.capacity)
		return too_small(e, offset + length);
	if (e->has_srq)
		reason = srq_pd(e, e->receive.srqn, &pd);
	return reason ?: sxrc_scatter(e, pd, e->receive.sges, offset, length, from);
}

static enum sxrc_reason release(struct sxrc_engine *e, struct sxrc_cqe *cqe, bool solicited)
{
	cqe->wr_id = e->receive.wqe.wr_id;
	cqe->qp_num = e->qpn;
	if (e->info->names_srq)
		cqe->src_qp = e->receive.srqn;
	e->receive.taken = false;
	if (sxrc_env_complete_receive(e, e->receive.srqn, cqe, solicited))
		return SXRC_OK;
	return sxrc_explain(e, SXRC_REASON_CQ_OVERRUN,
			    "lost a receive's completion: its CQ has overrun");
}

/*
 * @d holds the last packet of a message of @length bytes. If this fails, the program
 * will never hear of the message: it must not be acknowledged, and the QP must fail.
 */
enum sxrc_reason sxrc_receive_complete(struct sxrc_engine *e, const struct sxrc_descriptor *d,
				       u32 length)
{
	const struct sxrc_packet *p = &d->packet;
	bool write = sxrc_packet_info(p)->operation == SXRC_OP_WRITE;
	struct sxrc_cqe cqe = {
		.byte_len = length,
		.src_qp = e->attr.dest_qpn,
		.opcode = write ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV,
	};

	if (sxrc_packet_has(p, SXRC_IMMDT)) {
		cqe.flags = IB_WC_WITH_IMM;
		cqe.immediate = p->immediate;
	} else if (sxrc_packet_has(p, SXRC_IETH)) {
		cqe.flags = IB_WC_WITH_INVALIDATE;
		cqe.invalidated_rkey = p->invalidate_rkey;
	}
	if (e->info->grh)
		cqe.flags |= IB_WC_GRH;
	if (e->info->datagram) {
		cqe.src_qp = p->src_qpn;
		cqe.network = sxrc_path_is_ipv4(d->path) ? SXRC_NETWORK_IPV4 : SXRC_NETWORK_IPV6;
		cqe.vlan_id = d->path->vlan_id;
		cqe.gid_index = d->path->gid_index;
		memcpy(cqe.source_gid, d->path->remote, sizeof(cqe.source_gid));
	}
	return release(e, &cqe, p->solicited);
}

/* Complete the receive in error. This too fails if the CQ has overrun. */
enum sxrc_reason sxrc_receive_fail(struct sxrc_engine *e, enum sxrc_reason reason)
{
	struct sxrc_cqe cqe = {
		.reason = reason,
		.status = sxrc_reasons[reason].status,
		.opcode = IB_WC_RECV,
	};

	sxrc_env_count(e, SXRC_COUNT_RESP_ERROR, 1);
	return release(e, &cqe, false);
}

/* Flush one receive. Those still in an SRQ stay there, for its other QPs. */
bool sxrc_receive_flush(struct sxrc_engine *e)
{
	if (!e->receive.taken && (!e->has_rq || sxrc_env_take_receive(e, 0, 0, &e->receive)))
		return false;

	sxrc_env_count(e, SXRC_COUNT_RESP_FLUSH, 1);
	sxrc_receive_fail(e, sxrc_explain(e, SXRC_REASON_FLUSHED,
					  "flushed a receive: the QP had failed or was moved to ERR"));
	return true;
}
