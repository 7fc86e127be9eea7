// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/memory.h"

#define CREATE_TRACE_POINTS
#include "runtime/trace.h"

/* What a request's scatter list adds up to. The engine has yet to check it. */
u32 sxrc_trace_length(const struct sxrc_qp *qp, const struct sxrc_wr *wr)
{
	if (wr->wqe.flags & SXRC_SEND_INLINE)
		return wr->wqe.count;
	return sxrc_sges_length(sxrc_wr_sges(wr),
				min_t(u32, wr->wqe.count, qp->engine.sq.max_sge));
}

/* A kernel user's wr_id is a pointer. */
u64 sxrc_trace_wr_id(const struct sxrc_qp *qp, u64 wr_id)
{
	return sxrc_qp_serves_kernel(qp) ? 0 : wr_id;
}

/* Which of a QP's deadlines has passed. */
enum sxrc_timer sxrc_trace_timer(const struct sxrc_engine *e)
{
	if (!e->info->sequenced)
		return SXRC_TIMER_ACK;
	if (e->requester.pace == SXRC_PACE_WAIT)
		return SXRC_TIMER_RNR;
	return e->now >= e->requester.timeout_at ? SXRC_TIMER_ACK : SXRC_TIMER_PROBE;
}
