/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The kernel's end of a queue. A program can write anything into a mapped ring
 * at any time, so the kernel's own index is private, the other end's is read
 * once and checked, and slots are copied before they are looked at.
 *
 * Queues of kernel users are the same rings, only not mapped. Callers serialise
 * each end. The simulator runs this; ring_memory.h has what only a kernel can do.
 */
#ifndef SXRC_MEM_RING_H
#define SXRC_MEM_RING_H

#include <rdma/sxrc-abi.h>

#include "compat/base.h"

struct sxrc_ring {
	struct sxrc_ring_header *header;
	u32 slots;
	u32 stride;
	u32 index;		/* the next entry that the device takes or writes */
	u32 flags;		/* as last published */
};

/* A resize in progress: entries are copied a few at a time while the ring is in use. */
struct sxrc_ring_move {
	struct sxrc_ring *to;
	struct sxrc_ring *from;
	bool completions;	/* the device is the producer */
	u32 limit;		/* the most entries that @to was asked to hold */
	bool begun;
	u32 next;
};

static inline void *sxrc_ring_slot(const struct sxrc_ring *ring, u32 index)
{
	return (void *)(ring->header + 1) + (size_t)(index & (ring->slots - 1)) * ring->stride;
}

static inline void sxrc_ring_set_flag(struct sxrc_ring *ring, u32 flag, bool on)
{
	ring->flags = on ? ring->flags | flag : ring->flags & ~flag;
	WRITE_ONCE(ring->header->flags, ring->flags);
}

static inline u32 sxrc_ring_producer(const struct sxrc_ring *ring)
{
	/* Pairs with the release in sxrc_ring_produce(), or in the provider. */
	return smp_load_acquire(&ring->header->producer);
}

static inline u32 sxrc_ring_consumer(const struct sxrc_ring *ring)
{
	/* Pairs with the release in sxrc_ring_consume(), or in the provider. */
	return smp_load_acquire(&ring->header->consumer);
}

static inline void sxrc_ring_produce(struct sxrc_ring *ring, u32 producer)
{
	/* The entries are written before the consumer may read them. */
	smp_store_release(&ring->header->producer, producer);
}

static inline void sxrc_ring_consume(struct sxrc_ring *ring, u32 consumer)
{
	/* The entries are read before the producer may overwrite them. */
	smp_store_release(&ring->header->consumer, consumer);
}

/* How many work requests wait to be taken, or -EIO if the index is absurd. */
static inline int sxrc_ring_posted(const struct sxrc_ring *ring)
{
	u32 posted = sxrc_ring_producer(ring) - ring->index;

	return posted > ring->slots ? -EIO : (int)posted;
}

int sxrc_ring_move_some(struct sxrc_ring_move *move);
void sxrc_ring_discard(struct sxrc_ring *ring);

#endif /* SXRC_MEM_RING_H */
