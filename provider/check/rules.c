// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What can be said against a request as it is posted. */
#include "check.h"

#define CHANGES_REMOTE_OPS (SXRC_OP(WRITE) | SXRC_OP(WRITE_IMM) | SXRC_OP(COMPARE_SWAP) | \
			    SXRC_OP(FETCH_ADD) | SXRC_OP(ATOMIC_WRITE))

/* This is about the oldest request, which holds up the queue. */
void rules_queue_is_full(struct queue *queue)
{
	struct request *oldest = list_first_entry_or_null(&queue->requests, struct request, node);
	bool signalled = false;
	struct request *r;

	if (!queue->sends) {
		report(RECEIVE_QUEUE_FULL, oldest,
		       "A receive was posted to a queue of %u that was full. An adapter frees a slot only when its completion is polled, and returns ENOMEM.",
		       queue->max_wr);
		return;
	}

	list_for_each_entry(r, &queue->requests, node) {
		signalled = r->signalled;
		if (signalled)
			break;
	}
	report(SEND_QUEUE_FULL, oldest,
	       "A request was posted to QP %u, whose send queue of %u was full%s. An adapter frees a slot only when that request's completion or a later one is polled, and returns ENOMEM.",
	       queue->qp->number, queue->max_wr, signalled ? "" : " of unsignalled ones");
}

static void check_sizes(struct request *r)
{
	struct queue *queue = r->queue;

	if (r->sge_count > queue->max_sge)
		report(SGES_NOT_REQUESTED, NULL,
		       "The scatter list of %s has length %u, but its queue was created for %u. An adapter may refuse the post.",
		       request_name(r), r->sge_count, queue->max_sge);
	if (!r->wqe)
		return;

	if (r->wqe->flags & SXRC_SEND_INLINE && r->wqe->count > queue->qp->cap.max_inline_data)
		report(INLINE_NOT_REQUESTED, NULL,
		       "QP %u was given %s with %u bytes inline, but its max_inline_data is %u. An adapter may refuse the post.",
		       queue->qp->number, request_name(r), r->wqe->count,
		       queue->qp->cap.max_inline_data);
	for (u32 i = 0; i < r->sge_count; i++)
		if (!r->sges[i].length)
			report(ZERO_LENGTH_SGE, NULL,
			       "QP %u was given %s with a scatter entry of length 0. Some adapters, such as ConnectX-3, take that for 2 GiB and fail the request.",
			       queue->qp->number, request_name(r));
}

static void check_opcode(struct request *r)
{
	const struct check_qp *qp = r->queue->qp;

	if (!(qp->send_ops & sxrc_send_ops_flag(r->wqe->opcode)))
		report(OPCODE_NOT_REQUESTED, NULL,
		       "QP %u was given %s, which is not in its send_ops_flags. An adapter may have no function for that call, or no room for the request.",
		       qp->number, request_name(r));
}

static u64 remote_length(const struct request *r)
{
	u64 length = r->wqe->flags & SXRC_SEND_INLINE ? r->wqe->count : 0;

	for (u32 i = 0; i < r->sge_count; i++)
		length += r->sges[i].length;
	return is_op(r, SXRC_OP(ATOMIC_WRITE)) ? sizeof(u64) : length;
}

/* How @r depends on an earlier @fetch, or NULL. */
static const char *dependence(const struct request *r, const struct request *fetch)
{
	const struct sxrc_send_wqe *now = r->wqe, *then = fetch->wqe;

	if (is_op(r, GATHER_OPS) && buffers_overlap(r, fetch))
		return "sends from the buffer";
	if (is_op(r, SXRC_OP(SEND_INV)) && now->invalidate_rkey == then->rkey)
		return "invalidates the rkey";
	if (is_op(r, CHANGES_REMOTE_OPS) && then->opcode == SXRC_WR_READ && now->rkey == then->rkey &&
	    ranges_overlap(now->addr, remote_length(r), then->addr, remote_length(fetch)))
		return "changes the remote memory";
	return NULL;
}

/* Requests start in order, but one does not wait for an earlier one's response. */
static void check_fence(struct request *r)
{
	struct queue *queue = r->queue;
	struct request *fetch, *next;

	if (r->wqe->flags & SXRC_SEND_FENCE) {
		list_for_each_entry_safe(fetch, next, &queue->fetches, fetch_node)
			list_del_init(&fetch->fetch_node);
	} else if (!is_op(r, SXRC_OP(READ))) {
		list_for_each_entry(fetch, &queue->fetches, fetch_node) {
			const char *how = dependence(r, fetch);

			if (!how)
				continue;
			report(MISSING_FENCE, fetch,
			       "On QP %u, %s without IBV_SEND_FENCE %s of %s that has not completed. An adapter may let it overtake.",
			       queue->qp->number, request_name(r), how, request_name(fetch));
			break;
		}
	}
	if (is_op(r, FETCH_OPS))
		list_add_tail(&r->fetch_node, &queue->fetches);
}

/* @extended says that it came through ibv_wr_*(). */
void rules_apply(struct request *r, bool extended)
{
	check_sizes(r);
	if (!r->wqe)
		return;

	if (extended)
		check_opcode(r);
	check_fence(r);
	peer_compare(r);
	if (r->signalled) {
		cq_owe(r->queue->cq, r);
		cq_check_room(r->queue->cq, NULL);
	}
}
