/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The requester of RC and XRC: it sends requests in order, completes them as
 * they are acknowledged, and goes back to the oldest PSN outstanding whenever
 * something was lost.
 *
 *	  acknowledged |     in flight      |  to send again  | new
 *	---------------+--------------------+-----------------+----->
 *	          unacked_psn            next_psn          new_psn
 *
 * These PSNs count with all 32 bits; only the wire has 24.
 */
#ifndef SXRC_TRANSPORT_REQUESTER_H
#define SXRC_TRANSPORT_REQUESTER_H

#include "transport/window.h"
#include "transport/wr.h"

enum sxrc_pace {
	SXRC_PACE_NORMAL,
	SXRC_PACE_RESEND,	/* has gone back; ignores further signs of that loss */
	SXRC_PACE_PROBE,	/* the same, and sends one packet to see what happens */
	SXRC_PACE_WAIT,		/* sends nothing until an RNR delay ends */
};

struct sxrc_requester {
	u32 unacked_psn;
	u32 next_psn;
	u32 new_psn;
	struct sxrc_window window;
	enum sxrc_pace pace;
	u8 rd_atomics;		/* READs and atomics outstanding */
	u8 unasked;		/* packets sent since one asked for an ACK */
	bool peer_failed;	/* it has refused a request that is not the oldest */

	/* Since the last progress. */
	u8 retries;
	u8 rnr_retries;
	u8 probes;

	u64 timeout_at;		/* the end of the ACK time-out or the RNR delay */
	u64 probe_at;
	u64 timed_at;		/* when timed_psn was first sent */
	u32 timed_psn;
};

static inline bool sxrc_psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

void sxrc_requester_start(struct sxrc_requester *r, u32 psn);
enum sxrc_progress sxrc_requester_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
					  u32 max_packets);
void sxrc_requester_receive(struct sxrc_engine *e, struct sxrc_descriptor *d);
u64 sxrc_requester_deadline(const struct sxrc_engine *e);
void sxrc_requester_timeout(struct sxrc_engine *e);

#endif /* SXRC_TRANSPORT_REQUESTER_H */
