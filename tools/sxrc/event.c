// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Events as lines. Text and JSON have the same keys, and so share this code. */
#include <arpa/inet.h>
#include <stdio.h>

#include "event.h"
#include "json.h"
#include "names.h"
#include "pairing.h"

static const struct names kinds = NAMES([SXRC_EVENT_LOST] = "lost", [SXRC_EVENT_POST] = "post",
					[SXRC_EVENT_SEND] = "send",
					[SXRC_EVENT_RECEIVE] = "receive",
					[SXRC_EVENT_FAULT] = "fault", [SXRC_EVENT_TIMER] = "timer",
					[SXRC_EVENT_STATE] = "state",
					[SXRC_EVENT_COMPLETION] = "complete",
					[SXRC_EVENT_FAILURE] = "failure",
					[SXRC_EVENT_DESTROY] = "destroy",
					[SXRC_EVENT_WINDOW] = "window",
					[SXRC_EVENT_PAGE_FAULT] = "page-fault",
					[SXRC_EVENT_INVALIDATION] = "invalidate");
static const struct names timers = NAMES([SXRC_TIMER_ACK] = "ack-timeout",
					 [SXRC_TIMER_RNR] = "rnr-delay",
					 [SXRC_TIMER_PROBE] = "probe", [SXRC_TIMER_GAP] = "gap");

const char *gid_text(const u8 *gid, char text[INET6_ADDRSTRLEN])
{
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return inet_ntop(AF_INET, gid + 12, text, INET6_ADDRSTRLEN);
	return inet_ntop(AF_INET6, gid, text, INET6_ADDRSTRLEN);
}

/* A word that needs no key in text. */
static void word(const char *key, const char *value)
{
	json_string(key, value);
	if (!use_json)
		printf(" %s", value);
}

static void string(const char *key, const char *value)
{
	if (!use_json)
		printf(" %s", key);
	word(key, value);
}

static void number(const char *key, u64 value)
{
	json_number(key, value);
	if (!use_json)
		printf(" %s %llu", key, value);
}

/* A string in JSON too, whose numbers lose bits past 53 in many readers. */
static void hex(const char *key, u64 value)
{
	char text[20];

	snprintf(text, sizeof(text), "0x%llx", value);
	string(key, text);
}

static void flag(const char *key, bool value)
{
	if (!value)
		return;
	json_bool(key, true);
	if (!use_json)
		printf(" %s", key);
}

static void print_addressing(const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;

	if (event_has(event, SXRC_XRCETH))
		number("srq", p->srqn);
	if (event_has(event, SXRC_DETH)) {
		number("src_qp", p->src_qpn);
		hex("qkey", p->qkey);
	}
	if (event_has(event, SXRC_RDMETH)) {
		number("base_psn", p->base_psn);
		hex("cookie", p->cookie);
	}
	if (event_has(event, SXRC_RETH | SXRC_ATOMICETH)) {
		hex("va", p->va);
		hex("rkey", p->rkey);
	}
	if (event_has(event, SXRC_RETH))
		number("dma_length", p->dma_length);
}

static void print_arguments(const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;
	char bitmap[40];

	if (event_has(event, SXRC_FETH)) {
		number("placement", p->placement);
		number("level", p->level);
	}
	if (event_has(event, SXRC_AETH)) {
		if (event_is_nak(event))
			string("nak", nak_name(p));
		number("msn", p->msn);
	}
	if (event_has(event, SXRC_HELD)) {
		number("held", p->held);
		number("reach", p->reach);
	}
	if (event_has(event, SXRC_FEATURES))
		hex("features", p->features);
	if (event_has(event, SXRC_ATOMICETH | SXRC_OPERAND))
		hex("operand", p->operand);
	if (event_has(event, SXRC_ATOMICETH) && sxrc_packet_info(p)->operation == SXRC_OP_COMPARE_SWAP)
		hex("compare", p->compare);
	if (event_has(event, SXRC_ATOMICACKETH))
		hex("original", p->operand);
	if (event_has(event, SXRC_IMMDT))
		hex("imm", get_unaligned_be32(&p->immediate));
	if (event_has(event, SXRC_IETH))
		hex("invalidate", p->invalidate_rkey);
	if (event_has(event, SXRC_NONCE))
		hex("nonce", p->nonce);
	if (event_has(event, SXRC_BITMAP)) {
		snprintf(bitmap, sizeof(bitmap), "0x%016llx%016llx", p->bitmap[1], p->bitmap[0]);
		string("bitmap", bitmap);
	}
}

static void print_cm_field(const struct cm_message *message, enum cm_field field)
{
	static const char *const keys[] = {
		[CM_LOCAL_ID] = "local_id", [CM_REMOTE_ID] = "remote_id",
		[CM_SERVICE_ID] = "service_id", [CM_PORT] = "port", [CM_SERVICE] = "service",
		[CM_QPN] = "local_qp", [CM_PSN] = "start_psn", [CM_MTU] = "mtu",
		[CM_RETRY_CNT] = "retry_cnt", [CM_RNR_RETRY] = "rnr_retry", [CM_REASON] = "reason_code",
	};
	u64 value = message->values[field];

	if (field == CM_REASON)
		string("reason", cm_reason_name(value));
	if (field == CM_SERVICE)
		string(keys[field], name_of(&service_names, cm_service(message)));
	else if (field <= CM_SERVICE_ID)
		hex(keys[field], value);
	else
		number(keys[field], value);
}

