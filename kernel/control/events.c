// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Probes on the module's own tracepoints, which turn them into netlink events. */
#include "control/control.h"
#include "runtime/trace.h"

/* The arguments of a tracepoint. */
struct event {
	const struct sxrc_qp *qp;
	union {
		const struct sxrc_wr *wr;
		const struct sxrc_descriptor *descriptor;
		const struct sxrc_cqe *cqe;
		const struct sxrc_pipe_figures *figures;
		const struct sxrc_page_range *range;
	};
	u32 value;
};

static void publish(enum sxrc_event_kind kind, int (*put)(struct sk_buff *, const void *),
		    const struct event *event)
{
	sxrc_stream_publish(event->qp->dev, event->qp->engine.qpn, kind, put, event);
}

static int put_qp(struct sk_buff *skb, const struct sxrc_qp *qp)
{
	return nla_put_u32(skb, SXRC_A_QPN, qp->engine.qpn) ||
	       nla_put_u32(skb, SXRC_A_QP_TYPE, qp->ibqp->qp_type);
}

static int put_post(struct sk_buff *skb, const void *data)
{
	const struct event *event = data;
	const struct sxrc_send_wqe *wqe = &event->wr->wqe;

	return put_qp(skb, event->qp) ||
	       sxrc_put_u64(skb, SXRC_A_WR_ID, sxrc_trace_wr_id(event->qp, wqe->wr_id)) ||
	       nla_put_u32(skb, SXRC_A_OPCODE, wqe->opcode) ||
	       nla_put_u32(skb, SXRC_A_LENGTH, sxrc_trace_length(event->qp, event->wr)) ||
	       (event->qp->engine.info->names_srq && nla_put_u32(skb, SXRC_A_SRQN, wqe->srqn));
}

static void on_post(void *unused, const struct sxrc_qp *qp, const struct sxrc_wr *wr)
{
	publish(SXRC_EVENT_POST, put_post, &(struct event) { qp, .wr = wr });
}

static int put_packet(struct sk_buff *skb, const void *data)
{
	const struct event *event = data;
	const struct sxrc_descriptor *d = event->descriptor;
	const struct sxrc_engine *e = &event->qp->engine;
	u32 size = sxrc_packet_info(&d->packet)->header_size;
	u8 headers[SXRC_MAX_HEADER_SIZE + SXRC_TRACE_MAD_SIZE];
	struct sxrc_cursor payload = d->payload;

	sxrc_packet_build(&d->packet, headers);
	/* What a message of the connection manager is shows only in its payload. */
	if (d->packet.dest_qpn == SXRC_GSI_QPN && d->packet.length >= SXRC_TRACE_MAD_SIZE) {
		sxrc_cursor_read(&payload, headers + size, SXRC_TRACE_MAD_SIZE);
		size += SXRC_TRACE_MAD_SIZE;
	}
	return put_qp(skb, event->qp) ||
	       nla_put(skb, SXRC_A_HEADERS, size, headers) ||
	       nla_put_u32(skb, SXRC_A_LENGTH, sxrc_packet_size(&d->packet)) ||
	       nla_put(skb, SXRC_A_LOCAL_GID, SXRC_GID_SIZE, d->path->local) ||
	       nla_put(skb, SXRC_A_REMOTE_GID, SXRC_GID_SIZE, d->path->remote) ||
	       sxrc_put_nonzero(skb, SXRC_A_PEER_QPN, e->attr.dest_qpn) ||
	       sxrc_put_nonzero(skb, SXRC_A_ACTION, event->value);
}

/* Readers see single packets, whichever link carries them. */
static void publish_packets(enum sxrc_event_kind kind, const struct sxrc_qp *qp,
			    const struct sxrc_descriptor *burst, enum sxrc_fault_action action)
{
	for (u32 i = 0; i < burst->packet.count; i++) {
		struct sxrc_descriptor d = *burst;

		sxrc_descriptor_slice(&d, i, 1);
		publish(kind, put_packet, &(struct event) { qp, .descriptor = &d, .value = action });
	}
}

static void on_send(void *unused, const struct sxrc_qp *qp, const struct sxrc_descriptor *d)
{
	publish_packets(SXRC_EVENT_SEND, qp, d, 0);
}

static void on_receive(void *unused, const struct sxrc_qp *qp, const struct sxrc_descriptor *d)
{
	publish_packets(SXRC_EVENT_RECEIVE, qp, d, 0);
}

static void on_fault(void *unused, const struct sxrc_qp *qp, const struct sxrc_descriptor *d,
		     enum sxrc_fault_action action)
{
	publish_packets(SXRC_EVENT_FAULT, qp, d, action);
}

static int put_timer(struct sk_buff *skb, const void *data)
{
	const struct event *event = data;

	return put_qp(skb, event->qp) || nla_put_u32(skb, SXRC_A_TIMER, event->value);
}

static void on_timer(void *unused, const struct sxrc_qp *qp, enum sxrc_timer timer)
{
	publish(SXRC_EVENT_TIMER, put_timer, &(struct event) { qp, .value = timer });
}

static int put_window(struct sk_buff *skb, const void *data)
{
	const struct event *event = data;

	return put_qp(skb, event->qp) || nla_put_u32(skb, SXRC_A_WINDOW, event->figures->window) ||
	       nla_put_u32(skb, SXRC_A_ROUND_TRIP, event->figures->round_trip) ||
	       sxrc_put_u64(skb, SXRC_A_BIT_RATE, event->figures->rate);
}

static void on_window(void *unused, const struct sxrc_qp *qp, const struct sxrc_pipe_figures *figures)
{
	publish(SXRC_EVENT_WINDOW, put_window, &(struct event) { qp, .figures = figures });
}

