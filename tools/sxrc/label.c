// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a diagram says about an event: less than a line does, for a reader further away. */
#include <rdma/sxrc_reason.h>

#include "diagram.h"
#include "names.h"

static void set_title(struct row *row, enum tone tone, const char *first, const char *second)
{
	row->tone = tone;
	snprintf(row->title, sizeof(row->title), "%s%s%s", first, *second ? " " : "", second);
}

static __printf(2, 3) void add_detail(struct row *row, const char *format, ...)
{
	size_t used = strlen(row->detail);
	va_list args;

	if (used && used + 2 < sizeof(row->detail))
		used += sprintf(row->detail + used, ", ");
	va_start(args, format);
	vsnprintf(row->detail + used, sizeof(row->detail) - used, format, args);
	va_end(args);
}

static void label_cm(struct row *row, const struct cm_message *message)
{
	bool answers = message->type == CM_REP || message->type == CM_DREP ||
		       message->type == CM_MRA || message->type == CM_SIDR_REP;

	set_title(row, message->type == CM_REJ ? TONE_BAD : answers ? TONE_RESPONSE : TONE_REQUEST,
		  "CM", cm_type_name(message->type));
	add_detail(row, "via QP 1");
	if (cm_has(message, CM_PORT))
		add_detail(row, "port %llu", message->values[CM_PORT]);
	if (cm_has(message, CM_QPN))
		add_detail(row, "I am QP %llu", message->values[CM_QPN]);
	if (cm_has(message, CM_REASON))
		add_detail(row, "%s", cm_reason_name(message->values[CM_REASON]));
}

static void label_hello(struct row *row, const struct event *event)
{
	char from[INET6_ADDRSTRLEN], to[INET6_ADDRSTRLEN];
	u32 features = event->packet.features;

	set_title(row, TONE_PLAIN, sxrc_packet_info(&event->packet)->name, "");
	add_detail(row, "%s to %s", gid_text(event->from.gid, from), gid_text(event->to.gid, to));
	if (features & SXRC_FEATURE_SELECTIVE)
		add_detail(row, "selective repair");
	if (features & SXRC_FEATURE_ECN)
		add_detail(row, "ECN");
}

static void label_sack(struct row *row, const struct event *event)
{
	set_title(row, TONE_WARNING, "SACK", "");
	add_detail(row, "lacks PSN %u", event->packet.psn);
	if (event_has(event, SXRC_HELD))
		add_detail(row, "holds %u", event->packet.held);
	if (event->missing)
		add_detail(row, "cut short");
}

static void label_packet(struct row *row, const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;
	const struct sxrc_opcode_info *info = sxrc_packet_info(p);
	const char *service_end = strchr(info->name, '_');

	if (info->operation == SXRC_OP_CONGESTION) {
		set_title(row, TONE_WARNING, info->name, "");
		add_detail(row, "slow down");
		return;
	}
	if (info->layout & SXRC_HELD) {
		label_sack(row, event);
		return;
	}

	if (!event_is_nak(event))
		set_title(row, info->layout & SXRC_RESPONSE ? TONE_RESPONSE : TONE_REQUEST,
			  service_end ? service_end + 1 : info->name, "");
	else if ((p->syndrome & SXRC_SYNDROME_KIND) == SXRC_SYNDROME_RNR)
		set_title(row, TONE_WARNING, "RNR NAK", "");
	else
		set_title(row, p->syndrome == SXRC_NAK_SEQUENCE ? TONE_WARNING : TONE_BAD,
			  "NAK", nak_name(p));

	if (event_has(event, SXRC_BITMAP))
		add_detail(row, "base PSN %u, bitmap 0x%llx", p->base_psn, p->bitmap[0]);
	else if (!(info->layout & SXRC_NONCE))
		add_detail(row, "PSN %u", p->psn);
	if (event_has(event, SXRC_XRCETH))
		add_detail(row, "SRQ %u", p->srqn);
	if (event_has(event, SXRC_RETH | SXRC_ATOMICETH))
		add_detail(row, "rkey 0x%x", p->rkey);
	if (event_has(event, SXRC_ATOMICETH) && info->operation == SXRC_OP_FETCH_ADD)
		add_detail(row, "add %llu", p->operand);
	else if (event_has(event, SXRC_ATOMICETH))
		add_detail(row, "%llu to %llu", p->compare, p->operand);
	if (event_has(event, SXRC_ATOMICACKETH))
		add_detail(row, "it was %llu", p->operand);
	if (info->layout & SXRC_PAYLOAD)
		add_detail(row, "%u bytes", p->length);
	else if (event_has(event, SXRC_RETH))
		add_detail(row, "for %u bytes", p->dma_length);
	if (p->congested)
		add_detail(row, "slow down");
	if (event->missing)
		add_detail(row, "cut short");
}

