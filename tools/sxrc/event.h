/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Something that happened, as the module reports it or as a capture shows it. */
#ifndef SXRC_EVENT_H
#define SXRC_EVENT_H

#include <netinet/in.h>
#include <rdma/sxrc_netlink.h>

#include "cm.h"
#include "wire/ip.h"

struct endpoint {
	u8 gid[SXRC_GID_SIZE];
	u32 qpn;		/* zero if it is not known */
};

enum icrc_verdict {
	ICRC_UNCHECKED,
	ICRC_GOOD,
	ICRC_BAD,
};

/* Where and how a captured packet was seen. */
struct sighting {
	u32 interface;
	const char *interface_name;	/* or NULL; it lasts only for the event's call */
	char via[96];			/* its VLANs and tunnels, from the outside in */
	u32 place;			/* a digest of all that tells one point of capture from another */
	u16 source_port;
	bool roce_v1, ecn_marked;
};

/* enum sxrc_event_kind says which fields are set. A captured packet is a SEND. */
struct event {
	enum sxrc_event_kind kind;
	u64 time;		/* CLOCK_REALTIME in ns */
	u32 qpn;		/* where it happened; zero in a capture */
	u32 qp_type;

	struct endpoint from, to;
	struct sxrc_packet packet;
	struct cm_message cm;
	const struct half *half;	/* see pairing.h; it may be NULL */

	u64 frame;		/* a captured packet's, from 1 */
	struct sighting sighting;
	u32 missing;		/* the headers that the capture cuts off: enum sxrc_layout */
	enum icrc_verdict icrc;
	const char *flaw;	/* if set, why the packet could not be read */

	u64 wr_id;
	u64 count;
	u64 address;
	u32 key;
	u32 opcode, length, status, srqn;
	u32 action, timer, old_state, state;
	u32 window, round_trip;	/* in packets, and in ns */
	u64 bit_rate;
	u32 reason;
	char reason_name[32];
	char text[256];
};

typedef void (*event_fn)(const struct event *event, void *context);

static inline bool event_has_packet(const struct event *event)
{
	return event->kind == SXRC_EVENT_SEND || event->kind == SXRC_EVENT_RECEIVE ||
	       event->kind == SXRC_EVENT_FAULT;
}

/* Whether the packet has any of these headers, and they can be read. */
static inline bool event_has(const struct event *event, u32 headers)
{
	return sxrc_packet_has(&event->packet, headers & ~event->missing);
}

/* Whether it is a HELLO or its reply, which pass between devices and concern no QP. */
static inline bool event_is_hello(const struct event *event)
{
	return event_has_packet(event) && !event->flaw &&
	       sxrc_packet_info(&event->packet)->service == SXRC_DEVICE;
}

/* A SACK has the syndrome of a sequence NAK, but nobody goes back for it. */
static inline bool event_is_nak(const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;

	return event_has(event, SXRC_AETH) && p->syndrome & SXRC_SYNDROME_KIND &&
	       !(sxrc_packet_has(p, SXRC_HELD) && p->syndrome == SXRC_NAK_SEQUENCE);
}

/* One line of text or JSON. Text has the time since @start. */
void event_print(const struct event *event, u64 start);

/* An IPv4-mapped GID reads as the plain address. Returns @text. */
const char *gid_text(const u8 *gid, char text[INET6_ADDRSTRLEN]);

#endif /* SXRC_EVENT_H */
