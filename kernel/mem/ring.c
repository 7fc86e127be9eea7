// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "mem/ring.h"

#define RESIZE_BATCH 128

static size_t ring_size(const struct sxrc_ring *ring)
{
	return PAGE_ALIGN(sizeof(*ring->header) + (size_t)ring->slots * ring->stride);
}

static void ring_free(struct sxrc_ring *ring)
{
	vfree(ring->header);
	kfree(ring);
}

/*
 * Make a ring of at least @entries slots. With @udata, offer it to that process
 * and fill in @info. Returns NULL if memory is short.
 */
struct sxrc_ring *sxrc_ring_create(u32 entries, u32 stride, struct ib_udata *udata,
				   struct sxrc_ring_info *info)
{
	struct sxrc_ring *ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);

	if (!ring)
		return NULL;

	ring->slots = roundup_pow_of_two(max(entries, 1U));
	ring->stride = ALIGN(stride, sizeof(u64));
	/* Unlike vmalloc_user(), this is charged to the caller's cgroup. */
	ring->header = __vmalloc(ring_size(ring), SXRC_GFP_BULK | __GFP_ZERO);
	if (!ring->header)
		goto free;
	if (!udata)
		return ring;

	if (rdma_user_mmap_entry_insert(rdma_udata_to_uverbs_attr_bundle(udata)->context,
					&ring->entry, ring_size(ring)))
		goto free;

	*info = (struct sxrc_ring_info) {
		.offset = rdma_user_mmap_get_offset(&ring->entry),
		.size = ring_size(ring),
		.slots = ring->slots,
		.stride = ring->stride,
	};
	return ring;

free:
	ring_free(ring);
	return NULL;
}

/*
 * A mapping holds its own references to the pages, and may outlive the ring,
 * the device and the module. The flag tells whoever still polls it.
 */
void sxrc_ring_destroy(struct sxrc_ring *ring)
{
	if (!ring)
		return;

	sxrc_ring_set_flag(ring, SXRC_RING_DEAD, true);
	if (ring->entry.ucontext)
		rdma_user_mmap_entry_remove(&ring->entry);
	else
		ring_free(ring);
}

void sxrc_ring_mmap_free(struct rdma_user_mmap_entry *entry)
{
	ring_free(container_of(entry, struct sxrc_ring, entry));
}

static int map_pages(struct sxrc_ring *ring, struct vm_area_struct *vma)
{
	size_t size = ring_size(ring);
	int err = 0;

	if (vma->vm_end - vma->vm_start != size || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	for (size_t offset = 0; offset < size && !err; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page((void *)ring->header + offset));
	return err;
}

int sxrc_ring_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(context, vma);
	int err;

	if (!entry)
		return -EINVAL;
	err = map_pages(container_of(entry, struct sxrc_ring, entry), vma);
	rdma_user_mmap_entry_put(entry);
	return err;
}

/* Copy some more of the entries from @first to @end. Returns whether that was all. */
static bool copy_some(struct sxrc_ring *to, struct sxrc_ring *from, u32 first, u32 end, u32 *next)
{
	if (*next - first > end - first)
		*next = first;
	for (int i = 0; i < RESIZE_BATCH && *next != end; i++, ++*next)
		memcpy(sxrc_ring_slot(to, *next), sxrc_ring_slot(from, *next), to->stride);
	return *next == end;
}

/**
 * sxrc_ring_move() - for a resize, make one ring continue another
 * @to: the new ring
 * @from: the ring in use, which the caller keeps from being replaced meanwhile
 * @completions: whether the device is the producer
 * @limit: the most entries that @to was asked to hold
 * @lock: guards @from; held with interrupts off, and dropped between batches
 *
 * Return: 0 if @to can replace @from before @lock is next released.
 */
int sxrc_ring_move(struct sxrc_ring *to, struct sxrc_ring *from, bool completions, u32 limit,
		   spinlock_t *lock) __must_hold(lock)
{
	u32 first, end, next = 0;

	for (bool begun = false; !fatal_signal_pending(current); begun = true) {
		first = completions ? sxrc_ring_consumer(from) : from->index;
		end = completions ? from->index : sxrc_ring_producer(from);
		if (end - first > min(limit, from->slots) || from->flags & SXRC_RING_DEAD)
			return -EINVAL;
		if (!begun)
			next = first;

		if (copy_some(to, from, first, end, &next)) {
			to->index = from->index;
			to->header->armed = READ_ONCE(from->header->armed);
			sxrc_ring_consume(to, first);
			sxrc_ring_produce(to, end);
			return 0;
		}
		spin_unlock_irq(lock);
		cond_resched();
		spin_lock_irq(lock);
	}
	return -EINTR;
}

/*
 * As sxrc_ring_posted(), but an empty ring asks for a doorbell. One that is not
 * empty withdraws the request, since the caller is bound to look again.
 */
int sxrc_ring_posted_or_ask(struct sxrc_ring *ring)
{
	bool asking = ring->flags & SXRC_RING_DOORBELL;
	int posted = sxrc_ring_posted(ring);

	if (!posted && !asking) {
		asking = true;
		sxrc_ring_set_flag(ring, SXRC_RING_DOORBELL, true);
		/* Either the poster sees the flag, or this sees what it posted. */
		smp_mb();
		posted = sxrc_ring_posted(ring);
	}
	if (posted && asking)
		sxrc_ring_set_flag(ring, SXRC_RING_DOORBELL, false);
	return posted;
}

/* Forget all that was posted. */
void sxrc_ring_discard(struct sxrc_ring *ring)
{
	ring->index = sxrc_ring_producer(ring);
	sxrc_ring_consume(ring, ring->index);
	sxrc_ring_set_flag(ring, SXRC_RING_DOORBELL, false);
}
