// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Mapping the kernel's queues. */
#include <sys/mman.h>

#include "ring.h"

int sxrc_ring_map(struct sxrc_ring *ring, struct ibv_context *context,
		  const struct sxrc_ring_info *info)
{
	void *header;

	if (!info->size)
		return 0;

	/* Populating now keeps page faults off the data path. */
	header = mmap(NULL, info->size, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_POPULATE, context->cmd_fd, info->offset);
	if (header == MAP_FAILED)
		return errno;

	sxrc_ring_unmap(ring);
	ring->header = header;
	ring->size = info->size;
	ring->slots = info->slots;
	ring->stride = info->stride;
	return 0;
}

void sxrc_ring_unmap(struct sxrc_ring *ring)
{
	if (ring->header)
		munmap(ring->header, ring->size);
	ring->header = NULL;
}
