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

/* Which of a QP's deadlines has passed. The end of a pause for pacing is not worth telling. */
bool sxrc_trace_timer(const struct sxrc_engine *e, enum sxrc_timer *timer)
{
	const struct sxrc_requester *r = &e->requester;

	*timer = SXRC_TIMER_ACK;
	if (e->now >= e->stall.patience_ends_at || !list_empty(&e->stall.responses.bursts))
		return false;
	if (!e->info->sequenced)
		return true;
	if (e->now >= r->timeout_at && r->pace == SXRC_PACE_WAIT)
		*timer = SXRC_TIMER_RNR;
	else if (e->now >= min(r->repair.verdict_at, e->responder.gap_ends_at))
		*timer = SXRC_TIMER_GAP;
	else if (e->now >= r->probe_at && e->now < r->timeout_at)
		*timer = SXRC_TIMER_PROBE;
	else
		return e->now >= r->timeout_at;
	return *timer != SXRC_TIMER_PROBE || sxrc_share_is_lossy(&e->share, e->now);
}
