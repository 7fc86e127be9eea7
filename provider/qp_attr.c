// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Modifying and querying queue pairs. The kernel judges every attribute. */
#include "sxrc.h"

#define VERB "ibv_modify_qp"

static void export_path(struct ib_uverbs_qp_dest *dest, const struct ibv_ah_attr *attr)
{
	memcpy(dest->dgid, &attr->grh.dgid, sizeof(dest->dgid));
	dest->flow_label = attr->grh.flow_label;
	dest->sgid_index = attr->grh.sgid_index;
	dest->hop_limit = attr->grh.hop_limit;
	dest->traffic_class = attr->grh.traffic_class;
	dest->dlid = attr->dlid;
	dest->sl = attr->sl;
	dest->src_path_bits = attr->src_path_bits;
	dest->static_rate = attr->static_rate;
	dest->is_global = attr->is_global;
	dest->port_num = attr->port_num;
}

static void import_path(struct ibv_ah_attr *attr, const struct ib_uverbs_qp_dest *dest)
{
	memcpy(&attr->grh.dgid, dest->dgid, sizeof(dest->dgid));
	attr->grh.flow_label = dest->flow_label;
	attr->grh.sgid_index = dest->sgid_index;
	attr->grh.hop_limit = dest->hop_limit;
	attr->grh.traffic_class = dest->traffic_class;
	attr->dlid = dest->dlid;
	attr->sl = dest->sl;
	attr->src_path_bits = dest->src_path_bits;
	attr->static_rate = dest->static_rate;
	attr->is_global = dest->is_global;
	attr->port_num = dest->port_num;
}

/* Enumerations travel as bytes. A value that does not fit must stay invalid. */
static uint8_t export_enum(unsigned int value)
{
	return value > UINT8_MAX ? UINT8_MAX : value;
}

/* The kernel reads only the fields that @mask names. */
static void export_attr(struct ib_uverbs_modify_qp *req, const struct ibv_qp_attr *attr)
{
	export_path(&req->dest, &attr->ah_attr);
	req->qkey = attr->qkey;
	req->rq_psn = attr->rq_psn;
	req->sq_psn = attr->sq_psn;
	req->dest_qp_num = attr->dest_qp_num;
	req->qp_access_flags = attr->qp_access_flags;
	req->pkey_index = attr->pkey_index;
	req->qp_state = export_enum(attr->qp_state);
	req->cur_qp_state = export_enum(attr->cur_qp_state);
	req->path_mtu = export_enum(attr->path_mtu);
	req->path_mig_state = export_enum(attr->path_mig_state);
	req->en_sqd_async_notify = attr->en_sqd_async_notify;
	req->max_rd_atomic = attr->max_rd_atomic;
	req->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	req->min_rnr_timer = attr->min_rnr_timer;
	req->port_num = attr->port_num;
	req->timeout = attr->timeout;
	req->retry_cnt = attr->retry_cnt;
	req->rnr_retry = attr->rnr_retry;
}

/* What the core checks before it asks the module. */
static int explain(int err, struct ibv_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	if (err == EINVAL && mask & IBV_QP_PORT && attr->port_num != 1)
		return sxrc_refuse(err, VERB, "port_num is %u, and the device has only port 1",
				   attr->port_num);
	if (err == EINVAL && ((mask & IBV_QP_STATE && attr->qp_state > IBV_QPS_ERR) ||
			      (mask & IBV_QP_CUR_STATE && attr->cur_qp_state > IBV_QPS_ERR)))
		return sxrc_refuse(err, VERB, "qp_state or cur_qp_state is not a state");
	if (err == EPERM && mask & IBV_QP_QKEY)
		return sxrc_refuse(err, VERB, "a qkey with its highest bit set needs CAP_NET_RAW");
	return mask & IBV_QP_AV ? sxrc_explain_path(err, VERB, qp->context, &attr->ah_attr) : err;
}

int sxrc_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	struct ib_uverbs_modify_qp req = { .qp_handle = qp->handle, .attr_mask = mask };
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_MODIFY_QP,
		.in = SXRC_BUFFER(req),
	};
	int err;

	if (mask & IBV_QP_ALT_PATH)
		return sxrc_error(sxrc_refuse(EOPNOTSUPP, VERB, "there is no alternate path"));

	export_attr(&req, attr);
	err = sxrc_execute(qp->context, &cmd);
	if (err)
		return explain(err, qp, attr, mask);
	if (mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET)
		ops_of(qp->context)->purge_qp(qp);
	return 0;
}

static void import_attr(struct ibv_qp_attr *attr, const struct ib_uverbs_query_qp_resp *resp)
{
	*attr = (struct ibv_qp_attr){
		.qp_state = resp->qp_state,
		.cur_qp_state = resp->cur_qp_state,
		.path_mtu = resp->path_mtu,
		.path_mig_state = resp->path_mig_state,
		.qkey = resp->qkey,
		.rq_psn = resp->rq_psn,
		.sq_psn = resp->sq_psn,
		.dest_qp_num = resp->dest_qp_num,
		.qp_access_flags = resp->qp_access_flags,
		.cap = {
			.max_send_wr = resp->max_send_wr,
			.max_recv_wr = resp->max_recv_wr,
			.max_send_sge = resp->max_send_sge,
			.max_recv_sge = resp->max_recv_sge,
			.max_inline_data = resp->max_inline_data,
		},
		.pkey_index = resp->pkey_index,
		.sq_draining = resp->sq_draining,
		.max_rd_atomic = resp->max_rd_atomic,
		.max_dest_rd_atomic = resp->max_dest_rd_atomic,
		.min_rnr_timer = resp->min_rnr_timer,
		.port_num = resp->port_num,
		.timeout = resp->timeout,
		.retry_cnt = resp->retry_cnt,
		.rnr_retry = resp->rnr_retry,
	};
	import_path(&attr->ah_attr, &resp->dest);
}

int sxrc_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init_attr)
{
	struct ib_uverbs_query_qp req = { .qp_handle = qp->handle, .attr_mask = mask };
	struct ib_uverbs_query_qp_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_QUERY_QP,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	int err = sxrc_execute(qp->context, &cmd);

	if (err)
		return err;

	import_attr(attr, &resp);
	*init_attr = (struct ibv_qp_init_attr){
		.qp_context = qp->qp_context,
		.send_cq = qp->send_cq,
		.recv_cq = qp->recv_cq,
		.srq = qp->srq,
		.cap = attr->cap,
		.qp_type = qp->qp_type,
		.sq_sig_all = resp.sq_sig_all,
	};
	return 0;
}
