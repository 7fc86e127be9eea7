// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs that post. The provider writes to the front ring, and then the checker reads it. */
#include "check.h"

/* The provider's own, which are the same for every QP. */
static void (*provider_wr_start)(struct ibv_qp_ex *qp);
static int (*provider_wr_complete)(struct ibv_qp_ex *qp);
static void (*provider_wr_abort)(struct ibv_qp_ex *qp);

/* Without a @queue, the provider is about to refuse the post. */
static void begin(struct queue *queue)
{
	if (!queue)
		return;

	pthread_mutex_lock(&queue->post_lock);
	queue->front.header->flags = sxrc_ring_flags(&queue->ring) & SXRC_RING_DEAD;
}

static void record(struct queue *queue, bool extended)
{
	struct stack *stack = stack_here();
	bool started = false;

	doubt_clear_unsignalled(queue);
	while (queue->recorded != sxrc_ring_producer(&queue->front)) {
		struct request *r = request_record(queue, stack);

		buffer_lend(r);
		rules_apply(r, extended);
		if (r->wqe)
			doubt_add(r);
		hold_submit(r);
		started |= r->started;
	}
	if (started)
		queue_ring_doorbell(queue);
}

/* @err is the provider's answer. Requests before a bad one are posted all the same. */
static int end(struct queue *queue, int err, bool extended)
{
	int saved_errno = errno;

	if (!queue)
		return err;

	lock();
	record(queue, extended);
	if (err == ENOMEM)
		rules_queue_is_full(queue);
	unlock();
	pthread_mutex_unlock(&queue->post_lock);
	errno = saved_errno;
	return err;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct queue *queue = qp_record(qp)->sq;

	begin(queue);
	return end(queue, check.next.post_send(qp, wr, bad_wr), false);
}

static int bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct queue *queue = qp_record(qp)->sq;

	begin(queue);
	return end(queue, check.next.bind_mw(qp, mw, bind), false);
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct queue *queue = qp_record(qp)->rq;

	begin(queue);
	return end(queue, check.next.post_recv(qp, wr, bad_wr), false);
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct queue *queue = &srq_record(srq)->queue;

	begin(queue);
	return end(queue, check.next.post_srq_recv(srq, wr, bad_wr), false);
}

static void wr_start(struct ibv_qp_ex *ex)
{
	begin(qp_record(&ex->qp_base)->sq);
	provider_wr_start(ex);
}

static int wr_complete(struct ibv_qp_ex *ex)
{
	return end(qp_record(&ex->qp_base)->sq, provider_wr_complete(ex), true);
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	provider_wr_abort(ex);
	pthread_mutex_unlock(&qp_record(&ex->qp_base)->sq->post_lock);
}

/* For a QP that has a send queue. */
void post_extend(struct check_qp *qp)
{
	struct ibv_qp_ex *ex = &qp->qp->library.ex;

	if (!provider_wr_start) {
		provider_wr_start = ex->wr_start;
		provider_wr_complete = ex->wr_complete;
		provider_wr_abort = ex->wr_abort;
	}
	ex->wr_start = wr_start;
	ex->wr_complete = wr_complete;
	ex->wr_abort = wr_abort;
}

void post_install(struct sxrc_ops *ops)
{
	ops->post_send = post_send;
	ops->bind_mw = bind_mw;
	ops->post_recv = post_recv;
	ops->post_srq_recv = post_srq_recv;
}
