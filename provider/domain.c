// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection domains and XRC domains. */
#include <fcntl.h>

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
	struct sxrc_pd *pd = calloc(1, sizeof(*pd));
	int err = pd ? sxrc_execute(context, &cmd) : ENOMEM;

	if (err)
		return sxrc_fail(pd, err);

	pd->ibv.handle = resp.pd_handle;
	return &pd->ibv;
}

/* The kernel cannot be asked about a PD, so a bad handle shows only when it is used. */
struct ibv_pd *sxrc_import_pd(struct ibv_context *context, uint32_t handle)
{
	struct sxrc_pd *pd = calloc(1, sizeof(*pd));

	if (!pd)
		return NULL;
	pd->ibv = (struct ibv_pd) { context, handle };
	return &pd->ibv;
}

int sxrc_dealloc_pd(struct ibv_pd *pd)
{
	int err = EBUSY;

	if (to_pd(pd)->protection) {
		sxrc_free_parent_domain(to_pd(pd));
		return 0;
	}
	if (!__atomic_load_n(&to_pd(pd)->parents, __ATOMIC_ACQUIRE))
		err = sxrc_destroy_handle(pd->context, IB_USER_VERBS_CMD_DEALLOC_PD, pd->handle);
	if (!err)
		free(pd);
	return sxrc_explain_busy(err, "ibv_dealloc_pd", "an MR, window, address handle, SRQ or QP");
}

/* This is only for "sxrc xrc", so the verb does not fail with it. */
static void hold(struct ibv_context *context, uint16_t object, uint32_t handle,
		 struct sxrc_hold_req req)
{
	struct sxrc_command cmd = {
		.number = object == UVERBS_OBJECT_QP ? SXRC_METHOD_QP_HOLD : SXRC_METHOD_XRCD_HOLD,
		.in = SXRC_BUFFER(req),
	};
	int saved_errno = errno;

	sxrc_call_method(context, object, handle, &cmd);
	errno = saved_errno;
}

static void hold_domain(struct sxrc_xrcd *xrcd, bool held, int fd)
{
	hold(xrcd->ibv.context, UVERBS_OBJECT_XRCD, xrcd->handle, (struct sxrc_hold_req) { held, fd });
}

/* Does nothing for another type of QP. */
void sxrc_hold_target(struct ibv_qp *qp, bool held)
{
	if (qp->qp_type == IBV_QPT_XRC_RECV)
		hold(qp->context, UVERBS_OBJECT_QP, qp->handle, (struct sxrc_hold_req) { held, -1 });
}

static int explain_open(int err, const struct ibv_xrcd_init_attr *attr)
{
	if (err == EAGAIN)
		return sxrc_refuse(err, "ibv_open_xrcd", "the file has no domain yet, and oflags lacks O_CREAT");
	if (err == EINVAL && attr->oflags & O_EXCL)
		return sxrc_refuse(err, "ibv_open_xrcd", "the file has a domain, and oflags has O_EXCL");
	if (err == EBADF)
		return sxrc_refuse(err, "ibv_open_xrcd", "fd %d is neither open nor -1", attr->fd);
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

	if (attr->comp_mask != required)
		return sxrc_decline(attr->comp_mask & ~required ? EOPNOTSUPP : EINVAL, "ibv_open_xrcd",
				    "comp_mask must have FD and OFLAGS, and no more");

	xrcd = calloc(1, sizeof(*xrcd));
	err = xrcd ? sxrc_execute(context, &cmd) : ENOMEM;
	if (err)
		return sxrc_fail(xrcd, explain_open(err, attr));

	xrcd->ibv.context = context;
	xrcd->handle = resp.xrcd_handle;
	hold_domain(xrcd, true, attr->fd);
	return &xrcd->ibv;
}

int sxrc_close_xrcd(struct ibv_xrcd *ibv)
{
	struct sxrc_xrcd *xrcd = to_xrcd(ibv);
	int err;

	hold_domain(xrcd, false, -1);
	err = sxrc_destroy_handle(ibv->context, IB_USER_VERBS_CMD_CLOSE_XRCD, xrcd->handle);
	if (err)
		hold_domain(xrcd, true, -1);
	else
		free(xrcd);
	return sxrc_explain_busy(err, "ibv_close_xrcd", "an SRQ or a target");
}
