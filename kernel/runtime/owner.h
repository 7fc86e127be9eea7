/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Who runs a QP, and when.
 *
 * A QP has one owner at a time. Whoever has something for an idle QP (a
 * doorbell, a packet, a timer) claims it and runs its engine there and then.
 * Whoever finds it owned leaves a note or a packet and goes away. Only a doorbell
 * may wait, for a few microseconds.
 *
 * A run is one such visit by one CPU, with bottom halves disabled, under RCU and
 * sxrc_srcu. It gives turns to the QPs that it has claimed, until they are idle
 * or its budget is spent; a worker continues with those that are not.
 */
#ifndef SXRC_RUNTIME_OWNER_H
#define SXRC_RUNTIME_OWNER_H

#include "net/transmit.h"
#include "runtime/qp.h"

struct sxrc_run {
	/* Above one, an interface has delivered a packet from within transmit. */
	int depth;
	int budget;
	int srcu_index;
	u64 now;
	struct list_head qps;
	struct sxrc_outgoing out;
	struct sxrc_outbox outbox;
};

/* Within transmit the engine's output is in use, so arrivals wait in inboxes. */
static inline bool sxrc_run_is_nested(const struct sxrc_run *run)
{
	return run->depth > 1;
}

struct sxrc_run *sxrc_run_begin(void);
void sxrc_run_end(struct sxrc_run *run);
bool sxrc_run_claim_to_receive(struct sxrc_run *run, struct sxrc_qp *qp);
void sxrc_qp_summon_locked(struct sxrc_run *run, struct sxrc_qp *qp);

/* Run the QP for a program that has posted, unless more is likely to follow. */
void sxrc_qp_doorbell(struct sxrc_qp *qp);
/* Have a worker run the QP. Any context. */
void sxrc_qp_defer(struct sxrc_qp *qp);

/* Wait for the owner to leave, and keep all others out until resumed. May sleep. */
void sxrc_qp_stop(struct sxrc_qp *qp);
void sxrc_qp_resume(struct sxrc_qp *qp);

void sxrc_qp_init_owner(struct sxrc_qp *qp);
void sxrc_qp_stop_for_good(struct sxrc_qp *qp);

int sxrc_owner_init(void);
void sxrc_owner_exit(void);

#endif /* SXRC_RUNTIME_OWNER_H */
