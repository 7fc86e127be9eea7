/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The provider's end of a mapped queue: it produces work requests and consumes
 * completions. Callers hold the lock of the queue that owns the ring.
 */
#ifndef SXRC_RING_H
#define SXRC_RING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <infiniband/verbs.h>
#include <rdma/sxrc-abi.h>

#include "command.h"

struct sxrc_ring {
	struct sxrc_ring_header *header;	/* NULL for an absent queue */
	size_t size;				/* zero if it is not a mapping */
	uint32_t slots;
	uint32_t stride;
};

int sxrc_ring_map(struct sxrc_ring *ring, struct ibv_context *context,
		  const struct sxrc_ring_info *info);
void sxrc_ring_unmap(struct sxrc_ring *ring);

/* @cmd is the verb that resizes the ring's queue. If this fails, nothing has changed. */
int sxrc_ring_resize(struct sxrc_ring *ring, struct ibv_context *context,
		     struct sxrc_command cmd);

static inline void *sxrc_ring_slot(const struct sxrc_ring *ring, uint32_t index)
{
	return (char *)(ring->header + 1) +
	       (size_t)(index & (ring->slots - 1)) * ring->stride;
}

static inline uint32_t sxrc_ring_producer(const struct sxrc_ring *ring)
{
	return __atomic_load_n(&ring->header->producer, __ATOMIC_ACQUIRE);
}

static inline uint32_t sxrc_ring_consumer(const struct sxrc_ring *ring)
{
	return __atomic_load_n(&ring->header->consumer, __ATOMIC_ACQUIRE);
}

static inline uint32_t sxrc_ring_flags(const struct sxrc_ring *ring)
{
	return __atomic_load_n(&ring->header->flags, __ATOMIC_ACQUIRE);
}

/* Hands the entries before @index to the kernel. */
static inline void sxrc_ring_produce(struct sxrc_ring *ring, uint32_t index)
{
	__atomic_store_n(&ring->header->producer, index, __ATOMIC_RELEASE);
}

/* Returns the slots before @index to the kernel. */
static inline void sxrc_ring_consume(struct sxrc_ring *ring, uint32_t index)
{
	__atomic_store_n(&ring->header->consumer, index, __ATOMIC_RELEASE);
}

static inline bool sxrc_ring_is_dead(const struct sxrc_ring *ring)
{
	return sxrc_ring_flags(ring) & SXRC_RING_DEAD;
}

/* Whether the slot for entry @index still holds an unfinished request. */
static inline bool sxrc_ring_is_full(const struct sxrc_ring *ring,
				     uint32_t index)
{
	return index - sxrc_ring_consumer(ring) >= ring->slots;
}

/* Call after sxrc_ring_produce(). */
static inline bool sxrc_ring_wants_doorbell(const struct sxrc_ring *ring)
{
	/*
	 * The kernel sets the flag, issues a barrier and reads the producer
	 * index again. So either it sees our entries, or we see its flag.
	 */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return sxrc_ring_flags(ring) & SXRC_RING_DOORBELL;
}

#endif /* SXRC_RING_H */
