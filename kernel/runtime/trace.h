/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Tracepoints, for perf, bpftrace and ftrace as system "sxrc", and for "sxrc trace"
 * through control/events.c. Whoever fires one for a QP owns that QP.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM sxrc

#if !defined(SXRC_RUNTIME_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SXRC_RUNTIME_TRACE_H

#include <linux/tracepoint.h>

#include "runtime/pipes.h"

u32 sxrc_trace_length(const struct sxrc_qp *qp, const struct sxrc_wr *wr);
u64 sxrc_trace_wr_id(const struct sxrc_qp *qp, u64 wr_id);
bool sxrc_trace_timer(const struct sxrc_engine *e, enum sxrc_timer *timer);

#define SXRC_SUBJECT_FIELDS							\
	__array(char, device, IB_DEVICE_NAME_MAX)				\
	__field(u32, qpn)

#define SXRC_SUBJECT_ASSIGN(dev, number)					\
	do {									\
		strscpy_pad(__entry->device, (dev)->ibdev.name, IB_DEVICE_NAME_MAX); \
		__entry->qpn = (number);					\
	} while (0)

/* The device takes a request from the send queue. */
TRACE_EVENT(sxrc_post,
	    TP_PROTO(const struct sxrc_qp *qp, const struct sxrc_wr *wr),
	    TP_ARGS(qp, wr),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     __field(u32, length)
			     __field(u64, wr_id)
			     __field(u8, opcode)),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(qp->dev, qp->engine.qpn);
			   __entry->length = sxrc_trace_length(qp, wr);
			   __entry->wr_id = sxrc_trace_wr_id(qp, wr->wqe.wr_id);
			   __entry->opcode = wr->wqe.opcode;),
	    TP_printk("%s qpn=%u wr_id=%llu opcode=%u length=%u", __entry->device, __entry->qpn,
		      __entry->wr_id, __entry->opcode, __entry->length));

/* A burst of @packets packets of one message, under the opcode of the whole. */
DECLARE_EVENT_CLASS(sxrc_packets,
		    TP_PROTO(const struct sxrc_qp *qp, const struct sxrc_descriptor *d),
		    TP_ARGS(qp, d),
		    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
				     __field(u32, dest_qpn)
				     __field(u32, psn)
				     __field(u32, packets)
				     __field(u32, length)
				     __field(u8, opcode)
				     __field(u8, syndrome)),
		    TP_fast_assign(SXRC_SUBJECT_ASSIGN(qp->dev, qp->engine.qpn);
				   __entry->dest_qpn = d->packet.dest_qpn;
				   __entry->psn = d->packet.psn;
				   __entry->packets = d->packet.count;
				   __entry->length = d->packet.length;
				   __entry->opcode = d->packet.opcode;
				   __entry->syndrome = d->packet.syndrome;),
		    TP_printk("%s qpn=%u dest_qpn=%u opcode=0x%02x psn=%u packets=%u length=%u syndrome=0x%02x",
			      __entry->device, __entry->qpn, __entry->dest_qpn, __entry->opcode,
			      __entry->psn, __entry->packets, __entry->length, __entry->syndrome));

DEFINE_EVENT(sxrc_packets, sxrc_send,
	     TP_PROTO(const struct sxrc_qp *qp, const struct sxrc_descriptor *d),
	     TP_ARGS(qp, d));

DEFINE_EVENT(sxrc_packets, sxrc_receive,
	     TP_PROTO(const struct sxrc_qp *qp, const struct sxrc_descriptor *d),
	     TP_ARGS(qp, d));

/* A fault rule hits a packet. */
TRACE_EVENT(sxrc_fault,
	    TP_PROTO(const struct sxrc_qp *qp, const struct sxrc_descriptor *d,
		     enum sxrc_fault_action action),
	    TP_ARGS(qp, d, action),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     __field(u32, psn)
			     __field(u8, opcode)
			     __field(u8, action)),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(qp->dev, qp->engine.qpn);
			   __entry->psn = d->packet.psn;
			   __entry->opcode = d->packet.opcode;
			   __entry->action = action;),
	    TP_printk("%s qpn=%u opcode=0x%02x psn=%u action=%u", __entry->device, __entry->qpn,
		      __entry->opcode, __entry->psn, __entry->action));

/* A deadline of the engine has passed. */
TRACE_EVENT(sxrc_timer,
	    TP_PROTO(const struct sxrc_qp *qp, enum sxrc_timer timer),
	    TP_ARGS(qp, timer),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     __field(u8, timer)),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(qp->dev, qp->engine.qpn);
			   __entry->timer = timer;),
	    TP_printk("%s qpn=%u timer=%u", __entry->device, __entry->qpn, __entry->timer));

