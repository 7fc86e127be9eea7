// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Opening a device, and what it says about itself. */
#include <stdio.h>
#include <time.h>

#include "sxrc.h"

int sxrc_init_context(struct sxrc_context *context)
{
	struct sxrc_buffer caps = SXRC_BUFFER(context->caps);
	const struct sxrc_argument arguments[] = {
		{ UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, SXRC_OUTPUT,
		  SXRC_BUFFER(context->ibv.num_comp_vectors) },
		{ UVERBS_ATTR_UHW_OUT, SXRC_OUTPUT, caps },
		{},
	};

	if (!context->imported)
		return sxrc_get_context(&context->ibv, &caps);
	/* The library itself opens the file of events for this one. */
	return sxrc_invoke(&context->ibv, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, arguments);
}

void sxrc_copy_extensible(void *to, size_t to_size, const void *from,
			  size_t from_size)
{
	memset(to, 0, to_size);
	memcpy(to, from, to_size < from_size ? to_size : from_size);
}

/* Limits of things that sxrc does not have stay zero. */
static void import_device_attr(struct ibv_device_attr *attr,
			       const struct ib_uverbs_query_device_resp *resp)
{
	snprintf(attr->fw_ver, sizeof(attr->fw_ver), "%u.%u.%u",
		 (uint16_t)(resp->fw_ver >> 32), (uint16_t)(resp->fw_ver >> 16),
		 (uint16_t)resp->fw_ver);
	attr->node_guid = resp->node_guid;
	attr->sys_image_guid = resp->sys_image_guid;
	attr->max_mr_size = resp->max_mr_size;
	attr->page_size_cap = resp->page_size_cap;
	attr->vendor_id = resp->vendor_id;
	attr->vendor_part_id = resp->vendor_part_id;
	attr->hw_ver = resp->hw_ver;
	attr->max_qp = resp->max_qp;
	attr->max_qp_wr = resp->max_qp_wr;
	attr->device_cap_flags = resp->device_cap_flags;
	attr->max_sge = resp->max_sge;
	attr->max_sge_rd = resp->max_sge_rd;
	attr->max_cq = resp->max_cq;
	attr->max_cqe = resp->max_cqe;
	attr->max_mr = resp->max_mr;
	attr->max_pd = resp->max_pd;
	attr->max_qp_rd_atom = resp->max_qp_rd_atom;
	attr->max_res_rd_atom = resp->max_res_rd_atom;
	attr->max_qp_init_rd_atom = resp->max_qp_init_rd_atom;
	attr->atomic_cap = resp->atomic_cap;
	attr->max_mw = resp->max_mw;
	attr->max_mcast_grp = resp->max_mcast_grp;
	attr->max_mcast_qp_attach = resp->max_mcast_qp_attach;
	attr->max_total_mcast_qp_attach = resp->max_total_mcast_qp_attach;
	attr->max_ah = resp->max_ah;
	attr->max_srq = resp->max_srq;
	attr->max_srq_wr = resp->max_srq_wr;
	attr->max_srq_sge = resp->max_srq_sge;
	attr->max_pkeys = resp->max_pkeys;
	attr->local_ca_ack_delay = resp->local_ca_ack_delay;
	attr->phys_port_cnt = resp->phys_port_cnt;
}

