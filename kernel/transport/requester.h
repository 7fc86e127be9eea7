/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The requester of RC and XRC: it sends requests in order, completes them as
 * they are acknowledged, and sends again what was lost: by going back to the oldest
 * PSN outstanding or, where the peer allows, selectively (repair.h).
 *
 *	  acknowledged |     in flight      |  to send again  | new
 *	---------------+--------------------+-----------------+----->
 *	          unacked_psn            next_psn          new_psn
 *
 * These PSNs count with all 32 bits; only the wire has 24.
 */
#ifndef SXRC_TRANSPORT_REQUESTER_H
#define SXRC_TRANSPORT_REQUESTER_H

#include "transport/hold.h"
#include "transport/repair.h"

enum sxrc_pace {
	SXRC_PACE_NORMAL,
	SXRC_PACE_RESEND,	/* has gone back; ignores further signs of that loss */
	SXRC_PACE_PROBE,	/* the same, and sends one packet to see what happens */
	SXRC_PACE_WAIT,		/* sends nothing until an RNR delay ends */
};

struct sxrc_requester {
	u32 unacked_psn;
	u32 executed_psn;	/* beyond unacked_psn while a response is missing */
	u32 next_psn;
	u32 new_psn;
	enum sxrc_pace pace;
	u8 unasked;		/* packets sent since one asked for an ACK */
	u8 late_nak;		/* of executed_psn, which takes effect once that is the oldest */
	bool peer_failed;	/* it has refused a request that is not the oldest */
	bool stalled;		/* all is silent, so its pipe counts nothing as in flight */
	bool may_tempt;		/* but one new packet may go, to draw an answer */

	/* A READ is asked for in pieces. A ring has where each ends; an atomic is one too. */
	u8 rd_atomics;		/* pieces outstanding */
	u8 first_piece;
	u32 *piece_ends;

	/* Since the last progress. */
	u8 retries;
	u8 rnr_retries;
	u8 probes;
	bool repaired;		/* a retry has been counted for what is being repaired */
	u32 probed_psn;		/* the end of what had been sent by the latest probe */
	u32 doubted;		/* packets that silence has put in doubt */
	u64 doubted_at;		/* when their answer was due */

	u64 timeout_at;		/* the end of the ACK time-out or the RNR delay */
	u64 probe_at;
	u64 silent_since;	/* when that was set */
	u64 sent_at;		/* of the latest packet */
	u64 resume_at;		/* when pacing lets it go on, or it looks at its pipe again */
	u64 queued_at;
	u64 timed_at;		/* when timed_psn was first sent */
	u32 timed_psn;
	u8 backoff;		/* of probes and verdicts, until a round trip has been timed */

	struct sxrc_repair repair;
	struct sxrc_hold hold;
};

static inline bool sxrc_psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static inline u32 sxrc_psn_earlier(u32 a, u32 b)
{
	return sxrc_psn_before(a, b) ? a : b;
}

static inline u32 sxrc_psn_later(u32 a, u32 b)
{
	return sxrc_psn_before(a, b) ? b : a;
}

/* requester.c: sending. */
void sxrc_requester_start(struct sxrc_engine *e, u32 psn);
struct sxrc_wr *sxrc_requester_at(const struct sxrc_engine *e, u32 psn);
u32 sxrc_requester_piece_end(const struct sxrc_requester *r, u32 psn);
enum sxrc_progress sxrc_requester_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
					  u32 max_packets);
bool sxrc_requester_take_back(struct sxrc_engine *e, const struct sxrc_descriptor *d);

/* answer.c: ACKs, NAKs and responses. */
bool sxrc_requester_acknowledge(struct sxrc_engine *e, u32 psn);
void sxrc_requester_receive(struct sxrc_engine *e, struct sxrc_descriptor *d);

/* recovery.c */
u64 sxrc_requester_deadline(const struct sxrc_engine *e);
void sxrc_requester_timeout(struct sxrc_engine *e);

#endif /* SXRC_TRANSPORT_REQUESTER_H */