static void print_cm(const struct cm_message *message)
{
	if (message->type)
		string("cm", cm_type_name(message->type));
	for (int field = 0; field < NUM_CM_FIELDS; field++)
		if (cm_has(message, field))
			print_cm_field(message, field);
}

static void print_missing(u32 headers)
{
	const struct names names = NAMES("XRCETH", "DETH", "RDMETH", "FETH", "RETH", "AtomicETH",
					 "AETH", "AtomicAckETH", "ImmDt", "IETH", "operand", "held",
					 "features", "nonce", "bitmap");

	/* All after the first are missing too. */
	if (headers)
		string("cut_before", name_of(&names, __builtin_ctz(headers)));
}

/* Text leaves these out, so that a packet reads the same wherever it was captured. */
static void print_json_only(const struct event *event)
{
	const struct sighting *sighting = &event->sighting;

	if (!event->flaw)
		json_number("pkey", event->packet.pkey);
	if (!event->flaw && event_has(event, SXRC_AETH))
		json_number("syndrome", event->packet.syndrome);
	if (event->frame && !sighting->roce_v1)
		json_number("source_port", sighting->source_port);
	if (*sighting->via)
		json_string("via", sighting->via);
	if (event->frame)
		json_number("interface", sighting->interface);
	if (sighting->interface_name)
		json_string("interface_name", sighting->interface_name);
}

static void print_packet(const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;
	char text[INET6_ADDRSTRLEN];

	if (!event->flaw) {
		word("opcode", sxrc_packet_info(p)->name);
		number("psn", p->psn);
		if (sxrc_packet_has(p, SXRC_PAYLOAD))
			number("bytes", p->length);
		print_addressing(event);
		print_arguments(event);
		print_cm(&event->cm);
		flag("solicited", p->solicited);
		flag("ack_request", p->ack_request);
		flag("becn", p->congested);
	}
	string("from", gid_text(event->from.gid, text));
	string("to", gid_text(event->to.gid, text));
	if (event->flaw)
		string("malformed", event->flaw);
	else
		number("dest_qp", p->dest_qpn);
	if (event->half && event->half->evidence == PAIRED_BY_CM && !sxrc_packet_has(p, SXRC_DETH))
		number("src_qp", half_source(event->half));
	flag("roce_v1", event->sighting.roce_v1);
	flag("ecn_marked", event->sighting.ecn_marked);
	if (event->frame && !event->flaw) {
		string("icrc", event->icrc == ICRC_GOOD ? "ok" :
			       event->icrc == ICRC_BAD ? "BAD" : "unchecked");
		print_missing(event->missing);
	}
	print_json_only(event);
}

static void print_work(const struct event *event)
{
	bool posted = event->kind == SXRC_EVENT_POST;

	/* A failed completion has no valid opcode or length. */
	if (!event->status) {
		word("opcode", posted ? name_of(&request_names, event->opcode) :
					completion_name(event->opcode));
		number("bytes", event->length);
	}
	number("wr_id", event->wr_id);
	if (event->srqn)
		number("srq", event->srqn);
	if (!posted)
		string("status", ibv_wc_status_str(event->status));
}

static void print_details(const struct event *event)
{
	switch (event->kind) {
	case SXRC_EVENT_LOST:
		number("events", event->count);
		break;
	case SXRC_EVENT_POST:
	case SXRC_EVENT_COMPLETION:
		print_work(event);
		break;
	case SXRC_EVENT_FAULT:
		word("action", name_of(&action_names, event->action));
		fallthrough;
	case SXRC_EVENT_SEND:
	case SXRC_EVENT_RECEIVE:
		print_packet(event);
		break;
	case SXRC_EVENT_TIMER:
		word("timer", name_of(&timers, event->timer));
		break;
	case SXRC_EVENT_WINDOW:
		number("packets", event->window);
		number("round_trip_ns", event->round_trip);
		number("bits_per_second", event->bit_rate);
		break;
	case SXRC_EVENT_STATE:
		string("from", name_of(&state_names, event->old_state));
		string("to", name_of(&state_names, event->state));
		break;
	case SXRC_EVENT_FAILURE:
		word("reason", event->reason_name);
		if (!use_json)
			putchar(':');
		word("text", event->text);
		break;
	case SXRC_EVENT_PAGE_FAULT:
	case SXRC_EVENT_INVALIDATION:
		hex("key", event->key);
		hex("address", event->address);
		number("pages", event->count);
		break;
	case SXRC_EVENT_DESTROY:
		if (event->srqn)
			number("srq", event->srqn);
		break;
	default:
		break;
	}
}

void event_print(const struct event *event, u64 start)
{
	json_open('{');
	json_time("time", event->time);
	if (!use_json)
		printf("%10.6f", (s64)(event->time - start) / 1e9);
	if (event->qpn)
		number("qp", event->qpn);
	if (event->frame)
		number("frame", event->frame);
	else
		word("event", name_of(&kinds, event->kind));
	print_details(event);
	json_close('}');
	if (!use_json)
		putchar('\n');
}
