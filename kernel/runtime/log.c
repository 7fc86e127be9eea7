// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/device.h"
#include "runtime/trace.h"
#include "transport/reason.h"

/* A failure that keeps recurring takes one entry, and is formatted once. */
#define REPEAT_SEARCH	8
#define REPEAT_INTERVAL	(10 * NSEC_PER_SEC)

int sxrc_log_init(struct sxrc_log *log)
{
	spin_lock_init(&log->lock);
	log->entries = kvcalloc(SXRC_LOG_ENTRIES, sizeof(*log->entries), GFP_KERNEL);
	return log->entries ? 0 : -ENOMEM;
}

void sxrc_log_free(struct sxrc_log *log)
{
	kvfree(log->entries);
}

static struct sxrc_log_entry *entry_at(struct sxrc_log *log, u64 position)
{
	lockdep_assert_held(&log->lock);
	return &log->entries[position & (SXRC_LOG_ENTRIES - 1)];
}

static struct sxrc_log_entry *find_repeat(struct sxrc_log *log, u32 qpn, enum sxrc_reason reason,
					  u64 now)
{
	for (u32 age = 1; age <= REPEAT_SEARCH; age++) {
		struct sxrc_log_entry *entry = entry_at(log, log->written - age);

		if (entry->qpn == qpn && entry->reason == reason &&
		    now - entry->time < REPEAT_INTERVAL)
			return entry;
	}
	return NULL;
}

static __printf(5, 0) void describe(struct sxrc_log_entry *entry, u32 qpn, const kuid_t *user,
				    enum sxrc_reason reason, const char *format, va_list args)
{
	int used = user ? scnprintf(entry->text, sizeof(entry->text), "QP %u ", qpn) : 0;
	va_list copy;

	entry->qpn = qpn;
	entry->reason = reason;
	entry->repeats = 0;
	entry->user = user && sxrc_reasons[reason].private ? *user : INVALID_UID;
	va_copy(copy, args);
	vsnprintf(entry->text + used, sizeof(entry->text) - used, format, copy);
	va_end(copy);
}

/* With the QP's @user, the sentence gets "QP 17 " as its subject. Without, it is whole. */
void sxrc_log_add(struct sxrc_log *log, u32 qpn, const kuid_t *user, enum sxrc_reason reason,
		  const char *format, va_list args)
{
	u64 now = ktime_get_real_ns();
	struct sxrc_log_entry *entry;
	unsigned long flags;

	/* A trace has each repeat, with its own numbers. */
	if (trace_sxrc_failure_enabled()) {
		struct sxrc_log_entry traced;

		describe(&traced, qpn, user, reason, format, args);
		trace_sxrc_failure(container_of(log, struct sxrc_device, log), &traced);
	}

	spin_lock_irqsave(&log->lock, flags);
	entry = find_repeat(log, qpn, reason, now);
	if (entry) {
		entry->repeats++;
	} else {
		entry = entry_at(log, log->written++);
		describe(entry, qpn, user, reason, format, args);
	}
	entry->time = now;
	spin_unlock_irqrestore(&log->lock, flags);
}

/* Copy the oldest entry from @position on, and advance it. Start at zero. */
bool sxrc_log_read(struct sxrc_log *log, u64 *position, struct sxrc_log_entry *entry)
{
	unsigned long flags;
	bool found;

	spin_lock_irqsave(&log->lock, flags);
	if (*position + SXRC_LOG_ENTRIES < log->written)
		*position = log->written - SXRC_LOG_ENTRIES;
	found = *position < log->written;
	if (found)
		*entry = *entry_at(log, (*position)++);
	spin_unlock_irqrestore(&log->lock, flags);
	return found;
}

/* As sxrc_explain(), for those who own no QP. The sentence is whole. */
void sxrc_device_explain(struct sxrc_device *dev, u32 qpn, enum sxrc_reason reason,
			 const char *format, ...)
{
	va_list args;

	if (sxrc_reasons[reason].counter != SXRC_UNCOUNTED)
		this_cpu_inc(dev->counts->values[sxrc_reasons[reason].counter]);

	va_start(args, format);
	sxrc_log_add(&dev->log, qpn, NULL, reason, format, args);
	va_end(args);
}
