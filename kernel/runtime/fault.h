/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Fault rules. They apply where both links meet, as a packet reaches its QP, and
 * to one packet at a time. What a rule hits depends only on how many packets it
 * has matched before, so the same traffic meets the same faults.
 */
#ifndef SXRC_RUNTIME_FAULT_H
#define SXRC_RUNTIME_FAULT_H

#include <linux/jump_label.h>
#include <rdma/sxrc_netlink.h>

#include "runtime/delay.h"

#define SXRC_NUM_OPCODES ARRAY_SIZE(sxrc_opcodes)

struct sxrc_rule {
	struct list_head node;
	u32 number;
	enum sxrc_fault_action action;
	u32 delay;			/* in ms */
	enum sxrc_fault_nak nak;
	u32 error;			/* with which a verb fails */

	/* What it matches. Zero, or an empty name, stands for any. */
	u32 qpn;
	char opcode[SXRC_OPCODE_NAME_MAX + 1];
	DECLARE_BITMAP(opcodes, SXRC_NUM_OPCODES);
	const char *verb;		/* such a rule matches no opcode */

	/* Which of those it hits; without either, all. */
	u32 nth;
	u32 rate;
	u32 seed;

	u64 matched;
	u64 hits;
};

struct sxrc_faults {
	spinlock_t lock;		/* guards the rules */
	struct list_head rules;
	u32 count;
	u32 last_number;

	struct sxrc_delays delays;
};

DECLARE_STATIC_KEY_FALSE(sxrc_any_faults);

static inline bool sxrc_faults_exist(const struct sxrc_faults *faults)
{
	return static_branch_unlikely(&sxrc_any_faults) && READ_ONCE(faults->count);
}

/* For the QP's owner: give the engine what the rules leave of @d. */
void sxrc_faults_apply(struct sxrc_qp *qp, const struct sxrc_descriptor *d);

/* Likewise: by how many ms the rules delay the page fault that it is starting. */
u32 sxrc_faults_page_delay(struct sxrc_qp *qp);

/* The rest may sleep. */
void sxrc_faults_init(struct sxrc_faults *faults);
void sxrc_faults_destroy(struct sxrc_faults *faults);
void sxrc_rule_select_opcodes(struct sxrc_rule *rule);
int sxrc_faults_add(struct sxrc_faults *faults, struct sxrc_rule *rule);
bool sxrc_faults_read(struct sxrc_faults *faults, u64 from, struct sxrc_rule *copy);
int sxrc_faults_judge_verb(struct sxrc_faults *faults, const char *verb, u32 qpn, u32 *number);
int sxrc_faults_delete(struct sxrc_faults *faults, u32 number);
void sxrc_faults_flush(struct sxrc_faults *faults);

#endif /* SXRC_RUNTIME_FAULT_H */
