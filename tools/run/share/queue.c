// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Take requests from a split virtqueue in the guest's memory, and answer them. */
#include <linux/virtio_ring.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "queue.h"
#include "share.h"

static struct mapping {
	struct region region;
	char *start;
} mappings[MAX_REGIONS];

/* Rings point into earlier mappings, so those stay. QEMU rarely sends new ones. */
void memory_map(const struct region *regions, const int *fds, unsigned int count)
{
	memset(mappings, 0, sizeof(mappings));
	for (unsigned int i = 0; i < count; i++) {
		char *file = mmap(NULL, regions[i].offset + regions[i].size,
				  PROT_READ | PROT_WRITE, MAP_SHARED, fds[i], 0);

		if (file == MAP_FAILED)
			die("cannot map the guest's memory");
		mappings[i] = (struct mapping){ regions[i], file + regions[i].offset };
	}
}

static void *memory_at(uint64_t address, uint32_t length, bool is_guests)
{
	for (unsigned int i = 0; i < MAX_REGIONS; i++) {
		const struct region *region = &mappings[i].region;
		uint64_t base = is_guests ? region->guest_address : region->qemu_address;

		if (address - base < region->size && length <= region->size - (address - base))
			return mappings[i].start + (address - base);
	}
	errno = EFAULT;
	die("a buffer lies outside the guest's memory");
}

void *memory_at_qemu_address(uint64_t address)
{
	return memory_at(address, 0, false);
}

/* Copy up to size bytes out of a chain's readable buffers, or into its writable ones. */
static size_t copy(const struct ring *ring, uint16_t head, char *data, size_t size, bool to_guest)
{
	size_t done = 0;

	for (struct buffer *part = &ring->buffers[head];; part = &ring->buffers[part->next]) {
		if (!!(part->flags & VRING_DESC_F_WRITE) == to_guest) {
			size_t length = MIN(part->length, size - done);
			char *buffer = memory_at(part->address, length, true);

			if (to_guest)
				memcpy(buffer, data + done, length);
			else
				memcpy(data + done, buffer, length);
			done += length;
		}
		if (!(part->flags & VRING_DESC_F_NEXT))
			return done;
	}
}

static void answer(struct queue *queue, uint16_t head)
{
	static _Alignas(uint64_t) char in[MAX_MESSAGE], out[MAX_MESSAGE];
	struct ring *ring = &queue->ring;
	struct pollfd wait;
	size_t length;

	copy(ring, head, in, sizeof(in), false);
	length = dispatch(in, out, &wait);
	if (wait.events) {
		queue->heads[queue->waiting] = head;
		queue->waits[queue->waiting++] = wait;
		return;
	}
	length = copy(ring, head, out, length, true);
	ring->used->chains[ring->used->index % ring->size] = (struct used_chain){ head, length };
	__sync_synchronize();
	ring->used->index++;
	eventfd_write(queue->call, 1);
}

/* Try the waiting requests again, and then the new ones. */
void queue_run(struct queue *queue)
{
	struct ring *ring = &queue->ring;
	unsigned int waiting = queue->waiting;

	queue->waiting = 0;
	for (unsigned int i = 0; i < waiting; i++)
		answer(queue, queue->heads[i]);
	while (queue->next != ring->available->index) {
		__sync_synchronize();
		answer(queue, ring->available->heads[queue->next++ % ring->size]);
	}
}
