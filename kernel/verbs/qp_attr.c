// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Modifying and querying QPs. Both stop the QP, so they see it between turns. */
#include "transport/response.h"
#include "verbs/verbs.h"

#define MAX_TIMER_CODE	31
#define MAX_RETRIES	7

static int check_values(struct sxrc_call *call, const struct ib_qp_attr *attr, int mask)
{
	const struct {
		int bit;
		const char *name;
		u32 value, lowest, highest;
	} limits[] = {
#define LIMIT(bit, name, lowest, highest) { IB_QP_##bit, #name, attr->name, lowest, highest }
		LIMIT(STATE, qp_state, IB_QPS_RESET, IB_QPS_ERR),
		LIMIT(PKEY_INDEX, pkey_index, 0, 0),
		LIMIT(PORT, port_num, SXRC_PORT_NUM, SXRC_PORT_NUM),
		LIMIT(PATH_MTU, path_mtu, IB_MTU_256, IB_MTU_4096),
		LIMIT(TIMEOUT, timeout, 0, MAX_TIMER_CODE),
		LIMIT(MIN_RNR_TIMER, min_rnr_timer, 0, MAX_TIMER_CODE),
		LIMIT(RETRY_CNT, retry_cnt, 0, MAX_RETRIES),
		LIMIT(RNR_RETRY, rnr_retry, 0, MAX_RETRIES),
		LIMIT(MAX_QP_RD_ATOMIC, max_rd_atomic, 0, SXRC_MAX_RD_ATOMIC),
		LIMIT(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, 0, SXRC_MAX_RD_ATOMIC),
	};
	int err = 0;

	for (int i = 0; !err && i < ARRAY_SIZE(limits); i++)
		if (mask & limits[i].bit)
			err = sxrc_limit(call, limits[i].name, limits[i].value, limits[i].lowest,
					 limits[i].highest);
	return err;
}

static int validate(struct sxrc_call *call, const struct sxrc_qp *qp, const struct ib_qp_attr *attr,
		    int mask)
{
	enum ib_qp_state state = qp->engine.state;
	enum ib_qp_state next = mask & IB_QP_STATE ? attr->qp_state : state;
	/* The core's table has no row for the driver type, which behaves as UD. */
	enum ib_qp_type type = qp->ibqp->qp_type == IB_QPT_DRIVER ? IB_QPT_UD : qp->ibqp->qp_type;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return sxrc_refuse(call, -EOPNOTSUPP, "attr_mask has the unsupported bits %#lx",
				   (unsigned long)(mask & ~IB_QP_ATTR_STANDARD_BITS));
	if (mask & IB_QP_ALT_PATH ||
	    (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED))
		return sxrc_refuse(call, -EOPNOTSUPP,
				   "there is no alternate path, so path_mig_state must be MIGRATED");

	return check_values(call, attr, mask) ?:
	       sxrc_qp_check_state(call, mask & IB_QP_CUR_STATE ? attr->cur_qp_state : state, state) ?:
	       sxrc_qp_check_transition(call, state, next, type, mask);
}

static int make_room_for_responses(struct sxrc_responder *r, const struct ib_qp_attr *attr, int mask)
{
	struct sxrc_response *slots;

	if (!(mask & IB_QP_MAX_DEST_RD_ATOMIC) || attr->max_dest_rd_atomic <= r->responses_kept)
		return 0;

	slots = kcalloc(SXRC_MAX_RD_ATOMIC, sizeof(*slots), GFP_KERNEL_ACCOUNT);
	if (!slots)
		return -ENOMEM;
	sxrc_response_keep_in(r, slots, SXRC_MAX_RD_ATOMIC);
	return 0;
}

static void apply(struct sxrc_engine *e, const struct ib_qp_attr *attr, int mask)
{
	struct sxrc_attributes *own = &e->attr;

	if (e->info->datagram)
		own->mtu = SXRC_MAX_MTU;
	if (mask & IB_QP_PATH_MTU)
		own->mtu = ib_mtu_enum_to_int(attr->path_mtu);
	if (mask & IB_QP_DEST_QPN)
		own->dest_qpn = attr->dest_qp_num & SXRC_24_BITS;
	if (mask & IB_QP_QKEY)
		own->qkey = attr->qkey;
	if (mask & IB_QP_ACCESS_FLAGS)
		own->rights = attr->qp_access_flags;
	if (mask & IB_QP_TIMEOUT)
		own->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		own->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		own->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		own->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		own->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		own->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_RQ_PSN)
		e->responder.expected_psn = attr->rq_psn;
	if (mask & IB_QP_SQ_PSN)
		sxrc_engine_set_send_psn(e, attr->sq_psn);
	if (e->state == IB_QPS_RTS)
		own->notify_drained = mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify;
}

