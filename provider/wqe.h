/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Writing work requests into their slots: the steps that classic and extended
 * posting share. Callers hold the queue's lock. What can be judged without the
 * kernel fails here, at once; lengths and keys fail later, as completions.
 */
#ifndef SXRC_WQE_H
#define SXRC_WQE_H

#include <assert.h>

#include "sxrc.h"

#define SXRC_OP(name) (1U << SXRC_WR_##name)

/* The operations that may carry inline data, and those that send nothing. */
#define SXRC_INLINE_OPS (SXRC_OP(SEND) | SXRC_OP(SEND_IMM) | SXRC_OP(SEND_INV) | \
			 SXRC_OP(WRITE) | SXRC_OP(WRITE_IMM))
#define SXRC_LOCAL_OPS	(SXRC_OP(LOCAL_INV) | SXRC_OP(BIND_MW))

/* The constant lets the compiler see that the post fails, and keep this off the fast path. */
#define sxrc_refuse_post(err, ...) (sxrc_refuse(err, "a post", __VA_ARGS__), (err))

#define SXRC_SEND_FLAGS (IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED)

static_assert(sizeof(struct ibv_sge) == sizeof(struct sxrc_sge),
	      "scatter lists are copied as they are");

/* These too go into the rings unconverted. */
#define SXRC_SAME(ours, theirs) static_assert((int)SXRC_##ours == (int)IBV_##theirs, #ours)

SXRC_SAME(WR_WRITE, WR_RDMA_WRITE);
SXRC_SAME(WR_WRITE_IMM, WR_RDMA_WRITE_WITH_IMM);
SXRC_SAME(WR_SEND, WR_SEND);
SXRC_SAME(WR_SEND_IMM, WR_SEND_WITH_IMM);
SXRC_SAME(WR_READ, WR_RDMA_READ);
SXRC_SAME(WR_COMPARE_SWAP, WR_ATOMIC_CMP_AND_SWP);
SXRC_SAME(WR_FETCH_ADD, WR_ATOMIC_FETCH_AND_ADD);
SXRC_SAME(WR_LOCAL_INV, WR_LOCAL_INV);
SXRC_SAME(WR_BIND_MW, WR_BIND_MW);
SXRC_SAME(WR_SEND_INV, WR_SEND_WITH_INV);
SXRC_SAME(SEND_FENCE, SEND_FENCE);
SXRC_SAME(SEND_SIGNALED, SEND_SIGNALED);
SXRC_SAME(SEND_SOLICITED, SEND_SOLICITED);
SXRC_SAME(ACCESS_REMOTE_WRITE, ACCESS_REMOTE_WRITE);
SXRC_SAME(ACCESS_REMOTE_READ, ACCESS_REMOTE_READ);
SXRC_SAME(ACCESS_REMOTE_ATOMIC, ACCESS_REMOTE_ATOMIC);
SXRC_SAME(ACCESS_ZERO_BASED, ACCESS_ZERO_BASED);

static inline bool sxrc_opcode_in(unsigned int opcode, uint32_t set)
{
	return opcode < 32 && set & 1U << opcode;
}

/* An opcode's bit in send_ops_flags. The headers of release 44 lack that of FLUSH. */
static inline uint64_t sxrc_send_ops_flag(unsigned int opcode)
{
	if (opcode == SXRC_WR_ATOMIC_WRITE)
		return IBV_QP_EX_WITH_ATOMIC_WRITE;
	return opcode == SXRC_WR_FLUSH ? 1 << 11 : 1 << opcode;
}

static inline bool sxrc_qp_is_datagram(const struct sxrc_qp *qp)
{
	return qp->ibv.qp_type == IBV_QPT_UD || qp->ibv.qp_type == IBV_QPT_DRIVER;
}

/* A negative count arrives here as a huge one. */
static inline int sxrc_copy_sges(const struct sxrc_work_queue *queue, void *to,
				 const struct ibv_sge *list, size_t count)
{
	struct ibv_sge *sges = to;
	size_t i;

	if (count > queue->max_sge)
		return sxrc_refuse_post(EINVAL, "num_sge is %d, and the queue takes %u", (int)count,
					queue->max_sge);
	for (i = 0; i < count; i++)
		sges[i] = list[i];
	return 0;
}

static inline int sxrc_ring_check(const struct sxrc_ring *ring)
{
	return sxrc_ring_is_dead(ring) ? sxrc_refuse_post(EIO, "the queue has failed, or its device is gone") : 0;
}

