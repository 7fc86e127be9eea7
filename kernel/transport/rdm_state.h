/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a reliable datagram QP keeps, shared among the rdm*.c files alone. */
#ifndef SXRC_TRANSPORT_RDM_STATE_H
#define SXRC_TRANSPORT_RDM_STATE_H

#include "transport/env.h"
#include "transport/rdm.h"
#include "transport/rdm_table.h"

/* A flow's PSNs lie within this many of its oldest: the width of an ACK's bitmap. */
#define SXRC_RDM_SPAN		((u32)SXRC_BITMAP_BITS)

/*
 * A sender that used a flow which its receiver had dropped would take that for a
 * restart, so receivers remember far longer than senders do.
 */
#define SXRC_RDM_PATIENCE	(4ULL * NSEC_PER_SEC)
#define SXRC_RDM_SENDER_IDLE	(10ULL * NSEC_PER_SEC)
#define SXRC_RDM_RECEIVER_IDLE	(30ULL * NSEC_PER_SEC)

#define SXRC_RDM_INFLOWS	2
#define SXRC_RDM_NAKS		64

/* The progress of the request in the send queue's slot of the same index. */
struct sxrc_rdm_send {
	struct list_head link;
	u32 psn;
	u32 serial;		/* of its latest transmission */
	bool lost;		/* it is to be sent again */
	bool repeated;
	u64 sent_at;
};

/* All that this QP is sending to one peer. */
struct sxrc_outflow {
	struct sxrc_peer peer;
	struct timerqueue_node timer;
	struct list_head turn;		/* in the sender's ready or starved list, or empty */
	struct list_head waiting;	/* never transmitted */
	struct list_head sent;		/* not acknowledged, in PSN order */

	u64 cookie;			/* until it is open, the nonce */
	bool open;
	bool paused;			/* by an RNR NAK, until @retry_at */
	bool slow;			/* it has had one since the last progress */
	u8 timeouts;			/* since the last progress */
	u8 long_wait;			/* how many the first of those was worth */
	u8 backoff;			/* earlier ones, since the last round trip timed */
	u16 outbid;			/* pauses since the last progress that others won */
	u32 receives_taken;		/* as the latest RNR NAK counted them */

	u32 next_psn;
	u32 next_serial;
	u32 arrived_serial;		/* what was sent before it has been overtaken */
	u32 in_flight;			/* sent, and not taken for lost */
	u32 lost;
	u32 doubted;			/* packets that a time-out has put in doubt */
	u32 window;			/* what the receiver's queue is thought to take */
	u32 window_credit;		/* acknowledged since that last grew */
	struct sxrc_share share;

	u64 sent_at;			/* of its latest packet */
	u64 doubted_at;			/* when the answer to those in doubt was due */
	u64 retry_at;
	u64 verdict_at;			/* when something overtaken is overdue */
	u64 resume_at;			/* when pacing lets it go on */
	u64 give_up_at;
	u64 heard_at;
};

struct sxrc_rdm_sender {
	struct sxrc_peer_table flows;
	struct timerqueue_head timers;	/* one for each flow */
	struct list_head ready;		/* flows that may have something to send */
	struct list_head starved;	/* flows that are queued at their pipes */
	struct sxrc_rdm_send *sends;
	struct list_head free;
	struct list_head finished;	/* awaiting only their completions */
};

/* What has arrived under one cookie: all before @base_psn, and @seen after it. */
struct sxrc_inflow {
	u64 nonce;
	u64 cookie;
	u64 seen[2];
	u32 base_psn;
	bool valid;
	bool owes_opened;
	bool owes_ack;
	bool marked;			/* the next ACK is to report congestion */
};

/*
 * A peer that sends to this QP. It has one live flow, but a late copy of an old
 * OPEN looks just like a new one, and must not displace it. Hence two.
 */
struct sxrc_source {
	struct sxrc_peer peer;
	struct list_head age;
	struct list_head turn;		/* in the receiver's owing list, or empty */
	u64 heard_at;
	u8 latest;			/* the flow heard from last */
	struct sxrc_inflow flows[SXRC_RDM_INFLOWS];
};

struct sxrc_rdm_nak {
	struct sxrc_peer_address to;
	u64 cookie;
	u32 psn;
	u8 syndrome;
};

struct sxrc_rdm_receiver {
	struct sxrc_peer_table sources;
	struct list_head by_age;	/* the longest silent first */
	struct list_head owing;
	/* A NAK may concern a peer that has no entry, so they queue apart. */
	u32 naks_sent, naks_queued;
	struct sxrc_rdm_nak naks[SXRC_RDM_NAKS];
};

struct sxrc_rdm {
	struct sxrc_rdm_sender sender;
	struct sxrc_rdm_receiver receiver;
};

static inline struct sxrc_wr *sxrc_rdm_wr(const struct sxrc_engine *e,
					      const struct sxrc_rdm_send *send)
{
	return sxrc_sq_at(&e->sq, send - e->rdm->sender.sends);
}

/* rdm.c */
void sxrc_rdm_address(struct sxrc_outgoing *out, const struct sxrc_peer_address *to, u64 cookie,
		      u32 base_psn);

/* rdm_send.c: from the send queue to the wire, and to completion. */
bool sxrc_rdm_complete(struct sxrc_engine *e);

/* rdm_flow.c: a flow's life, its acknowledgements and its timer. */
struct sxrc_outflow *sxrc_outflow_get(struct sxrc_engine *e, const struct sxrc_peer_address *to);
void sxrc_outflow_set_timer(struct sxrc_engine *e, struct sxrc_outflow *flow);
void sxrc_outflow_update(struct sxrc_engine *e, struct sxrc_outflow *flow);
void sxrc_outflow_sent(struct sxrc_engine *e, struct sxrc_outflow *flow);
void sxrc_outflow_finish(struct sxrc_engine *e, struct sxrc_outflow *flow,
			 struct sxrc_rdm_send *send, enum sxrc_reason reason);
void sxrc_outflow_lose(struct sxrc_outflow *flow, struct sxrc_rdm_send *send);
void sxrc_outflow_close(struct sxrc_engine *e, struct sxrc_outflow *flow, enum sxrc_reason reason);
void sxrc_outflow_receive(struct sxrc_engine *e, const struct sxrc_packet *p,
			  const struct sxrc_peer_address *from);
void sxrc_outflow_timeout(struct sxrc_engine *e, struct sxrc_outflow *flow);

/* rdm_receive.c */
void sxrc_source_receive(struct sxrc_engine *e, struct sxrc_descriptor *d,
			 const struct sxrc_peer_address *from);
void sxrc_source_forget(struct sxrc_engine *e, struct sxrc_source *source);

#endif /* SXRC_TRANSPORT_RDM_STATE_H */
