/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the device knows about a failure beyond the engine's sentence: when the missing
 * QP, SRQ or key went and through which process, or whose the two sides of a mismatch are.
 */
#ifndef SXRC_RUNTIME_NOTE_H
#define SXRC_RUNTIME_NOTE_H

#include <linux/uidgid.h>
#include <rdma/sxrc_reason.h>

#include "runtime/process.h"

#define SXRC_NOTE_TEXT_SIZE	272
#define SXRC_GONE_SLOTS		512

struct sxrc_device;
struct sxrc_qp;

struct sxrc_note {
	u64 time;		/* when the object went, if that is what it is about */
	pid_t pid;		/* the process that it blames, or zero */
	kuid_t user;		/* it is for administrators and, if valid, this user */
	char text[SXRC_NOTE_TEXT_SIZE];
};

enum sxrc_gone_kind {
	SXRC_GONE_QP,
	SXRC_GONE_SRQ,
	SXRC_GONE_KEY,
	SXRC_NUM_GONE_KINDS,
};

struct sxrc_gone {
	u64 time;		/* zero in an empty slot */
	u32 number;
	kuid_t user;
	struct sxrc_process process;
	bool exited;
	bool was_target;
};

/*
 * A number has one slot, which the next with the same low bits takes over. So the memory
 * is fixed, and a flood of packets for unknown numbers costs no search.
 */
struct sxrc_history {
	struct sxrc_gone slots[SXRC_NUM_GONE_KINDS][SXRC_GONE_SLOTS];
};

/* For the process that destroys the object, before packets can miss it. */
void sxrc_note_gone(struct sxrc_device *dev, enum sxrc_gone_kind kind, u32 number, kuid_t user,
		    bool was_target);

/* Under the log's lock. @qp is the one that has failed, and its owner calls; or it is NULL. */
void sxrc_note_failure(struct sxrc_note *note, struct sxrc_device *dev, const struct sxrc_qp *qp,
		       u32 qpn, enum sxrc_reason reason);

#endif /* SXRC_RUNTIME_NOTE_H */
