/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Packets that have come early wait here until the gap before them is filled, so that
 * reordering costs nothing and a loss costs one packet. The engine orders them; its
 * surroundings keep their contents, and bound the memory.
 */
#ifndef SXRC_TRANSPORT_HOLD_H
#define SXRC_TRANSPORT_HOLD_H

#include "transport/descriptor.h"

/* A burst that is held. */
struct sxrc_early {
	struct list_head node;
	u32 psn;
	u32 psns;		/* a READ request stands for those of its responses */
	u32 payloads;		/* how many of its packets carry data */
	u64 arrived_at;
};

/* A QP has one for requests and one for responses. */
struct sxrc_hold {
	struct list_head bursts;	/* in the order of their PSNs */
	u32 payloads;
};

static inline struct sxrc_early *sxrc_hold_first(const struct sxrc_hold *h)
{
	return list_empty(&h->bursts) ? NULL : list_first_entry(&h->bursts, struct sxrc_early, node);
}

/* Whether the gap is filled, now that all before @psn has been taken. */
static inline bool sxrc_hold_is_due(const struct sxrc_hold *h, u32 psn)
{
	const struct sxrc_early *first = sxrc_hold_first(h);

	return first && sxrc_psn_distance(first->psn, psn) <= 0;
}

bool sxrc_hold_add(struct sxrc_engine *e, struct sxrc_hold *h, const struct sxrc_descriptor *d,
		   u32 psns, u32 expected);
void sxrc_hold_recall(struct sxrc_engine *e, struct sxrc_hold *h, struct sxrc_outgoing *room);
void sxrc_hold_expire(struct sxrc_engine *e, struct sxrc_hold *h, u64 arrived_by);
void sxrc_hold_clear(struct sxrc_engine *e, struct sxrc_hold *h);
u32 sxrc_hold_reach(const struct sxrc_hold *h, u32 psn);
u32 sxrc_hold_run(const struct sxrc_hold *h, u32 psn, u32 limit, bool *held);
void sxrc_hold_map(const struct sxrc_hold *h, u32 psn, u64 *bitmap);

#endif /* SXRC_TRANSPORT_HOLD_H */
