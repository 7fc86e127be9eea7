// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/qp.h"
#include "runtime/trace.h"
#include "transport/reason.h"

/* A failure that keeps recurring takes one entry, and is formatted once. */
#define REPEAT_SEARCH	8
#define REPEAT_INTERVAL	(10 * NSEC_PER_SEC)

int sxrc_log_init(struct sxrc_log *log)
{
	spin_lock_init(&log->lock);
	log->entries = kvcalloc(SXRC_LOG_ENTRIES, sizeof(*log->entries), GFP_KERNEL);
	log->history = kvzalloc(sizeof(*log->history), GFP_KERNEL);
	return log->entries && log->history ? 0 : -ENOMEM;
}

void sxrc_log_free(struct sxrc_log *log)
{
	kvfree(log->history);
	kvfree(log->entries);
}

static struct sxrc_log_entry *entry_at(struct sxrc_log *log, u64 position)
{
	lockdep_assert_held(&log->lock);
	return &log->entries[position & (SXRC_LOG_ENTRIES - 1)];
}

/* With a @text, that must be the same too. */
static struct sxrc_log_entry *find_repeat(struct sxrc_log *log, u32 qpn, enum sxrc_reason reason,
					  const char *text, u64 now)
{
	for (u32 age = 1; age <= REPEAT_SEARCH; age++) {
		struct sxrc_log_entry *entry = entry_at(log, log->written - age);

		if (entry->qpn == qpn && entry->reason == reason &&
		    now - entry->time < REPEAT_INTERVAL && (!text || !strcmp(entry->text, text)))
			return entry;
	}
	return NULL;
}

static __printf(5, 0) void describe(struct sxrc_log_entry *entry, u32 qpn, const struct sxrc_qp *qp,
				    enum sxrc_reason reason, const char *format, va_list args)
{
	int used = qp ? scnprintf(entry->text, sizeof(entry->text), "QP %u ", qpn) : 0;
	va_list copy;

	entry->qpn = qpn;
	entry->reason = reason;
	entry->repeats = 0;
	entry->user = qp && sxrc_reasons[reason].private ? qp->user : INVALID_UID;
	entry->note = (struct sxrc_note) {};
	va_copy(copy, args);
	vsnprintf(entry->text + used, sizeof(entry->text) - used, format, copy);
	va_end(copy);
}

/* For the owner of @qp, the sentence gets "QP 17 " as its subject. With none, it is whole. */
void sxrc_log_add(struct sxrc_log *log, u32 qpn, const struct sxrc_qp *qp, enum sxrc_reason reason,
		  const char *format, va_list args)
{
	struct sxrc_device *dev = container_of(log, struct sxrc_device, log);
	u64 now = ktime_get_real_ns();
	struct sxrc_log_entry *entry;
	unsigned long flags;

	/* A trace has each repeat, with its own numbers. */
	if (trace_sxrc_failure_enabled()) {
		struct sxrc_log_entry traced;

		describe(&traced, qpn, qp, reason, format, args);
		trace_sxrc_failure(dev, &traced);
	}
	/* A flush follows either a failure that is on record, or a wish to shut down. */
	if (reason == SXRC_REASON_FLUSHED)
		return;

	spin_lock_irqsave(&log->lock, flags);
	entry = find_repeat(log, qpn, reason, NULL, now);
	if (entry) {
		entry->repeats++;
	} else {
		entry = entry_at(log, log->written++);
		describe(entry, qpn, qp, reason, format, args);
		sxrc_note_failure(&entry->note, dev, qp, qpn, reason);
	}
	entry->time = now;
	spin_unlock_irqrestore(&log->lock, flags);
}

/* Add a public sentence that is complete. It repeats only an entry that reads the same. */
void sxrc_log_add_entry(struct sxrc_log *log, struct sxrc_log_entry *entry)
{
	struct sxrc_log_entry *slot;
	unsigned long flags;

	entry->time = ktime_get_real_ns();
	entry->user = INVALID_UID;
	trace_sxrc_failure(container_of(log, struct sxrc_device, log), entry);

	spin_lock_irqsave(&log->lock, flags);
	slot = find_repeat(log, entry->qpn, entry->reason, entry->text, entry->time);
	if (slot && slot->note.pid == entry->note.pid) {
		slot->repeats++;
		slot->time = entry->time;
	} else {
		*entry_at(log, log->written++) = *entry;
	}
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