/* A QP has learnt that its pipe's window has changed. */
TRACE_EVENT(sxrc_window,
	    TP_PROTO(const struct sxrc_qp *qp, const struct sxrc_pipe_figures *figures),
	    TP_ARGS(qp, figures),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     __field(u32, window)
			     __field(u64, rate)
			     __field(u32, round_trip)),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(qp->dev, qp->engine.qpn);
			   __entry->window = figures->window;
			   __entry->rate = figures->rate;
			   __entry->round_trip = figures->round_trip;),
	    TP_printk("%s qpn=%u window=%u round_trip_ns=%u bit_rate=%llu", __entry->device,
		      __entry->qpn, __entry->window, __entry->round_trip, __entry->rate));

#define SXRC_RANGE_FIELDS							\
	__field(u32, key)							\
	__field(u64, address)							\
	__field(u64, pages)

#define SXRC_RANGE_ASSIGN(range)						\
	do {									\
		__entry->key = (range)->key;					\
		__entry->address = (range)->address;				\
		__entry->pages = (range)->count;				\
	} while (0)

/* A QP has met an absent page, and asks for these. */
TRACE_EVENT(sxrc_page_fault,
	    TP_PROTO(const struct sxrc_qp *qp, const struct sxrc_page_range *range),
	    TP_ARGS(qp, range),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     SXRC_RANGE_FIELDS),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(qp->dev, qp->engine.qpn);
			   SXRC_RANGE_ASSIGN(range);),
	    TP_printk("%s qpn=%u key=0x%x address=0x%llx pages=%llu", __entry->device, __entry->qpn,
		      __entry->key, __entry->address, __entry->pages));

/* A region has lost pages. */
TRACE_EVENT(sxrc_page_invalidation,
	    TP_PROTO(const struct sxrc_device *dev, const struct sxrc_page_range *range),
	    TP_ARGS(dev, range),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     SXRC_RANGE_FIELDS),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(dev, 0);
			   SXRC_RANGE_ASSIGN(range);),
	    TP_printk("%s key=0x%x address=0x%llx pages=%llu", __entry->device, __entry->key,
		      __entry->address, __entry->pages));

TRACE_EVENT(sxrc_state,
	    TP_PROTO(const struct sxrc_qp *qp, enum ib_qp_state old),
	    TP_ARGS(qp, old),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     __field(u8, old_state)
			     __field(u8, state)),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(qp->dev, qp->engine.qpn);
			   __entry->old_state = old;
			   __entry->state = qp->engine.state;),
	    TP_printk("%s qpn=%u old_state=%u state=%u", __entry->device, __entry->qpn,
		      __entry->old_state, __entry->state));

TRACE_EVENT(sxrc_completion,
	    TP_PROTO(const struct sxrc_qp *qp, const struct sxrc_cqe *cqe),
	    TP_ARGS(qp, cqe),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     __field(u32, length)
			     __field(u64, wr_id)
			     __field(u8, opcode)
			     __field(u8, status)),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(qp->dev, qp->engine.qpn);
			   __entry->length = cqe->byte_len;
			   __entry->wr_id = sxrc_trace_wr_id(qp, cqe->wr_id);
			   __entry->opcode = cqe->opcode;
			   __entry->status = cqe->status;),
	    TP_printk("%s qpn=%u wr_id=%llu opcode=%u length=%u status=%u", __entry->device,
		      __entry->qpn, __entry->wr_id, __entry->opcode, __entry->length,
		      __entry->status));

/* The end of a QP or of an XRC SRQ, whichever has a number, or else of the device. */
TRACE_EVENT(sxrc_destroy,
	    TP_PROTO(const struct sxrc_device *dev, u32 qpn, u32 srqn),
	    TP_ARGS(dev, qpn, srqn),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     __field(u32, srqn)),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(dev, qpn);
			   __entry->srqn = srqn;),
	    TP_printk("%s qpn=%u srqn=%u", __entry->device, __entry->qpn, __entry->srqn));

/* What "sxrc why" will tell. */
TRACE_EVENT(sxrc_failure,
	    TP_PROTO(const struct sxrc_device *dev, const struct sxrc_log_entry *failure),
	    TP_ARGS(dev, failure),
	    TP_STRUCT__entry(SXRC_SUBJECT_FIELDS
			     __field(u32, reason)
			     __array(char, text, SXRC_LOG_TEXT_SIZE)),
	    TP_fast_assign(SXRC_SUBJECT_ASSIGN(dev, failure->qpn);
			   __entry->reason = failure->reason;
			   strscpy_pad(__entry->text, failure->text, SXRC_LOG_TEXT_SIZE);),
	    TP_printk("%s qpn=%u reason=%u: %s", __entry->device, __entry->qpn, __entry->reason,
		      __entry->text));

#endif /* SXRC_RUNTIME_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH runtime
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
