// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Address handles and multicast groups. */
#include "sxrc.h"

#define REPLY_HOP_LIMIT 255

struct ibv_ah *sxrc_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct ib_uverbs_create_ah req = {
		.pd_handle = pd->handle,
		.attr = {
			.grh = {
				.flow_label = attr->grh.flow_label,
				.sgid_index = attr->grh.sgid_index,
				.hop_limit = attr->grh.hop_limit,
				.traffic_class = attr->grh.traffic_class,
			},
			.dlid = attr->dlid,
			.sl = attr->sl,
			.src_path_bits = attr->src_path_bits,
			.static_rate = attr->static_rate,
			.is_global = attr->is_global,
			.port_num = attr->port_num,
		},
	};
	struct ib_uverbs_create_ah_resp resp = {};
	struct sxrc_create_ah_resp driver_resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_CREATE_AH,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
		.driver_out = SXRC_BUFFER(driver_resp),
	};
	struct sxrc_ah *ah = calloc(1, sizeof(*ah));
	int err;

	memcpy(req.attr.grh.dgid, &attr->grh.dgid, sizeof(req.attr.grh.dgid));
	err = ah ? sxrc_execute(pd->context, &cmd) : ENOMEM;
	if (err)
		return sxrc_fail(ah, sxrc_explain_path(err, "ibv_create_ah", pd->context, attr));

	ah->ibv.handle = resp.ah_handle;
	ah->number = driver_resp.number;
	return &ah->ibv;
}

struct ibv_ah *sxrcdv_create_ah_from_source(struct ibv_pd *pd,
					    const struct sxrcdv_source *source)
{
	struct ibv_ah_attr attr = {
		.grh.hop_limit = REPLY_HOP_LIMIT,
		.is_global = 1,
		.port_num = 1,
	};

	if (!pd || !source)
		return sxrc_fail(NULL, EINVAL);
	if (!sxrc_owns_context(pd->context))
		return sxrc_fail(NULL, EOPNOTSUPP);
	if (!(source->flags & SXRCDV_SOURCE_VALID) ||
	    source->local_gid_index > UINT8_MAX)
		return sxrc_fail(NULL, EINVAL);

	attr.grh.dgid = source->gid;
	attr.grh.sgid_index = source->local_gid_index;
	return ibv_create_ah(pd, &attr);
}

int sxrc_destroy_ah(struct ibv_ah *ah)
{
	int err = sxrc_destroy_handle(ah->context, IB_USER_VERBS_CMD_DESTROY_AH,
				      ah->handle);

	if (!err)
		free(to_ah(ah));
	return err;
}

int sxrc_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	struct ib_uverbs_attach_mcast req = { .qp_handle = qp->handle, .mlid = lid };
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_ATTACH_MCAST,
		.in = SXRC_BUFFER(req),
	};

	if (qp->qp_type != IBV_QPT_UD)
		return sxrc_error(sxrc_refuse(EINVAL, "ibv_attach_mcast", "only a UD QP can join a group"));

	memcpy(req.gid, gid, sizeof(req.gid));
	return sxrc_execute(qp->context, &cmd);
}

int sxrc_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	struct ib_uverbs_detach_mcast req = { .qp_handle = qp->handle, .mlid = lid };
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_DETACH_MCAST,
		.in = SXRC_BUFFER(req),
	};

	memcpy(req.gid, gid, sizeof(req.gid));
	return sxrc_execute_destroy(qp->context, &cmd);
}
