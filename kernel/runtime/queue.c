// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/queue.h"

/* The slot stays in use until its request completes. */
int sxrc_queue_take_send(struct sxrc_ring *ring, struct sxrc_wr *wr)
{
	const struct sxrc_send_wqe *wqe = sxrc_ring_slot(ring, ring->index);
	int posted = sxrc_ring_posted(ring);

	if (posted <= 0)
		return posted ?: -EAGAIN;

	ring->index++;
	wr->wqe = *wqe;
	/* The size must come from the copy, whatever the compiler might prefer. */
	barrier();
	memcpy(wr->body, wqe + 1,
	       min_t(u32, sxrc_wqe_body_size(&wr->wqe), ring->stride - sizeof(*wqe)));
	return 0;
}

int sxrc_queue_take_receive(struct sxrc_ring *ring, u32 length, struct sxrc_receive *receive)
{
	const struct sxrc_recv_wqe *wqe = sxrc_ring_slot(ring, ring->index);
	int posted = sxrc_ring_posted(ring);
	u32 count;

	if (posted <= 0)
		return posted ?: -EAGAIN;

	count = READ_ONCE(wqe->count);
	if (count > sxrc_rq_max_sge(ring))
		return -EIO;

	receive->wqe.count = count;
	receive->wqe.wr_id = wqe->wr_id;
	memcpy(receive->sges, wqe + 1, count * sizeof(struct sxrc_sge));
	if (!sxrc_receive_measure(receive, length))
		return -EMSGSIZE;
	sxrc_ring_consume(ring, ++ring->index);
	return 0;
}

/* Returns false if the ring is full, or dead. */
bool sxrc_queue_add_completion(struct sxrc_ring *ring, const struct sxrc_cqe *cqe)
{
	if (ring->flags & SXRC_RING_DEAD || ring->index - sxrc_ring_consumer(ring) >= ring->slots)
		return false;

	*(struct sxrc_cqe *)sxrc_ring_slot(ring, ring->index) = *cqe;
	sxrc_ring_produce(ring, ++ring->index);
	return true;
}

/* After adding a completion: whether an event was asked for. It is so only once. */
bool sxrc_queue_disarm(struct sxrc_ring *ring, bool solicited)
{
	u32 wanted = SXRC_ARM_NEXT | (solicited ? SXRC_ARM_SOLICITED : 0);

	/* Either this sees the CQ armed, or the poll after arming sees the entry. */
	smp_mb();
	return READ_ONCE(ring->header->armed) & wanted && xchg(&ring->header->armed, 0);
}
