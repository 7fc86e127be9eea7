// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "verbs/call.h"

int sxrc_refuse(struct sxrc_call *call, int err, const char *format, ...)
{
	struct sxrc_log_entry entry = { .qpn = call->qpn, .reason = SXRC_REASON_REFUSED };
	struct sxrc_process process;
	va_list args;
	int used = 0;

	if (call->qpn)
		used = scnprintf(entry.text, sizeof(entry.text), "QP %u: ", call->qpn);
	used += scnprintf(entry.text + used, sizeof(entry.text) - used, "%s failed with %pe: ",
			  call->verb, ERR_PTR(err));
	va_start(args, format);
	vsnprintf(entry.text + used, sizeof(entry.text) - used, format, args);
	va_end(args);

	/* A caller that holds a lock may have interrupted a task that has nothing to do with it. */
	if (in_task() && !irqs_disabled()) {
		sxrc_process_set_current(&process);
		entry.note.pid = process.pid;
		entry.note.user = current_euid();
		snprintf(entry.note.text, sizeof(entry.note.text), SXRC_PROCESS_FORMAT " called it",
			 SXRC_PROCESS_ARGS(&process));
	}
	sxrc_log_add_entry(&call->dev->log, &entry);
	call->explained = true;
	return err;
}

int sxrc_limit(struct sxrc_call *call, const char *name, u64 value, u64 lowest, u64 highest)
{
	if (value >= lowest && value <= highest)
		return 0;
	return sxrc_refuse(call, -EINVAL, "%s is %llu, and must be from %llu to %llu", name, value,
			   lowest, highest);
}

int sxrc_call_begin(struct sxrc_call *call)
{
	u32 rule;
	int err = sxrc_faults_judge_verb(&call->dev->faults, call->verb, call->qpn, &rule);

	return err ? sxrc_refuse(call, err, "fault rule %u asked for that", rule) : 0;
}

/* What is left unexplained comes from the kernel's helpers. */
int sxrc_call_end(struct sxrc_call *call, int err)
{
	if (!err || call->explained)
		return err;
	if (err == -ENOMEM)
		return sxrc_refuse(call, err, "the kernel or the caller's cgroup is short of memory");
	return sxrc_refuse(call, err, "the call was interrupted, or its memory is unusable");
}