/* RESET forgets posted work and, for kernel users, completions not yet polled. */
static void empty_queues(struct sxrc_qp *qp)
{
	sxrc_qp_abandon_receive(qp);
	if (qp->sq) {
		sxrc_ring_discard(qp->sq);
		qp->sq_released = qp->sq->index;
	}
	if (qp->rq)
		sxrc_ring_discard(qp->rq);
	sxrc_cq_purge(qp->send_cq, qp->engine.qpn);
	sxrc_cq_purge(qp->recv_cq, qp->engine.qpn);
	sxrc_route_release(&qp->route);
}

static int modify(struct sxrc_call *call, struct sxrc_ib_qp *handle, const struct ib_qp_attr *attr,
		  int mask)
{
	struct sxrc_qp *qp = handle->qp;
	struct sxrc_engine *e = &qp->engine;
	struct sxrc_path path;
	int err = validate(call, qp, attr, mask) ?: make_room_for_responses(&e->responder, attr, mask);

	if (err)
		return err;

	if (mask & IB_QP_AV) {
		err = sxrc_path_from_attr(call, &attr->ah_attr, &path);
		if (err)
			return err;
		if (sxrc_gid_is_multicast(path.remote))
			return sxrc_refuse(call, -EINVAL, "dgid %pI6c is a group, which cannot be connected to",
					   path.remote);
		if (!sxrc_engine_set_path(e, &path))
			return -ENOMEM;
		handle->ah_attr = attr->ah_attr;
		handle->ah_attr.grh.sgid_attr = NULL;
	}
	apply(e, attr, mask);
	if (mask & IB_QP_RQ_PSN)
		handle->first_rq_psn = attr->rq_psn & SXRC_24_BITS;
	if (!(mask & IB_QP_STATE))
		return 0;

	if (attr->qp_state == IB_QPS_RESET) {
		empty_queues(qp);
		memset(&handle->ah_attr, 0, sizeof(handle->ah_attr));
	}
	sxrc_engine_set_state(e, attr->qp_state);
	return 0;
}

static int sxrc_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	int err;

	if (!sxrc_ib_qp_stop(ibqp))
		return -EINVAL;
	err = SXRC_CALL(ibqp->device, modify_qp, ibqp->qp_num, modify, to_sxrc_ib_qp(ibqp), attr, mask);
	sxrc_ib_qp_resume(ibqp);
	return err;
}

static void query(const struct sxrc_ib_qp *handle, struct ib_qp_attr *attr)
{
	const struct sxrc_engine *e = &handle->qp->engine;
	const struct sxrc_attributes *own = &e->attr;

	attr->qp_state = e->state;
	attr->cur_qp_state = e->state;
	attr->path_mtu = ib_mtu_int_to_enum(e->info->datagram ?
					    READ_ONCE(handle->qp->dev->port.mtu) : own->mtu);
	attr->qkey = own->qkey;
	attr->rq_psn = e->responder.expected_psn;
	attr->sq_psn = e->sq.psn & SXRC_24_BITS;
	attr->dest_qp_num = own->dest_qpn;
	attr->qp_access_flags = own->rights;
	attr->ah_attr = handle->ah_attr;
	attr->en_sqd_async_notify = own->notify_drained;
	attr->sq_draining = e->state == IB_QPS_SQD && e->sq.head != e->sq.tail;
	attr->max_rd_atomic = own->max_rd_atomic;
	attr->max_dest_rd_atomic = own->max_dest_rd_atomic;
	attr->min_rnr_timer = own->min_rnr_timer;
	attr->timeout = own->timeout;
	attr->retry_cnt = own->retry_cnt;
	attr->rnr_retry = own->rnr_retry;
}

/* Everything is filled in whatever the mask: "rdma resource" passes none. */
static int sxrc_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init)
{
	struct sxrc_ib_qp *handle = to_sxrc_ib_qp(ibqp);
	struct sxrc_qp *qp = sxrc_ib_qp_stop(ibqp);

	*attr = (struct ib_qp_attr) {
		.qp_state = IB_QPS_ERR,
		.cap = handle->cap,
		.port_num = SXRC_PORT_NUM,
	};
	*init = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.xrcd = ibqp->xrcd,
		.cap = handle->cap,
		.qp_type = ibqp->qp_type,
		.port_num = SXRC_PORT_NUM,
	};
	/* An error would cut short the listing of all the other QPs. */
	if (!qp)
		return 0;

	query(handle, attr);
	init->sq_sig_type = qp->engine.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR;
	sxrc_ib_qp_resume(ibqp);
	return 0;
}

const struct ib_device_ops sxrc_qp_attr_ops = {
	.modify_qp = sxrc_modify_qp,
	.query_qp = sxrc_query_qp,
};
