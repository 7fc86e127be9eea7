/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What happened in one half of a connection, in constant space.
 *
 * A capture may have a packet more than once because it was taken in several places.
 * Each place therefore has its own counts, and the largest of each is what is reported.
 */
#ifndef SXRC_TALLY_H
#define SXRC_TALLY_H

#include "event.h"

#define TALLY_PLACES	4
#define TALLY_MESSAGES	16
#define TALLY_PSNS	2048

enum count {
	COUNT_PACKETS,
	COUNT_REQUESTS,		/* reliable ones, with their retransmissions */
	COUNT_RETRANSMISSIONS,
	COUNT_UNRELIABLE_BYTES,
	COUNT_NAKS,
	COUNT_SACKS,
	COUNT_RNR_NAKS,
	COUNT_RNR_DELAY,	/* the sum of what they ask for, in ns */
	COUNT_CNPS,		/* and the BECN bits that stand for them */
	COUNT_ECN_MARKS,
	COUNT_BAD_ICRCS,
	COUNT_CUT_ACKS,		/* without their AETH */
	COUNT_CM_REQS,
	NUM_COUNTS,
};

/* The PSN after the highest so far. */
struct frontier {
	bool known;
	u32 psn;
};

/* Which of the TALLY_PSNS before the frontier have been seen. */
struct psn_set {
	struct frontier frontier;
	u64 bits[TALLY_PSNS / 64];
};

struct place {
	u32 id;
	struct frontier requests;
	u32 stuck_psn, stuck_repeats;	/* the oldest that is being sent again and again */
	u64 stuck_frame;
	u64 counts[NUM_COUNTS];
};

/* One request at a time is timed, until its first response. */
struct stopwatch {
	bool running;
	u32 psn, interface;
	u64 start;
	u64 samples, sum, least, most;
};

/* The first packet of a request, for naming it when a NAK comes. */
struct message {
	u32 psn, length, rkey;
	u8 opcode;
	bool has_address;
	u64 va;
};

/* Something that ended a connection, as it was seen. */
struct refusal {
	u64 frame;		/* zero if there is none */
	u32 psn, code;		/* a NAK's syndrome, or a REJ's reason */
	bool rejected;
	bool has_message;
	struct message message;
};

struct tally {
	u64 first_time, last_time;
	struct place places[TALLY_PLACES];
	u32 place_count;

	u64 reliable_bytes;	/* each PSN's payload once */
	struct psn_set requests, responses;
	struct message messages[TALLY_MESSAGES];
	u64 message_count;
	/* Two hosts' clocks differ, so it is better if one interface saw both packets. */
	struct stopwatch on_one_interface, on_any;

	/* What this half says of the other's requests. */
	struct frontier acknowledged;
	struct refusal refusal, last_rnr;

	u32 cm_types;		/* a bit for each enum cm_type that went this way */
	u32 cm_port;
	u64 cm_req_frame;
};

/* @reverse is the other half's, or NULL while that is not known. */
void tally_add(struct tally *tally, struct tally *reverse, const struct event *event);

u64 tally_count(const struct tally *tally, enum count count);

static inline bool tally_acknowledges(const struct tally *tally, u32 psn)
{
	return tally->acknowledged.known && sxrc_psn_distance(tally->acknowledged.psn, psn) > 0;
}

#endif /* SXRC_TALLY_H */
