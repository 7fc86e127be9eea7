/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The two containers of reliable datagrams, both of fixed size: a hash table of
 * peers, and a heap that finds the earliest of many deadlines.
 */
#ifndef SXRC_TRANSPORT_RDM_TABLE_H
#define SXRC_TRANSPORT_RDM_TABLE_H

#include "transport/descriptor.h"

struct sxrc_engine;

/* Both GIDs, the QP number and the Q_Key identify a peer. */
struct sxrc_peer_address {
	struct sxrc_path path;
	u32 qpn;
	u32 qkey;
};

#define SXRC_PEER_WORDS 10

/* The start of every entry of a table. */
struct sxrc_peer {
	struct sxrc_peer *next;		/* in its bucket, or among the free */
	struct sxrc_peer_address address;
};

struct sxrc_peer_table {
	struct sxrc_peer **buckets;	/* as many as entries */
	void *entries;
	u32 stride;
	u32 size;

	u32 used;			/* entries past these have never been handed out */
	struct sxrc_peer *free;
	u64 secret[SXRC_PEER_WORDS];
};

struct sxrc_heap_timer {
	u64 deadline;
	u32 position;
};

struct sxrc_timer_heap {
	struct sxrc_heap_timer **timers;
	u32 count;
};

void sxrc_peers_reset(struct sxrc_engine *e, struct sxrc_peer_table *table);
void *sxrc_peers_find(const struct sxrc_peer_table *table, const struct sxrc_peer_address *address);
void *sxrc_peers_add(struct sxrc_peer_table *table, const struct sxrc_peer_address *address);
void sxrc_peers_remove(struct sxrc_peer_table *table, struct sxrc_peer *peer);

void sxrc_timer_add(struct sxrc_timer_heap *heap, struct sxrc_heap_timer *timer);
void sxrc_timer_set(struct sxrc_timer_heap *heap, struct sxrc_heap_timer *timer, u64 deadline);
void sxrc_timer_remove(struct sxrc_timer_heap *heap, struct sxrc_heap_timer *timer);

#endif /* SXRC_TRANSPORT_RDM_TABLE_H */
