// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection domains and XRC domains. */
#include "sxrc.h"

struct ibv_pd *sxrc_alloc_pd(struct ibv_context *context)
{
	struct ib_uverbs_alloc_pd req = {};
	struct ib_uverbs_alloc_pd_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_ALLOC_PD,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	struct ibv_pd *pd = calloc(1, sizeof(*pd));
	int err = pd ? sxrc_execute(context, &cmd) : ENOMEM;

	if (err)
		return sxrc_fail(pd, err);

	pd->handle = resp.pd_handle;
	return pd;
}

int sxrc_dealloc_pd(struct ibv_pd *pd)
{
	int err = sxrc_destroy_handle(pd->context, IB_USER_VERBS_CMD_DEALLOC_PD,
				      pd->handle);

	if (!err)
		free(pd);
	return err;
}

struct ibv_xrcd *sxrc_open_xrcd(struct ibv_context *context,
				struct ibv_xrcd_init_attr *attr)
{
	const uint32_t required = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS;
	struct ib_uverbs_open_xrcd req = { .fd = attr->fd, .oflags = attr->oflags };
	struct ib_uverbs_open_xrcd_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_OPEN_XRCD,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	struct sxrc_xrcd *xrcd;
	int err;

	if (attr->comp_mask & ~required)
		return sxrc_fail(NULL, EOPNOTSUPP);
	if (attr->comp_mask != required)
		return sxrc_fail(NULL, EINVAL);

	xrcd = calloc(1, sizeof(*xrcd));
	err = xrcd ? sxrc_execute(context, &cmd) : ENOMEM;
	if (err)
		return sxrc_fail(xrcd, err);

	xrcd->ibv.context = context;
	xrcd->handle = resp.xrcd_handle;
	return &xrcd->ibv;
}

int sxrc_close_xrcd(struct ibv_xrcd *xrcd)
{
	int err = sxrc_destroy_handle(xrcd->context, IB_USER_VERBS_CMD_CLOSE_XRCD,
				      to_xrcd(xrcd)->handle);

	if (!err)
		free(to_xrcd(xrcd));
	return err;
}
