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

	ring->header = header;
	ring->size = info->size;
	ring->slots = info->slots;
	ring->stride = info->stride;
	return 0;
}

void sxrc_ring_unmap(struct sxrc_ring *ring)
{
	if (ring->size)
		munmap(ring->header, ring->size);
	*ring = (struct sxrc_ring) {};
}

int sxrc_ring_resize(struct sxrc_ring *ring, struct ibv_context *context,
		     struct sxrc_command cmd)
{
	struct sxrc_queue_resp resp = {};
	struct sxrc_resize_req req = { .resp = (uintptr_t)&resp, .step = SXRC_RESIZE_OFFER };
	struct sxrc_ring offered = {};
	int err, ended;

	cmd.driver_in = (struct sxrc_buffer)SXRC_BUFFER(req);
	err = sxrc_execute(context, &cmd);
	if (err)
		return err;

	err = sxrc_ring_map(&offered, context, &resp.ring);
	req.step = err ? SXRC_RESIZE_CANCEL : SXRC_RESIZE_COMMIT;
	ended = sxrc_execute(context, &cmd);
	if (err || ended) {
		sxrc_ring_unmap(&offered);
		return err ?: ended;
	}
	sxrc_ring_unmap(ring);
	*ring = offered;
	return 0;
}
