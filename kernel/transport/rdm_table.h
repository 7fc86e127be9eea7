/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The peers of a reliable datagram QP: a hash table over entries that exist already. */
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

/* The start of every entry of a table. */
struct sxrc_peer {
	struct hlist_node node;		/* in its bucket, or among the free */
	struct sxrc_peer_address address;
};

struct sxrc_peer_table {
	struct hlist_head *buckets;	/* as many as entries */
	void *entries;
	u32 stride;
	u32 size;

	u32 used;			/* entries past these have never been handed out */
	struct hlist_head free;
	siphash_key_t secret;		/* so that strangers cannot aim at one bucket */
};

void sxrc_peers_reset(struct sxrc_engine *e, struct sxrc_peer_table *table);
void *sxrc_peers_find(const struct sxrc_peer_table *table, const struct sxrc_peer_address *address);
void *sxrc_peers_add(struct sxrc_peer_table *table, const struct sxrc_peer_address *address);
void sxrc_peers_remove(struct sxrc_peer_table *table, struct sxrc_peer *peer);

#endif /* SXRC_TRANSPORT_RDM_TABLE_H */
