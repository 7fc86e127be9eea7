// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdio.h>

#include "verdict.h"

/* One retransmission at the end of a capture may be no more than a loss. */
#define STUCK_REPEATS 2

/* Keeps whichever is earlier in the capture. */
static __printf(4, 5) void propose(struct verdict *verdict, const char *name, u64 frame,
				   const char *format, ...)
{
	va_list args;

	if (verdict->name && verdict->frame <= frame)
		return;
	verdict->name = name;
	verdict->frame = frame;
	va_start(args, format);
	vsnprintf(verdict->text, sizeof(verdict->text), format, args);
	va_end(args);
}

struct phrase {
	char text[128];
};

static struct phrase name_request(const struct refusal *refusal)
{
	const struct message *message = &refusal->message;
	const char *operation = sxrc_operation_name(sxrc_opcodes[message->opcode].operation);
	struct phrase phrase;

	if (!refusal->has_message)
		snprintf(phrase.text, sizeof(phrase.text), "the request with PSN %u", refusal->psn);
	else if (!message->has_address)
		snprintf(phrase.text, sizeof(phrase.text), "the %s with PSN %u", operation,
			 refusal->psn);
	else
		snprintf(phrase.text, sizeof(phrase.text),
			 "the %s with PSN %u, of %u bytes at 0x%llx with rkey 0x%x", operation,
			 refusal->psn, message->length, message->va, message->rkey);
	return phrase;
}

static struct phrase name_connection(const struct end *end)
{
	u32 port = end->in->cm_port ?: end->out->cm_port;
	struct phrase phrase = { "the connection" };

	if (port)
		snprintf(phrase.text, sizeof(phrase.text), "the connection to port %u", port);
	return phrase;
}

struct cause {
	const char *name, *text;
};

static struct cause cause_of_nak(u32 syndrome, enum sxrc_service service)
{
	static const struct cause connected[] = {
		[1] = { "remote-invalid",
			"the request is invalid. The QP may not allow the operation, a receive may be too small, or the path MTUs may differ" },
		[2] = { "remote-access",
			"access is denied. The rkey is wrong, lacks the right, or does not cover those bytes" },
		[3] = { "remote-operation",
			"it failed at its own end, as when a receive has a bad lkey" },
		[4] = { "remote-srq", "there is no such SRQ in its XRC domain" },
	}, datagram[] = {
		[1] = { "receive-too-small", "the receive is too small" },
		[2] = { "wrong-qkey", "the Q_Key is wrong" },
		[3] = { "remote-operation", "the receive is bad" },
		[4] = { "peer-restarted", "it no longer knows the sender" },
		[5] = { "peers-full", "its table of peers is full" },
	};
	u32 code = syndrome - SXRC_SYNDROME_NAK;

	if (service == SXRC_RDM && code && code < ARRAY_SIZE(datagram))
		return datagram[code];
	if (service != SXRC_RDM && code && code < ARRAY_SIZE(connected))
		return connected[code];
	return (struct cause) { "unknown-nak", "the NAK's code is not a known one" };
}

static void find_refusal(struct verdict *verdict, const struct end *end, enum sxrc_service service)
{
	const struct refusal *refusal = &end->out->refusal;
	struct cause cause = cause_of_nak(refusal->code, service);

	if (refusal->rejected)
		propose(verdict, "rejected", refusal->frame, "%s rejected %s: %s (reason %u).",
			end->name, name_connection(end).text, cm_reason_text(refusal->code),
			refusal->code);
	else if (refusal->frame)
		propose(verdict, cause.name, refusal->frame, "%s refused %s: %s.", end->name,
			name_request(refusal).text, cause.text);
}

static void find_stall(struct verdict *verdict, const struct end *end, const struct end *peer)
{
	const struct tally *out = end->out, *in = end->in;

	if (out->cm_types == BIT(CM_REQ) && !in->cm_types)
		propose(verdict, "unanswered", out->cm_req_frame,
			"%s asked %s for %s, and the capture has no answer (REQs: %llu).", end->name,
			peer->name, name_connection(end).text, tally_count(out, COUNT_CM_REQS));

	if (in->last_rnr.frame && !tally_acknowledges(in, in->last_rnr.psn)) {
		propose(verdict, "no-receive", in->last_rnr.frame,
			"%s had no receive posted for %s, and has not taken it when the capture ends.",
			peer->name, name_request(&in->last_rnr).text);
		return;
	}

	for (const struct place *place = out->places; place < out->places + out->place_count; place++)
		if (place->stuck_repeats >= STUCK_REPEATS && !tally_acknowledges(in, place->stuck_psn))
			propose(verdict, "unacknowledged", place->stuck_frame,
				"%s sent PSN %u again %u times, and the capture has no acknowledgement. %s may be gone, not ready, or out of reach.",
				end->name, place->stuck_psn, place->stuck_repeats, peer->name);
}

struct verdict verdict_of(const struct end ends[2], enum sxrc_service service)
{
	struct verdict verdict = {};

	for (int i = 0; i < 2; i++)
		find_refusal(&verdict, &ends[i], service);
	if (verdict.name)
		return verdict;
	for (int i = 0; i < 2; i++)
		find_stall(&verdict, &ends[i], &ends[!i]);
	return verdict;
}
