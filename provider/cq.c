// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a completion queue. Polling is in poll.c. */
#include "sxrc.h"

#define TIMESTAMP_FIELDS (IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | \
			  IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)

#define SUPPORTED_FIELDS (IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD)
#define SUPPORTED_FLAGS IBV_CREATE_CQ_ATTR_SINGLE_THREADED

static int destroy_in_kernel(struct ibv_context *context, uint32_t handle,
			     struct ib_uverbs_destroy_cq_resp *resp)
{
	struct ib_uverbs_destroy_cq req = { .cq_handle = handle };
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_DESTROY_CQ,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(*resp),
	};

	return sxrc_execute_destroy(context, &cmd);
}

static int create_in_kernel(struct ibv_context *context, struct sxrc_cq *cq,
			    const struct ibv_cq_init_attr_ex *attr)
{
	struct ib_uverbs_ex_create_cq req = {
		.user_handle = (uintptr_t)&cq->ibv,
		.cqe = attr->cqe,
		.comp_vector = attr->comp_vector,
		.comp_channel = attr->channel ? attr->channel->fd : -1,
	};
	struct ib_uverbs_ex_create_cq_resp resp = {};
	struct sxrc_queue_resp driver_resp = {};
	struct sxrc_command cmd = {
		.number = SXRC_EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_CQ),
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
		.driver_out = SXRC_BUFFER(driver_resp),
	};
	struct ib_uverbs_destroy_cq_resp unused;
	int err;

	if (attr->wc_flags & TIMESTAMP_FIELDS)
		req.flags |= IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;

	err = sxrc_execute(context, &cmd);
	if (err)
		return err;

	cq->ibv.handle = resp.base.cq_handle;
	cq->ibv.cqe = resp.base.cqe;
	err = sxrc_ring_map(&cq->ring, context, &driver_resp.ring);
	if (err)
		destroy_in_kernel(context, cq->ibv.handle, &unused);
	return err;
}

/* The library fills in the other public fields. */
struct ibv_cq_ex *sxrc_create_cq_ex(struct ibv_context *context,
				    struct ibv_cq_init_attr_ex *attr)
{
	uint32_t flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	struct sxrc_cq *cq;
	int err;

	if (attr->comp_mask & ~SUPPORTED_FIELDS || flags & ~SUPPORTED_FLAGS ||
	    attr->wc_flags & ~(uint64_t)(IBV_WC_STANDARD_FLAGS | TIMESTAMP_FIELDS))
		return sxrc_decline(EOPNOTSUPP, "ibv_create_cq",
				    "only the standard fields, timestamps and SINGLE_THREADED are supported");
	if (attr->comp_vector >= (uint32_t)context->num_comp_vectors)
		return sxrc_decline(EINVAL, "ibv_create_cq", "comp_vector is %u, and the device has %d",
				    attr->comp_vector, context->num_comp_vectors);

	cq = calloc(1, sizeof(*cq));
	err = cq ? create_in_kernel(context, cq, attr) : ENOMEM;
	if (err)
		return sxrc_fail(cq, err);

	pthread_mutex_init(&cq->lock, NULL);
	pthread_mutex_init(&cq->arm_lock, NULL);
	cq->unshared = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD &&
		       sxrc_pd_is_unshared(attr->parent_domain);
	sxrc_cq_init_ex(&cq->ex, cq->unshared || flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED);
	return &cq->ex;
}

struct ibv_cq *sxrc_create_cq(struct ibv_context *context, int cqe,
			      struct ibv_comp_channel *channel, int comp_vector)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = cqe,
		.channel = channel,
		.comp_vector = comp_vector,
	};

	return ibv_cq_ex_to_cq(ops_of(context)->create_cq(context, &attr));
}

int sxrc_resize_cq(struct ibv_cq *ibv, int cqe)
{
	struct ib_uverbs_resize_cq req = { .cq_handle = ibv->handle, .cqe = cqe };
	struct ib_uverbs_resize_cq_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_RESIZE_CQ,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	struct sxrc_cq *cq = to_cq(ibv);
	int err;

	pthread_mutex_lock(&cq->lock);
	pthread_mutex_lock(&cq->arm_lock);
	err = sxrc_ring_resize(&cq->ring, ibv->context, cmd);
	if (!err)
		ibv->cqe = resp.cqe;
	pthread_mutex_unlock(&cq->arm_lock);
	pthread_mutex_unlock(&cq->lock);
	return err;
}

int sxrc_destroy_cq(struct ibv_cq *ibv)
{
	struct ib_uverbs_destroy_cq_resp resp = {};
	struct sxrc_cq *cq = to_cq(ibv);
	int err = destroy_in_kernel(ibv->context, ibv->handle, &resp);

	if (err)
		return sxrc_explain_busy(err, "ibv_destroy_cq", "a QP or an XRC SRQ");

	sxrc_await_events(ibv->context, "CQ", &ibv->mutex, &ibv->cond,
			  &ibv->comp_events_completed, resp.comp_events_reported);
	sxrc_await_events(ibv->context, "CQ", &ibv->mutex, &ibv->cond,
			  &ibv->async_events_completed, resp.async_events_reported);
	sxrc_ring_unmap(&cq->ring);
	free(cq);
	return 0;
}

int sxrc_req_notify_cq(struct ibv_cq *ibv, int solicited_only)
{
	uint32_t arm = solicited_only ? SXRC_ARM_SOLICITED : SXRC_ARM_NEXT;
	struct sxrc_cq *cq = to_cq(ibv);
	bool dead;

	pthread_mutex_lock(&cq->arm_lock);
	__atomic_fetch_or(&cq->ring.header->armed, arm, __ATOMIC_RELAXED);
	/* Either the kernel sees the request, or the next poll sees its entry. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	dead = sxrc_ring_is_dead(&cq->ring);
	pthread_mutex_unlock(&cq->arm_lock);
	return dead ? sxrc_error(EIO) : 0;
}

/*
 * Removes a QP's unpolled completions. The kernel may be appending, so the
 * others move towards its end of the ring and the gap opens at ours.
 */
void sxrc_cq_purge(struct sxrc_cq *cq, uint32_t qp_num)
{
	struct sxrc_ring *ring = &cq->ring;
	uint32_t oldest, from, to;

	pthread_mutex_lock(&cq->lock);
	oldest = sxrc_ring_consumer(ring);
	to = sxrc_ring_producer(ring);
	for (from = to; from != oldest;) {
		const struct sxrc_cqe *cqe = sxrc_ring_slot(ring, --from);

		if (cqe->qp_num != qp_num && --to != from)
			memcpy(sxrc_ring_slot(ring, to), cqe, ring->stride);
	}
	sxrc_ring_consume(ring, to);
	pthread_mutex_unlock(&cq->lock);
}
