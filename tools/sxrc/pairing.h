/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Which packets belong to one connection. A packet names only the QP that it is for,
 * so its sender is known once the other half of the connection has been found.
 */
#ifndef SXRC_PAIRING_H
#define SXRC_PAIRING_H

#include "event.h"

#define PAIRING_MAX_HALVES 65536

enum evidence {
	UNPAIRED,
	PAIRED_BY_PORT,		/* a guess: both use one UDP source port */
	PAIRED_BY_PSN,		/* a guess: one answers the other's PSNs */
	PAIRED_BY_CM,
	PAIRED_BY_DETH,		/* datagrams name both QPs */
};

struct half_key {
	u8 from[SXRC_GID_SIZE], to[SXRC_GID_SIZE];
	u32 number;
	u32 source_qpn;		/* of datagrams */
};

/* One direction of a connection, or the datagrams from one QP to another. */
struct half {
	struct half_key key;	/* its number is the destination QP, or zero if that is unknown */
	struct half_key cm_key;	/* its number is the ID in a REQ that went this way */
	u32 index;
	u8 service;		/* SXRC_CNP until another packet tells */
	enum evidence evidence;
	struct half *reverse;

	/* For guessing. */
	struct list_head unpaired;
	u16 source_port;
	u32 last_psn, psn_span;	/* its recent requests; the span is zero without any */
};

struct pairing {
	void *by_qp, *by_cm_id;		/* trees of keys */
	struct list_head unpaired;	/* the most recently used first */
	bool overflowed;		/* there were more halves than fit */
	u32 count;
	struct half **halves;		/* in the order of their first packets */
};

struct pairing *pairing_new(void);
void pairing_free(struct pairing *pairing);

/* Sets @event's half, unless it has no packet of a QP, is malformed, or there is no room. */
void pairing_add(struct pairing *pairing, struct event *event);
/* After the last event: pair what only weaker evidence can. */
void pairing_finish(struct pairing *pairing);

/* The QPs at a half's ends, or zero. */
static inline u32 half_destination(const struct half *half)
{
	return half->key.number;
}

static inline u32 half_source(const struct half *half)
{
	return half->reverse ? half_destination(half->reverse) : half->key.source_qpn;
}

/* Whether it is a message of rdma_cm, and counts as part of the connection that it is about. */
static inline bool event_is_handshake(const struct event *event)
{
	return event->cm.type && event->half && event->half->evidence == PAIRED_BY_CM;
}

/*
 * The QPs between which to draw an event that has a half. A handshake's message goes
 * between those that it connects, and from or to QP 1 where there is none.
 */
static inline u32 half_drawn_qpn(const struct half *half, bool source)
{
	u32 qpn = source ? half_source(half) : half_destination(half);

	return !qpn && half->evidence == PAIRED_BY_CM ? SXRC_GSI_QPN : qpn;
}

#endif /* SXRC_PAIRING_H */