static void label_timer(struct row *row, enum sxrc_timer timer)
{
	const struct names titles = NAMES([SXRC_TIMER_ACK] = "ACK time-out",
					  [SXRC_TIMER_RNR] = "RNR delay is over",
					  [SXRC_TIMER_PROBE] = "no ACK yet: probe",
					  [SXRC_TIMER_GAP] = "the gap is a loss");

	set_title(row, TONE_WARNING, name_of(&titles, timer), "");
}

static void label_window(struct row *row, const struct event *event)
{
	set_title(row, TONE_PLAIN, "window", "");
	add_detail(row, "%u packet%s", event->window, event->window == 1 ? "" : "s");
	if (event->round_trip)
		add_detail(row, "round trip %.3f ms", event->round_trip / 1e6);
	if (event->bit_rate)
		add_detail(row, "%.1f Mbit/s", event->bit_rate / 1e6);
}

static void label_completion(struct row *row, const struct event *event)
{
	if (event->status) {
		set_title(row, TONE_BAD, "completion", "");
		add_detail(row, "%s", ibv_wc_status_str(event->status));
		return;
	}
	set_title(row, TONE_GOOD, completion_name(event->opcode), "completes");
	if (event->opcode & IBV_WC_RECV)
		add_detail(row, "%u bytes", event->length);
}

/* Faults show on their packet, and flushes as completions. */
static bool label_failure(struct row *row, const struct event *event)
{
	bool passing = event->reason == SXRC_REASON_NO_RECEIVE ||
		       event->reason == SXRC_REASON_PSN_AHEAD;
	const char *mapped = "::ffff:";
	char *at;

	row->tone = passing ? TONE_WARNING : TONE_BAD;
	add_detail(row, "%s", event->text);
	/* IPv4 addresses read as they do on the lanes. */
	while ((at = strstr(row->detail, mapped)))
		memmove(at, at + strlen(mapped), strlen(at) - strlen(mapped) + 1);
	return event->reason != SXRC_REASON_FAULT && event->reason != SXRC_REASON_FLUSHED;
}

bool row_label(struct row *row, const struct event *event)
{
	switch (event->kind) {
	case SXRC_EVENT_SEND:
	case SXRC_EVENT_RECEIVE:
	case SXRC_EVENT_FAULT:
		if (event->flaw)
			set_title(row, TONE_BAD, "malformed packet", "");
		else if (event->cm.type)
			label_cm(row, &event->cm);
		else if (event_is_hello(event))
			label_hello(row, event);
		else
			label_packet(row, event);
		/* Lanes are QPs, and a HELLO has none. */
		return !event_is_hello(event);
	case SXRC_EVENT_POST:
		set_title(row, TONE_PLAIN, "post", name_of(&request_names, event->opcode));
		add_detail(row, "%u bytes", event->length);
		/* QP 1's queues are the kernel's business, and no program's. */
		return event->qpn != SXRC_GSI_QPN;
	case SXRC_EVENT_COMPLETION:
		label_completion(row, event);
		return event->qpn != SXRC_GSI_QPN || event->status;
	case SXRC_EVENT_TIMER:
		label_timer(row, event->timer);
		return true;
	case SXRC_EVENT_WINDOW:
		label_window(row, event);
		return true;
	case SXRC_EVENT_STATE:
		/* Every QP begins with the same three steps. */
		set_title(row, event->state >= IBV_QPS_SQE ? TONE_BAD : TONE_PLAIN, "state",
			  name_of(&state_names, event->state));
		return event->state != event->old_state + 1 || event->state > IBV_QPS_RTS;
	case SXRC_EVENT_FAILURE:
		return label_failure(row, event);
	case SXRC_EVENT_PAGE_FAULT:
		set_title(row, TONE_PLAIN, "page fault", "");
		return true;
	case SXRC_EVENT_DESTROY:
		set_title(row, TONE_PLAIN, "destroyed", "");
		return true;
	case SXRC_EVENT_LOST:
		add_detail(row, "%llu events were lost", event->count);
		return true;
	default:
		return false;
	}
}
