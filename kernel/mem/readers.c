// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sched.h>

#include "mem/readers.h"

DEFINE_PER_CPU_ALIGNED(spinlock_t, sxrc_readers) = __SPIN_LOCK_UNLOCKED(sxrc_readers);

void sxrc_readers_wait(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		spin_lock_bh(per_cpu_ptr(&sxrc_readers, cpu));
		spin_unlock_bh(per_cpu_ptr(&sxrc_readers, cpu));
		cond_resched();
	}
}
