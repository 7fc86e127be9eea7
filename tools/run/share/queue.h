/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef QUEUE_H
#define QUEUE_H

#include <poll.h>
#include <stdint.h>

#define MAX_QUEUE_SIZE	1024
#define MAX_REGIONS	8

/* A piece of the guest's memory, as the vhost-user protocol describes it. */
struct region {
	uint64_t guest_address, size, qemu_address, offset;
};

/* A split virtqueue, as a little-endian host sees it. */
struct ring {
	unsigned int size;
	struct buffer {
		uint64_t address;
		uint32_t length;
		uint16_t flags, next;
	} *buffers;
	struct {
		uint16_t flags, index, heads[];
	} *available;
	struct {
		uint16_t flags, index;
		struct used_chain {
			uint32_t head, length;
		} chains[];
	} *used;
};

struct queue {
	struct ring ring;
	uint16_t next;		/* the first available request that is not taken yet */
	int kick, call;		/* event descriptors from and to the guest */
	/* Requests that wait for a pipe, and what each waits for. */
	unsigned int waiting;
	uint16_t heads[MAX_QUEUE_SIZE];
	struct pollfd waits[MAX_QUEUE_SIZE];
};

void memory_map(const struct region *regions, const int *fds, unsigned int count);
void *memory_at_qemu_address(uint64_t address);
void queue_run(struct queue *queue);

#endif
