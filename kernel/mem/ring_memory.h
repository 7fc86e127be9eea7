/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Allocating rings, mapping them into programs, and moving to a larger one. These sleep. */
#ifndef SXRC_MEM_RING_MEMORY_H
#define SXRC_MEM_RING_MEMORY_H

#include "mem/ring.h"

/*
 * For memory whose size a program chooses. It is charged to that program's cgroup,
 * and if it does not fit there the verb fails, and the OOM killer is not called.
 */
#define SXRC_GFP_BULK (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

struct sxrc_ring *sxrc_ring_create(u32 entries, u32 stride, struct ib_udata *udata,
				   struct sxrc_ring_info *info);
void sxrc_ring_destroy(struct sxrc_ring *ring);
int sxrc_ring_move(struct sxrc_ring *to, struct sxrc_ring *from, bool completions, u32 limit,
		   spinlock_t *lock);
int sxrc_ring_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void sxrc_ring_mmap_free(struct rdma_user_mmap_entry *entry);

#endif /* SXRC_MEM_RING_MEMORY_H */
