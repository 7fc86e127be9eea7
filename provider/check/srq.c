// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of an SRQ. Like a QP, it gets exactly what it asks for. */
#include "check.h"

static struct ibv_srq *create_srq(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	struct ibv_srq_attr asked = attr->attr;
	struct ibv_srq *ibv = check.next.create_srq(context, attr);
	struct check_srq *srq;

	if (!ibv)
		return NULL;

	srq = check_need(calloc(1, sizeof(*srq)));
	srq->queue.max_wr = asked.max_wr;
	srq->queue.max_sge = asked.max_sge;
	srq->queue.xrc = to_srq(ibv)->type == IBV_SRQT_XRC;
	srq->queue.cq = srq->queue.xrc ? cq_record(attr->cq) : NULL;
	to_srq(ibv)->layer = srq;
	attr->attr = asked;

	lock();
	queue_init(&srq->queue, context, &to_srq(ibv)->queue);
	list_add_tail(&srq->node, &context_record(context)->srqs);
	unlock();
	return ibv;
}

static int resize(struct ibv_srq *ibv, struct ibv_srq_attr *attr, int mask)
{
	struct queue *queue = &srq_record(ibv)->queue;
	u32 max_wr = attr->max_wr;
	int err;

	/* The kernel does not count the receives that it has taken. */
	if (max_wr < queue->outstanding)
		return EINVAL;

	queue_bypass(queue);
	err = check.next.modify_srq(ibv, attr, mask);
	if (!err)
		queue->max_wr = max_wr;
	queue_intercept(queue);
	attr->max_wr = max_wr;
	return err;
}

static int modify_srq(struct ibv_srq *ibv, struct ibv_srq_attr *attr, int mask)
{
	struct queue *queue = &srq_record(ibv)->queue;
	int err;

	if (!(mask & IBV_SRQ_MAX_WR))
		return check.next.modify_srq(ibv, attr, mask);

	/* With the post_lock held nobody has the provider's lock, so the order is safe. */
	pthread_mutex_lock(&queue->post_lock);
	lock();
	err = resize(ibv, attr, mask);
	unlock();
	pthread_mutex_unlock(&queue->post_lock);
	return sxrc_error(err);
}

static int query_srq(struct ibv_srq *ibv, struct ibv_srq_attr *attr)
{
	const struct queue *queue = &srq_record(ibv)->queue;
	int err = check.next.query_srq(ibv, attr);

	if (err)
		return err;

	lock();
	attr->max_wr = queue->max_wr;
	attr->max_sge = queue->max_sge;
	unlock();
	return 0;
}

void srq_forget(struct check_srq *srq)
{
	queue_destroy(&srq->queue);
	list_del_init(&srq->node);
	free(srq);
}

/* As on mlx5, an XRC SRQ takes its unpolled completions with it. */
static int destroy_srq(struct ibv_srq *ibv)
{
	struct check_srq *srq = srq_record(ibv);
	int err = check.next.destroy_srq(ibv);

	if (err)
		return err;

	lock();
	if (srq->queue.cq)
		cq_drain(srq->queue.cq);
	srq_forget(srq);
	unlock();
	return 0;
}

void srq_install(struct sxrc_ops *ops)
{
	ops->create_srq = create_srq;
	ops->modify_srq = modify_srq;
	ops->query_srq = query_srq;
	ops->destroy_srq = destroy_srq;
}