/* A ring that is no mapping is the checker's, which has more to say. */
static inline int sxrc_refuse_full(const struct sxrc_ring *ring)
{
	return ring->size ? sxrc_refuse_post(ENOMEM, "the queue of %u is full", ring->slots) : ENOMEM;
}

/* A QP in error takes requests, and flushes them. */
static inline int sxrc_sq_check(const struct sxrc_qp *qp)
{
	if (!qp->sq.ring.header || qp->ibv.state < IBV_QPS_RTS)
		return sxrc_refuse_post(EINVAL, "QP %u has no send queue, or has not been moved to RTS",
					qp->ibv.qp_num);
	return sxrc_ring_check(&qp->sq.ring);
}

/* Starts entry @index of the send queue, as a request without data. */
static inline int sxrc_wqe_begin(struct sxrc_qp *qp, uint32_t index, uint64_t wr_id,
				 unsigned int opcode, unsigned int flags)
{
	struct sxrc_send_wqe *wqe = sxrc_ring_slot(&qp->sq.ring, index);

	if (!sxrc_opcode_in(opcode, qp->opcodes))
		return sxrc_refuse_post(EINVAL, "QP %u does not take opcode %u", qp->ibv.qp_num, opcode);
	if (flags & ~(SXRC_SEND_FLAGS | IBV_SEND_INLINE))
		return sxrc_refuse_post(EINVAL, "send_flags %#x has an unsupported bit", flags);
	if (sxrc_ring_is_full(&qp->sq.ring, index))
		return sxrc_refuse_full(&qp->sq.ring);

	*wqe = (struct sxrc_send_wqe){
		.wr_id = wr_id,
		.opcode = opcode,
		.flags = flags & SXRC_SEND_FLAGS,
	};
	return 0;
}

static inline int sxrc_wqe_set_sges(const struct sxrc_qp *qp, struct sxrc_send_wqe *wqe,
				    const struct ibv_sge *list, size_t count)
{
	wqe->flags &= ~SXRC_SEND_INLINE;
	wqe->count = count;
	return sxrc_copy_sges(&qp->sq, wqe + 1, list, count);
}

static inline int sxrc_wqe_add_inline(const struct sxrc_qp *qp, struct sxrc_send_wqe *wqe,
				      const void *data, size_t length)
{
	if (length > qp->max_inline - wqe->count)
		return sxrc_refuse_post(EINVAL, "%zu bytes inline exceed the max_inline_data of QP %u",
					length + wqe->count, qp->ibv.qp_num);

	if (length)
		memcpy((char *)(wqe + 1) + wqe->count, data, length);
	wqe->flags |= SXRC_SEND_INLINE;
	wqe->count += length;
	return 0;
}

static inline void sxrc_wqe_set_remote(struct sxrc_send_wqe *wqe, uint32_t rkey,
				       uint64_t addr)
{
	wqe->rkey = rkey;
	wqe->addr = addr;
}

static inline int sxrc_wqe_set_datagram(const struct sxrc_qp *qp, struct sxrc_send_wqe *wqe,
					struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	if (!ah || ah->context != qp->ibv.context)
		return sxrc_refuse_post(EINVAL, "a datagram needs an address handle of this context");

	wqe->datagram.ah = to_ah(ah)->number;
	wqe->datagram.qpn = qpn;
	wqe->datagram.qkey = qkey;
	return 0;
}

/* @type is the kind of window that the caller's verb binds. */
int sxrc_wqe_set_bind(const struct sxrc_qp *qp, struct sxrc_send_wqe *wqe,
		      const struct ibv_mw *mw, enum ibv_mw_type type, uint32_t rkey,
		      const struct ibv_mw_bind_info *info);

/*
 * Hands the entries before @end to the kernel, drops the queue's lock and rings
 * the doorbell if asked to. That fails only when the device is gone.
 */
static inline int sxrc_submit_and_unlock(struct sxrc_qp *qp, struct sxrc_work_queue *queue,
					 uint32_t end)
{
	bool added = end != sxrc_ring_producer(&queue->ring);

	sxrc_ring_produce(&queue->ring, end);
	sxrc_queue_unlock(queue);

	if (added && sxrc_ring_wants_doorbell(&queue->ring))
		return sxrc_qp_doorbell(&qp->ibv);
	return 0;
}

#endif /* SXRC_WQE_H */
