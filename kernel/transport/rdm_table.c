// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"
#include "transport/rdm_table.h"

void sxrc_peers_reset(struct sxrc_engine *e, struct sxrc_peer_table *table)
{
	memset(table->buckets, 0, table->size * sizeof(*table->buckets));
	table->used = 0;
	INIT_HLIST_HEAD(&table->free);
	table->secret = (siphash_key_t) { { sxrc_env_random(e), sxrc_env_random(e) } };
}

static struct hlist_head *bucket_of(const struct sxrc_peer_table *table,
				    const struct sxrc_peer_address *address)
{
	const u8 *remote = address->path.remote;
	u32 hash = siphash_3u64(get_unaligned_be64(remote), get_unaligned_be64(remote + 8),
				(u64)address->qpn << 32 | address->qkey, &table->secret);

	return &table->buckets[reciprocal_scale(hash, table->size)];
}

static bool same_address(const struct sxrc_peer_address *a, const struct sxrc_peer_address *b)
{
	return a->qpn == b->qpn && a->qkey == b->qkey && sxrc_path_same_ends(&a->path, &b->path);
}

void *sxrc_peers_find(const struct sxrc_peer_table *table, const struct sxrc_peer_address *address)
{
	struct sxrc_peer *peer;

	hlist_for_each_entry(peer, bucket_of(table, address), node) {
		if (same_address(&peer->address, address))
			return peer;
	}
	return NULL;
}

/* Returns an entry that is zero but for its address, or NULL if the table is full. */
void *sxrc_peers_add(struct sxrc_peer_table *table, const struct sxrc_peer_address *address)
{
	struct sxrc_peer *peer = hlist_entry_safe(table->free.first, struct sxrc_peer, node);

	if (peer)
		hlist_del(&peer->node);
	else if (table->used < table->size)
		peer = table->entries + (size_t)table->used++ * table->stride;
	else
		return NULL;

	memset(peer, 0, table->stride);
	peer->address = *address;
	hlist_add_head(&peer->node, bucket_of(table, address));
	return peer;
}

void sxrc_peers_remove(struct sxrc_peer_table *table, struct sxrc_peer *peer)
{
	hlist_del(&peer->node);
	hlist_add_head(&peer->node, &table->free);
}
