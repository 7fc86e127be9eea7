/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A process, as it is named to a person. This is a copy, so it outlives the process. */
#ifndef SXRC_RUNTIME_PROCESS_H
#define SXRC_RUNTIME_PROCESS_H

#include <linux/sched/signal.h>

struct sxrc_process {
	pid_t pid;			/* as it knows itself, in its own namespace */
	char name[TASK_COMM_LEN];
};

#define SXRC_PROCESS_FORMAT	"process %d (%s)"
#define SXRC_PROCESS_ARGS(p)	(p)->pid, (p)->name

/* The last thread of a process closes its files, and has a PID until it has. */
static inline void sxrc_process_set_current(struct sxrc_process *process)
{
	process->pid = task_tgid_vnr(current);
	rcu_read_lock();
	/* Not get_task_comm(), whose lock may not be taken under a caller's. */
	strscpy_pad(process->name, current->group_leader->comm, sizeof(process->name));
	rcu_read_unlock();
}

#endif /* SXRC_RUNTIME_PROCESS_H */
