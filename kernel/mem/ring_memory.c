// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "mem/ring_memory.h"

struct mapped_ring {
	struct sxrc_ring ring;
	struct rdma_user_mmap_entry entry;	/* unused for a kernel user's */
};

static struct rdma_user_mmap_entry *entry_of(struct sxrc_ring *ring)
{
	return &container_of(ring, struct mapped_ring, ring)->entry;
}

static struct sxrc_ring *ring_of(struct rdma_user_mmap_entry *entry)
{
	return &container_of(entry, struct mapped_ring, entry)->ring;
}

static size_t ring_size(const struct sxrc_ring *ring)
{
	return PAGE_ALIGN(sizeof(*ring->header) + (size_t)ring->slots * ring->stride);
}

static void ring_free(struct sxrc_ring *ring)
{
	vfree(ring->header);
	kfree(container_of(ring, struct mapped_ring, ring));
}

/*
 * Make a ring of at least @entries slots. With @udata, offer it to that process
 * and fill in @info. Returns NULL if memory is short.
 */
struct sxrc_ring *sxrc_ring_create(u32 entries, u32 stride, struct ib_udata *udata,
				   struct sxrc_ring_info *info)
{
	struct mapped_ring *mapped = kzalloc(sizeof(*mapped), GFP_KERNEL_ACCOUNT);
	struct sxrc_ring *ring;

	if (!mapped)
		return NULL;

	ring = &mapped->ring;
	ring->slots = roundup_pow_of_two(max(entries, 1U));
	ring->stride = ALIGN(stride, sizeof(u64));
	/* Unlike vmalloc_user(), this is charged to the caller's cgroup. */
	ring->header = __vmalloc(ring_size(ring), SXRC_GFP_BULK | __GFP_ZERO);
	if (!ring->header)
		goto free;
	if (!udata)
		return ring;

	if (rdma_user_mmap_entry_insert(rdma_udata_to_uverbs_attr_bundle(udata)->context,
					entry_of(ring), ring_size(ring)))
		goto free;

	*info = (struct sxrc_ring_info) {
		.offset = rdma_user_mmap_get_offset(entry_of(ring)),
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
	if (entry_of(ring)->ucontext)
		rdma_user_mmap_entry_remove(entry_of(ring));
	else
		ring_free(ring);
}

void sxrc_ring_mmap_free(struct rdma_user_mmap_entry *entry)
{
	ring_free(ring_of(entry));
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
	err = map_pages(ring_of(entry), vma);
	rdma_user_mmap_entry_put(entry);
	return err;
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
	struct sxrc_ring_move move = { to, from, completions, limit };
	int err;

	while ((err = sxrc_ring_move_some(&move)) == -EAGAIN) {
		if (fatal_signal_pending(current))
			return -EINTR;
		spin_unlock_irq(lock);
		cond_resched();
		spin_lock_irq(lock);
	}
	return err;
}
