// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting receives. Only a QP in error enters the kernel, to flush them. */
#include "wqe.h"

static int write_request(struct sxrc_work_queue *queue, uint32_t index,
			 const struct ibv_recv_wr *wr)
{
	struct sxrc_recv_wqe *wqe = sxrc_ring_slot(&queue->ring, index);

	if (sxrc_ring_check(&queue->ring))
		return EIO;
	if (sxrc_ring_is_full(&queue->ring, index))
		return sxrc_refuse_full(&queue->ring);

	*wqe = (struct sxrc_recv_wqe){ .wr_id = wr->wr_id, .count = wr->num_sge };
	return sxrc_copy_sges(queue, wqe + 1, wr->sg_list, wr->num_sge);
}

/* Stops at the first bad request. @end is the index behind the good ones. */
static int write_list(struct sxrc_work_queue *queue, struct ibv_recv_wr *wr,
		      struct ibv_recv_wr **bad_wr, uint32_t *end)
{
	for (*end = sxrc_ring_producer(&queue->ring); wr; wr = wr->next, ++*end) {
		int err = write_request(queue, *end, wr);

		if (err) {
			*bad_wr = wr;
			return err;
		}
	}
	return 0;
}

int sxrc_post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct sxrc_qp *qp = to_qp(ibv);
	uint32_t end;
	int err, lost;

	if (!qp->rq.ring.header || ibv->state == IBV_QPS_RESET) {
		*bad_wr = wr;
		return sxrc_error(sxrc_refuse_post(EINVAL, "QP %u is in RESET, or has no receive queue",
						   ibv->qp_num));
	}

	sxrc_queue_lock(&qp->rq);
	err = write_list(&qp->rq, wr, bad_wr, &end);
	lost = sxrc_submit_and_unlock(qp, &qp->rq, end);
	if (lost)
		*bad_wr = wr;
	return sxrc_error(lost ?: err);
}

int sxrc_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr,
		       struct ibv_recv_wr **bad_wr)
{
	struct sxrc_work_queue *queue = &to_srq(srq)->queue;
	uint32_t end;
	int err;

	sxrc_queue_lock(queue);
	err = write_list(queue, wr, bad_wr, &end);
	sxrc_ring_produce(&queue->ring, end);
	sxrc_queue_unlock(queue);
	return sxrc_error(err);
}
