/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A device's recent failures, each as one sentence. They outlive the QPs and
 * programs that they concern, and never go to the kernel log. Any context.
 */
#ifndef SXRC_RUNTIME_LOG_H
#define SXRC_RUNTIME_LOG_H

#include <linux/spinlock.h>
#include <linux/uidgid.h>
#include <rdma/sxrc_reason.h>

#include "compat/base.h"
#include "runtime/note.h"

#define SXRC_LOG_ENTRIES	256
#define SXRC_LOG_TEXT_SIZE	204

struct sxrc_log_entry {
	u64 time;		/* of the last repeat; CLOCK_REALTIME in ns */
	u32 qpn;		/* zero if it concerns no QP */
	u32 repeats;
	kuid_t user;		/* if valid, the text is for this user and administrators */
	enum sxrc_reason reason;
	char text[SXRC_LOG_TEXT_SIZE];
	struct sxrc_note note;
};

struct sxrc_log {
	spinlock_t lock;	/* guards everything here */
	u64 written;		/* entry n is at n % SXRC_LOG_ENTRIES */
	struct sxrc_log_entry *entries;
	struct sxrc_history *history;
};

int sxrc_log_init(struct sxrc_log *log);
void sxrc_log_free(struct sxrc_log *log);
bool sxrc_log_read(struct sxrc_log *log, u64 *position, struct sxrc_log_entry *entry);

__printf(5, 0)
void sxrc_log_add(struct sxrc_log *log, u32 qpn, const struct sxrc_qp *qp, enum sxrc_reason reason,
		  const char *format, va_list args);
void sxrc_log_add_entry(struct sxrc_log *log, struct sxrc_log_entry *entry);
__printf(4, 5)
void sxrc_device_explain(struct sxrc_device *dev, u32 qpn, enum sxrc_reason reason,
			 const char *format, ...);

#endif /* SXRC_RUNTIME_LOG_H */
