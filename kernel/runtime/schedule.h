/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * When a QP sends, how much, and what will wake it: all of the policy. The simulator
 * runs this too. It takes no lock and is told the time; owner.h and run.h are the
 * mechanism, which gives a QP a turn whenever it has been woken.
 *
 * A turn ends in one of two ways. Either its budget is spent and it needs another,
 * or it says what the QP is waiting for, having arranged to be woken by that:
 *
 *	SXRC_WAIT_	because				woken by
 *	POST		its queues are empty		the doorbell
 *	WINDOW		it has enough outstanding	an ACK, a response or a grant
 *	TIME		of an RNR NAK, pacing, the cork	its timer
 *	LINK		the interface is full		the departure of queued packets
 *	PAGE		its data is not paged in	the end of the page fault
 *	VERB		its state takes no requests	the end of modify_qp
 *
 * Any packet wakes it too, and so does its timer at the engine's deadline. Once woken,
 * it may still wait for its turn: in a run, for a worker, while it lingers, or until a
 * verb resumes it. owner.h has those. It may also put the turn off, for packets that are
 * already queued behind the one that woke it.
 *
 * A program rings the doorbell only if its queue's flag asks for that, and the flag
 * is set only while the QP waits for a post. In every other case a turn is bound
 * to come, and will find what was posted. So a busy QP costs no system calls.
 */
#ifndef SXRC_RUNTIME_SCHEDULE_H
#define SXRC_RUNTIME_SCHEDULE_H

#include "mem/ring.h"
#include "runtime/cork.h"
#include "transport/engine.h"

/* In packets; a piece of local work counts as one. */
#define SXRC_TURN_BUDGET	64
#define SXRC_RUN_BUDGET		256

/* Why a QP is woken. */
enum sxrc_wake {
	SXRC_WAKE_DOORBELL	= BIT(0),	/* a program's, which may be corked */
	SXRC_WAKE_TIMER		= BIT(1),
	SXRC_WAKE_OTHER		= BIT(2),
	SXRC_WAKE_PAGE		= BIT(3),	/* a page fault has ended */
	SXRC_WAKE_PART		= BIT(4),	/* one packet of a longer message, and more are queued */
};

/* What a QP's schedule remembers between turns. It belongs to the owner. */
struct sxrc_schedule {
	struct sxrc_ring *sq;		/* either is NULL if the QP has none */
	struct sxrc_ring *rq;
	enum sxrc_progress wait;	/* how the last turn ended */
	u64 timer_at;			/* SXRC_NEVER unless a SXRC_WAKE_TIMER is to come */
	u8 refusals;			/* by the link, since it last took a descriptor */
	u8 put_off;			/* turns, since the last that it took */
	u64 refused_until;
	struct sxrc_cork cork;
};

/* What the turns of one run share. */
struct sxrc_turns {
	int budget;			/* starts at SXRC_RUN_BUDGET */
	struct sxrc_outgoing out;
};

void sxrc_schedule_init(struct sxrc_schedule *s, struct sxrc_ring *sq, struct sxrc_ring *rq);
bool sxrc_take_turn(struct sxrc_schedule *s, struct sxrc_engine *e, struct sxrc_turns *turns,
		    u32 wakes);

/* What a turn needs from its surroundings, beyond the engine's env.h. */
bool sxrc_env_has_arrivals(struct sxrc_engine *e);
/* Give the engine packets from the inbox until @quota is reached. Returns how many. */
int sxrc_env_drain_inbox(struct sxrc_engine *e, int quota);
/* Whether the send queue's CQ has completions that the program has yet to poll. */
bool sxrc_env_has_completions(struct sxrc_engine *e);
/* Have the program ring the doorbell when it finds a CQ of the QP's empty, or no longer. */
void sxrc_env_ask_for_nudge(struct sxrc_engine *e, bool wanted);
bool sxrc_env_link_is_full(struct sxrc_engine *e);
/* Have the QP woken when the link has room. Returns false if nothing of ours is queued there. */
bool sxrc_env_await_link(struct sxrc_engine *e);
/* Returns false, and sets refused_psn, if the link's queue has refused it. */
bool sxrc_env_transmit(struct sxrc_engine *e, struct sxrc_descriptor *d);
/* Have SXRC_WAKE_TIMER come at @time, in place of any that is set. */
void sxrc_env_set_timer(struct sxrc_engine *e, u64 time);
void sxrc_env_note_timeout(struct sxrc_engine *e);

#endif /* SXRC_RUNTIME_SCHEDULE_H */
