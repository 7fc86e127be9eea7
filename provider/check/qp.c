// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a QP. It gets exactly what it asks for, as on an adapter that rounds nothing up. */
#include "check.h"

static struct queue *new_queue(struct check_qp *qp, struct sxrc_work_queue *provider, u32 max_wr,
			       u32 max_sge)
{
	struct queue *queue;

	if (!provider->ring.header)
		return NULL;

	queue = check_need(calloc(1, sizeof(*queue)));
	queue->qp = qp;
	queue->ordered = qp->qp->ibv.qp_type != IBV_QPT_DRIVER;
	queue->max_wr = max_wr;
	queue->max_sge = max_sge;
	queue_init(queue, qp->qp->ibv.context, provider);
	return queue;
}

static struct check_qp *new_qp(struct ibv_qp *ibv)
{
	struct check_qp *qp = check_need(calloc(1, sizeof(*qp)));

	qp->qp = to_qp(ibv);
	qp->qp->layer = qp;
	qp->number = ibv->qp_num;
	qp->recv_cq = cq_record(ibv->recv_cq);
	list_add_tail(&qp->node, &context_record(ibv->context)->qps);
	return qp;
}

static void add_queues(struct check_qp *qp, const struct ibv_qp_init_attr_ex *attr,
		       const struct ibv_qp_cap *cap)
{
	qp->sq = new_queue(qp, &qp->qp->sq, cap->max_send_wr, cap->max_send_sge);
	qp->rq = new_queue(qp, &qp->qp->rq, cap->max_recv_wr, cap->max_recv_sge);
	if (qp->rq) {
		qp->cap.max_recv_wr = cap->max_recv_wr;
		qp->cap.max_recv_sge = cap->max_recv_sge;
	}
	if (!qp->sq)
		return;

	qp->cap.max_send_wr = cap->max_send_wr;
	qp->cap.max_send_sge = cap->max_send_sge;
	qp->cap.max_inline_data = cap->max_inline_data;
	qp->sq->sends = true;
	qp->sq->cq = cq_record(attr->send_cq);
	qp->sq->signal_all = attr->sq_sig_all || attr->qp_type == IBV_QPT_DRIVER;
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) {
		qp->send_ops = attr->send_ops_flags;
		post_extend(qp);
	}
}

static struct ibv_qp *create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr,
				struct sxrc_create_qp_req driver_req)
{
	struct ibv_qp_cap cap = attr->cap;
	struct ibv_qp *ibv = check.next.create_qp(context, attr, driver_req);
	struct check_qp *qp;

	if (!ibv)
		return NULL;

	lock();
	qp = new_qp(ibv);
	add_queues(qp, attr, &cap);
	unlock();
	attr->cap = qp->cap;
	return ibv;
}

static struct ibv_qp *open_qp(struct ibv_context *context, struct ibv_qp_open_attr *attr)
{
	struct ibv_qp *ibv = check.next.open_qp(context, attr);

	if (!ibv)
		return NULL;

	lock();
	new_qp(ibv);
	unlock();
	return ibv;
}

static int query_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init_attr)
{
	int err = check.next.query_qp(ibv, attr, mask, init_attr);

	if (err)
		return err;

	attr->cap = qp_record(ibv)->cap;
	init_attr->cap = attr->cap;
	return 0;
}

static void each_queue(struct check_qp *qp, void (*fn)(struct queue *queue))
{
	if (qp->sq)
		fn(qp->sq);
	if (qp->rq)
		fn(qp->rq);
}

static void stop_posts(struct queue *queue)
{
	pthread_mutex_lock(&queue->post_lock);
}

static void allow_posts(struct queue *queue)
{
	pthread_mutex_unlock(&queue->post_lock);
}

static void note_state(struct check_qp *qp, enum ibv_qp_state state)
{
	if (qp->sq) {
		qp->sq->failed = state == IBV_QPS_ERR;
		hold_release(qp->sq);
	}
	/* The QP's last event promises that its receives have completed. */
	if (state == IBV_QPS_ERR && qp->recv_cq) {
		cq_drain(qp->recv_cq);
		cq_hurry(qp->recv_cq);
	}
}

/*
 * A move to ERR flushes what is held, as it would on a slow adapter. Nothing may start
 * between the kernel's RESET and the purge, or the kernel would have it without a record.
 */
static int modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask)
{
	bool resets = mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET;
	bool fails = mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_ERR;
	struct check_qp *qp = qp_record(ibv);
	int err;

	if (resets)
		each_queue(qp, stop_posts);
	lock();
	if (resets)
		qp_end(qp, "it was reset");
	else if (qp->sq && !fails)
		hold_release(qp->sq);
	unlock();

	err = check.next.modify_qp(ibv, attr, mask);
	lock();
	if (!err)
		peer_note_attributes(qp, attr, mask);
	if (!err && mask & IBV_QP_STATE)
		note_state(qp, attr->qp_state);
	unlock();
	if (resets)
		each_queue(qp, allow_posts);
	return sxrc_error(err);
}

/* The receives that it took from an SRQ are lost with it. */
static void purge_cq(struct check_cq *cq, u32 qpn)
{
	struct request *r, *next;

	cq_drain(cq);
	list_for_each_entry_safe(r, next, &cq->arrived, waiting_node)
		if (r->cqe.qp_num == qpn)
			request_free(r);
}

static void purge_qp(struct ibv_qp *ibv)
{
	struct check_qp *qp = qp_record(ibv);

	/* Its creation is being undone. */
	if (!qp)
		return;

	lock();
	if (qp->sq)
		purge_cq(qp->sq->cq, qp->number);
	if (qp->recv_cq)
		purge_cq(qp->recv_cq, qp->number);
	each_queue(qp, queue_empty);
	unlock();
}

/*
 * The QP is about to lose its work. Only of a request that is still held is it certain
 * that the program cannot know better. That one is then sent, for the peer's sake.
 */
void qp_end(struct check_qp *qp, const char *how)
{
	struct request *r;

	if (qp->qp->ibv.qp_type == IBV_QPT_XRC_RECV)
		peer_explain_target(qp);
	if (!qp->sq)
		return;

	r = list_first_entry_or_null(&qp->sq->held, struct request, waiting_node);
	if (r && !qp->sq->failed)
		report(REQUEST_ABANDONED, r,
		       "QP %u had not yet started %s when %s. An adapter may never carry it out.",
		       qp->number, request_name(r), how);
	hold_release(qp->sq);
}

void qp_forget(struct check_qp *qp)
{
	each_queue(qp, queue_destroy);
	list_del_init(&qp->node);
	free(qp->sq);
	free(qp->rq);
	free(qp);
}

static int destroy_qp(struct ibv_qp *ibv)
{
	struct check_context *context = context_record(ibv->context);
	struct check_qp *qp = qp_record(ibv);
	int err;

	lock();
	qp_end(qp, "it was destroyed");
	/* The provider frees its half, so an exit in the meantime must not find it. */
	list_del_init(&qp->node);
	unlock();

	err = check.next.destroy_qp(ibv);
	lock();
	if (err)
		list_add_tail(&qp->node, &context->qps);
	else
		qp_forget(qp);
	unlock();
	return sxrc_error(err);
}

void qp_install(struct sxrc_ops *ops)
{
	ops->create_qp = create_qp;
	ops->open_qp = open_qp;
	ops->query_qp = query_qp;
	ops->modify_qp = modify_qp;
	ops->purge_qp = purge_qp;
	ops->destroy_qp = destroy_qp;
}