int sxrc_query_device(struct ibv_context *context,
		      const struct ibv_query_device_ex_input *input,
		      struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_ex_query_device req = {};
	struct ib_uverbs_ex_query_device_resp resp = {};
	struct sxrc_command cmd = {
		.number = SXRC_EXTENDED(IB_USER_VERBS_EX_CMD_QUERY_DEVICE),
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	struct ibv_device_attr_ex result = {};
	int err;

	if ((input && input->comp_mask) || attr_size < sizeof(attr->orig_attr))
		return EINVAL;

	err = sxrc_execute(context, &cmd);
	if (err)
		return err;

	import_device_attr(&result.orig_attr, &resp.base);
	result.odp_caps = (struct ibv_odp_caps) {
		.general_caps = resp.odp_caps.general_caps,
		.per_transport_caps.rc_odp_caps = resp.odp_caps.per_transport_caps.rc_odp_caps,
		.per_transport_caps.uc_odp_caps = resp.odp_caps.per_transport_caps.uc_odp_caps,
		.per_transport_caps.ud_odp_caps = resp.odp_caps.per_transport_caps.ud_odp_caps,
	};
	result.xrc_odp_caps = resp.xrc_odp_caps;
	result.completion_timestamp_mask = resp.timestamp_mask;
	result.max_dm_size = resp.max_dm_size;
	result.hca_core_clock = resp.hca_core_clock;
	result.device_cap_flags_ex = resp.device_cap_flags_ex;
	result.phys_port_cnt_ex = resp.base.phys_port_cnt;
	sxrc_copy_extensible(attr, attr_size, &result, sizeof(result));
	return 0;
}

/* The library has zeroed @attr, whose size depends on its release. */
int sxrc_query_port(struct ibv_context *context, uint8_t port,
		    struct ibv_port_attr *attr)
{
	struct ib_uverbs_query_port req = { .port_num = port };
	struct ib_uverbs_query_port_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_QUERY_PORT,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	int err = sxrc_execute(context, &cmd);

	if (err)
		return err;

	attr->state = resp.state;
	attr->max_mtu = resp.max_mtu;
	attr->active_mtu = resp.active_mtu;
	attr->gid_tbl_len = resp.gid_tbl_len;
	attr->port_cap_flags = resp.port_cap_flags;
	attr->max_msg_sz = resp.max_msg_sz;
	attr->bad_pkey_cntr = resp.bad_pkey_cntr;
	attr->qkey_viol_cntr = resp.qkey_viol_cntr;
	attr->pkey_tbl_len = resp.pkey_tbl_len;
	attr->lid = resp.lid;
	attr->sm_lid = resp.sm_lid;
	attr->lmc = resp.lmc;
	attr->max_vl_num = resp.max_vl_num;
	attr->sm_sl = resp.sm_sl;
	attr->subnet_timeout = resp.subnet_timeout;
	attr->init_type_reply = resp.init_type_reply;
	attr->active_width = resp.active_width;
	attr->active_speed = resp.active_speed;
	attr->phys_state = resp.phys_state;
	attr->link_layer = resp.link_layer;
	attr->flags = resp.flags;
	return 0;
}

/*
 * The device's clock is CLOCK_MONOTONIC, so one cycle is one nanosecond. As with
 * mlx5, the whole count goes in tv_nsec, which is all that some programs read.
 */
int sxrc_query_rt_values(struct ibv_context *context,
			 struct ibv_values_ex *values)
{
	struct timespec now;

	(void)context;
	if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK)
		return EINVAL;
	if (!values->comp_mask)
		return 0;
	if (clock_gettime(CLOCK_MONOTONIC, &now))
		return errno;

	values->raw_clock = (struct timespec) {
		.tv_nsec = now.tv_sec * 1000000000ULL + now.tv_nsec,
	};
	return 0;
}

int sxrcdv_query_device(struct ibv_context *context,
			struct sxrcdv_device_attr *attr, size_t length)
{
	const struct sxrc_alloc_ucontext_resp *caps;
	struct sxrcdv_device_attr result = {};

	if (!context || !attr || length < sizeof(attr->comp_mask))
		return EINVAL;
	if (!sxrc_owns_context(context))
		return EOPNOTSUPP;

	caps = &to_context(context)->caps;
	if (caps->features & SXRC_FEATURE_RDM)
		result.device_caps |= SXRCDV_DEVICE_CAP_RDM;
	if (caps->features & SXRC_FEATURE_ATOMIC_WRITE)
		result.device_caps |= SXRCDV_DEVICE_CAP_ATOMIC_WRITE;
	if (caps->features & SXRC_FEATURE_FLUSH && sxrc_library_has_flush())
		result.device_caps |= SXRCDV_DEVICE_CAP_FLUSH;
	result.max_inline_data = caps->max_inline;
	result.max_rdm_peers = caps->max_rdm_peers;
	sxrc_copy_extensible(attr, length, &result, sizeof(result));
	return 0;
}