static int put_range(struct sk_buff *skb, const void *data)
{
	const struct event *event = data;

	return (event->qp && put_qp(skb, event->qp)) ||
	       nla_put_u32(skb, SXRC_A_KEY, event->range->key) ||
	       sxrc_put_u64(skb, SXRC_A_ADDRESS, event->range->address) ||
	       sxrc_put_u64(skb, SXRC_A_COUNT, event->range->count);
}

static void on_page_fault(void *unused, const struct sxrc_qp *qp, const struct sxrc_page_range *range)
{
	publish(SXRC_EVENT_PAGE_FAULT, put_range, &(struct event) { qp, .range = range });
}

static void on_page_invalidation(void *unused, const struct sxrc_device *dev,
				 const struct sxrc_page_range *range)
{
	sxrc_stream_publish(dev, 0, SXRC_EVENT_INVALIDATION, put_range,
			    &(struct event) { .range = range });
}

static int put_state(struct sk_buff *skb, const void *data)
{
	const struct event *event = data;

	return put_qp(skb, event->qp) || nla_put_u32(skb, SXRC_A_OLD_STATE, event->value) ||
	       nla_put_u32(skb, SXRC_A_STATE, event->qp->engine.state);
}

static void on_state(void *unused, const struct sxrc_qp *qp, enum ib_qp_state old)
{
	publish(SXRC_EVENT_STATE, put_state, &(struct event) { qp, .value = old });
}

static int put_completion(struct sk_buff *skb, const void *data)
{
	const struct event *event = data;
	const struct sxrc_cqe *cqe = event->cqe;

	return put_qp(skb, event->qp) ||
	       sxrc_put_u64(skb, SXRC_A_WR_ID, sxrc_trace_wr_id(event->qp, cqe->wr_id)) ||
	       nla_put_u32(skb, SXRC_A_OPCODE, cqe->opcode) ||
	       nla_put_u32(skb, SXRC_A_LENGTH, cqe->byte_len) ||
	       nla_put_u32(skb, SXRC_A_STATUS, cqe->status) ||
	       (event->qp->xrcd && nla_put_u32(skb, SXRC_A_SRQN, cqe->src_qp));
}

static void on_completion(void *unused, const struct sxrc_qp *qp, const struct sxrc_cqe *cqe)
{
	publish(SXRC_EVENT_COMPLETION, put_completion, &(struct event) { qp, .cqe = cqe });
}

struct destruction {
	u32 qpn, srqn;
};

static int put_destruction(struct sk_buff *skb, const void *data)
{
	const struct destruction *event = data;

	return sxrc_put_nonzero(skb, SXRC_A_QPN, event->qpn) ||
	       sxrc_put_nonzero(skb, SXRC_A_SRQN, event->srqn);
}

static void on_destroy(void *unused, const struct sxrc_device *dev, u32 qpn, u32 srqn)
{
	if (qpn || srqn)
		sxrc_stream_publish(dev, qpn, SXRC_EVENT_DESTROY, put_destruction,
				    &(struct destruction) { qpn, srqn });
	else
		sxrc_stream_forget(dev);
}

static int put_failure(struct sk_buff *skb, const void *data)
{
	const struct sxrc_log_entry *entry = data;

	return sxrc_put_failure(skb, entry->qpn, entry->reason, entry->text);
}

static void on_failure(void *unused, const struct sxrc_device *dev,
		       const struct sxrc_log_entry *entry)
{
	sxrc_stream_publish(dev, entry->qpn, SXRC_EVENT_FAILURE, put_failure, entry);
}

/* Unregistering a probe that is not registered would warn, so each is tracked. */
static int attached;

#define ATTACH(name) count_attached(register_trace_sxrc_##name(on_##name, NULL))

static int count_attached(int err)
{
	attached += !err;
	return err;
}

int sxrc_events_attach(void)
{
	int err = ATTACH(post) ?: ATTACH(send) ?: ATTACH(receive) ?: ATTACH(fault) ?:
		  ATTACH(timer) ?: ATTACH(state) ?: ATTACH(completion) ?: ATTACH(failure) ?:
		  ATTACH(destroy) ?: ATTACH(window) ?: ATTACH(page_fault) ?:
		  ATTACH(page_invalidation);

	if (err)
		sxrc_events_detach();
	return err;
}

void sxrc_events_detach(void)
{
	if (attached > 0)
		unregister_trace_sxrc_post(on_post, NULL);
	if (attached > 1)
		unregister_trace_sxrc_send(on_send, NULL);
	if (attached > 2)
		unregister_trace_sxrc_receive(on_receive, NULL);
	if (attached > 3)
		unregister_trace_sxrc_fault(on_fault, NULL);
	if (attached > 4)
		unregister_trace_sxrc_timer(on_timer, NULL);
	if (attached > 5)
		unregister_trace_sxrc_state(on_state, NULL);
	if (attached > 6)
		unregister_trace_sxrc_completion(on_completion, NULL);
	if (attached > 7)
		unregister_trace_sxrc_failure(on_failure, NULL);
	if (attached > 8)
		unregister_trace_sxrc_destroy(on_destroy, NULL);
	if (attached > 9)
		unregister_trace_sxrc_window(on_window, NULL);
	if (attached > 10)
		unregister_trace_sxrc_page_fault(on_page_fault, NULL);
	if (attached > 11)
		unregister_trace_sxrc_page_invalidation(on_page_invalidation, NULL);
	attached = 0;
	tracepoint_synchronize_unregister();
}
