// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a shared receive queue, basic or XRC. Posting is in recv.c. */
#include "sxrc.h"

#define XRC_FIELDS	(IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ)
#define KNOWN_FIELDS	(IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | XRC_FIELDS)

static int check_init_attr(struct ibv_context *context, enum ibv_srq_type type,
			   const struct ibv_srq_init_attr_ex *attr)
{
	if (attr->comp_mask & ~KNOWN_FIELDS ||
	    (type != IBV_SRQT_BASIC && type != IBV_SRQT_XRC))
		return sxrc_refuse(EOPNOTSUPP, "ibv_create_srq", "only basic and XRC SRQs are supported");
	if (!(attr->comp_mask & IBV_SRQ_INIT_ATTR_PD) || !attr->pd ||
	    attr->pd->context != context)
		return sxrc_refuse(EINVAL, "ibv_create_srq", "it needs a pd of this context");
	if (type == IBV_SRQT_BASIC)
		return 0;

	if ((attr->comp_mask & XRC_FIELDS) != XRC_FIELDS || !attr->xrcd || !attr->cq ||
	    attr->xrcd->context != context || attr->cq->context != context)
		return sxrc_refuse(EINVAL, "ibv_create_srq", "for XRC it needs an xrcd and a cq of this context");
	return 0;
}

static int destroy_in_kernel(struct ibv_srq *srq)
{
	struct ib_uverbs_destroy_srq req = { .srq_handle = srq->handle };
	struct ib_uverbs_destroy_srq_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_DESTROY_SRQ,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	int err = sxrc_execute_destroy(srq->context, &cmd);

	if (!err)
		sxrc_await_events(srq->context, "SRQ", &srq->mutex, &srq->cond,
				  &srq->events_completed, resp.events_reported);
	return err;
}

static int create_in_kernel(struct sxrc_srq *srq, struct ibv_srq_init_attr_ex *attr)
{
	struct ib_uverbs_create_xsrq req = {
		.user_handle = (uintptr_t)&srq->ibv,
		.srq_type = srq->type,
		.pd_handle = attr->pd->handle,
		.max_wr = attr->attr.max_wr,
		.max_sge = attr->attr.max_sge,
	};
	struct ib_uverbs_create_srq_resp resp = {};
	struct sxrc_queue_resp driver_resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_CREATE_XSRQ,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
		.driver_out = SXRC_BUFFER(driver_resp),
	};
	int err;

	if (srq->type == IBV_SRQT_XRC) {
		req.xrcd_handle = to_xrcd(attr->xrcd)->handle;
		req.cq_handle = attr->cq->handle;
	}

	err = sxrc_execute(srq->ibv.context, &cmd);
	if (err)
		return err;

	srq->ibv.handle = resp.srq_handle;
	err = sxrc_ring_map(&srq->queue.ring, srq->ibv.context, &driver_resp.ring);
	if (err) {
		destroy_in_kernel(&srq->ibv);
		return err;
	}

	srq->number = resp.srqn;
	srq->queue.max_sge = resp.max_sge;
	attr->attr.max_wr = resp.max_wr;
	attr->attr.max_sge = resp.max_sge;
	return 0;
}

struct ibv_srq *sxrc_create_srq_ex(struct ibv_context *context,
				   struct ibv_srq_init_attr_ex *attr)
{
	enum ibv_srq_type type = attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE ?
				 attr->srq_type : IBV_SRQT_BASIC;
	int err = check_init_attr(context, type, attr);
	struct sxrc_srq *srq;

	if (err)
		return sxrc_fail(NULL, err);

	srq = calloc(1, sizeof(*srq));
	if (!srq)
		return NULL;

	srq->ibv.context = context;
	srq->ibv.srq_context = attr->srq_context;
	srq->ibv.pd = attr->pd;
	pthread_mutex_init(&srq->ibv.mutex, NULL);
	pthread_cond_init(&srq->ibv.cond, NULL);
	pthread_mutex_init(&srq->queue.lock, NULL);
	srq->queue.unshared = sxrc_pd_is_unshared(attr->pd);
	srq->type = type;

	err = create_in_kernel(srq, attr);
	return err ? sxrc_fail(srq, err) : &srq->ibv;
}

struct ibv_srq *sxrc_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_init_attr_ex attr_ex = {
		.srq_context = attr->srq_context,
		.attr = attr->attr,
		.comp_mask = IBV_SRQ_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_srq *srq = ops_of(pd->context)->create_srq(pd->context, &attr_ex);

	attr->attr = attr_ex.attr;
	return srq;
}

int sxrc_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	struct ib_uverbs_modify_srq req = {
		.srq_handle = srq->handle,
		.attr_mask = mask,
		.max_wr = attr->max_wr,
		.srq_limit = attr->srq_limit,
	};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_MODIFY_SRQ,
		.in = SXRC_BUFFER(req),
	};
	struct sxrc_work_queue *queue = &to_srq(srq)->queue;
	int err;

	if (!(mask & IBV_SRQ_MAX_WR))
		return sxrc_execute(srq->context, &cmd);

	pthread_mutex_lock(&queue->lock);
	err = sxrc_ring_resize(&queue->ring, srq->context, cmd);
	if (!err)
		attr->max_wr = queue->ring.slots;
	pthread_mutex_unlock(&queue->lock);
	return err;
}

int sxrc_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	struct ib_uverbs_query_srq req = { .srq_handle = srq->handle };
	struct ib_uverbs_query_srq_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_QUERY_SRQ,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	int err = sxrc_execute(srq->context, &cmd);

	if (err)
		return err;

	attr->max_wr = resp.max_wr;
	attr->max_sge = resp.max_sge;
	attr->srq_limit = resp.srq_limit;
	return 0;
}

int sxrc_get_srq_num(struct ibv_srq *srq, uint32_t *number)
{
	if (to_srq(srq)->type != IBV_SRQT_XRC)
		return sxrc_error(sxrc_refuse(EOPNOTSUPP, "ibv_get_srq_num", "only an XRC SRQ has a number"));

	*number = to_srq(srq)->number;
	return 0;
}

int sxrc_destroy_srq(struct ibv_srq *ibv)
{
	struct sxrc_srq *srq = to_srq(ibv);
	int err = destroy_in_kernel(ibv);

	if (err)
		return sxrc_explain_busy(err, "ibv_destroy_srq", "a QP");

	sxrc_ring_unmap(&srq->queue.ring);
	free(srq);
	return 0;
}
