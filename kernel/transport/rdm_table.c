// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"
#include "transport/rdm_table.h"

void sxrc_peers_reset(struct sxrc_engine *e, struct sxrc_peer_table *table)
{
	memset(table->buckets, 0, table->size * sizeof(*table->buckets));
	table->used = 0;
	table->free = NULL;
	for (int i = 0; i < SXRC_PEER_WORDS; i++)
		table->secret[i] = sxrc_env_random(e);
}

/* Multiply-shift hashing with secret factors: strangers cannot aim at one bucket. */
static struct sxrc_peer **bucket_of(const struct sxrc_peer_table *table,
				    const struct sxrc_peer_address *address)
{
	u64 sum = table->secret[8] * address->qpn + table->secret[9] * address->qkey;

	for (int i = 0; i < 4; i++)
		sum += table->secret[i] * get_unaligned_be32(address->path.local + 4 * i) +
		       table->secret[4 + i] * get_unaligned_be32(address->path.remote + 4 * i);
	return &table->buckets[(sum >> 32) * table->size >> 32];
}

static bool same_address(const struct sxrc_peer_address *a, const struct sxrc_peer_address *b)
{
	return a->qpn == b->qpn && a->qkey == b->qkey && sxrc_path_same_ends(&a->path, &b->path);
}

void *sxrc_peers_find(const struct sxrc_peer_table *table, const struct sxrc_peer_address *address)
{
	struct sxrc_peer *peer = *bucket_of(table, address);

	while (peer && !same_address(&peer->address, address))
		peer = peer->next;
	return peer;
}

/* Returns an entry that is zero but for its address, or NULL if the table is full. */
void *sxrc_peers_add(struct sxrc_peer_table *table, const struct sxrc_peer_address *address)
{
	struct sxrc_peer **bucket = bucket_of(table, address);
	struct sxrc_peer *peer = table->free;

	if (peer)
		table->free = peer->next;
	else if (table->used < table->size)
		peer = table->entries + (size_t)table->used++ * table->stride;
	else
		return NULL;

	memset(peer, 0, table->stride);
	peer->address = *address;
	peer->next = *bucket;
	*bucket = peer;
	return peer;
}

void sxrc_peers_remove(struct sxrc_peer_table *table, struct sxrc_peer *peer)
{
	struct sxrc_peer **link = bucket_of(table, &peer->address);

	while (*link != peer)
		link = &(*link)->next;
	*link = peer->next;
	peer->next = table->free;
	table->free = peer;
}

static void put(struct sxrc_timer_heap *heap, struct sxrc_heap_timer *timer, u32 position)
{
	heap->timers[position] = timer;
	timer->position = position;
}

/* Fill the hole at @hole with @timer, moving it up or down to where it belongs. */
static void settle(struct sxrc_timer_heap *heap, struct sxrc_heap_timer *timer, u32 hole)
{
	struct sxrc_heap_timer **timers = heap->timers;

	while (hole && timer->deadline < timers[(hole - 1) / 2]->deadline) {
		put(heap, timers[(hole - 1) / 2], hole);
		hole = (hole - 1) / 2;
	}
	for (u32 child; (child = 2 * hole + 1) < heap->count; hole = child) {
		if (child + 1 < heap->count && timers[child + 1]->deadline < timers[child]->deadline)
			child++;
		if (timers[child]->deadline >= timer->deadline)
			break;
		put(heap, timers[child], hole);
	}
	put(heap, timer, hole);
}

void sxrc_timer_add(struct sxrc_timer_heap *heap, struct sxrc_heap_timer *timer)
{
	timer->deadline = SXRC_NEVER;
	put(heap, timer, heap->count++);
}

void sxrc_timer_set(struct sxrc_timer_heap *heap, struct sxrc_heap_timer *timer, u64 deadline)
{
	timer->deadline = deadline;
	settle(heap, timer, timer->position);
}

void sxrc_timer_remove(struct sxrc_timer_heap *heap, struct sxrc_heap_timer *timer)
{
	struct sxrc_heap_timer *last = heap->timers[--heap->count];

	if (last != timer)
		settle(heap, last, timer->position);
}
