/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Coalescing doorbells. A QP that runs inside the doorbell is idle again by the next
 * post, so a program that streams requests would pay a system call, and a trip through
 * the stack, for each. Such a program rings again and again without having waited: no
 * request has completed in between, or it has yet to poll some that have.
 *
 * It is then left to post undisturbed, and the QP takes the whole batch in one turn. That
 * comes as soon as the program finds its CQ empty, for then it rings once more. At the
 * latest it comes after twice as long as the last few posts took.
 *
 * A program that posts little in that time was only delayed, so each poor batch
 * doubles the streak that is needed for the next attempt.
 */
#ifndef SXRC_RUNTIME_CORK_H
#define SXRC_RUNTIME_CORK_H

#include "compat/base.h"

#define SXRC_CORK_STREAK	4
#define SXRC_CORK_GOOD_BATCH	8
#define SXRC_CORK_MAX_MISSES	16
#define SXRC_CORK_MAX_TIME	(250 * NSEC_PER_USEC)

struct sxrc_cork {
	u64 streak_began;
	u64 until;		/* zero unless the QP is being held back */
	u32 time;		/* for which it was, last time */
	u32 streak;		/* doorbells since the program last waited */
	u32 batch_start;
	u8 misses;
	bool completed;		/* a request has, since the last doorbell */
	bool on_trial;
};

/*
 * Call at each doorbell. @taken counts the requests that the QP has taken, and @behind says
 * whether its CQ has completions. Returns whether to hold the QP back, and sets until when.
 */
static inline bool sxrc_cork_try(struct sxrc_cork *cork, u32 taken, bool behind, u64 now)
{
	bool waited = cork->completed && !behind;
	bool proven = cork->on_trial && taken - cork->batch_start >= SXRC_CORK_GOOD_BATCH;

	if (proven)
		cork->misses = 0;
	else if (cork->on_trial && cork->misses < SXRC_CORK_MAX_MISSES)
		cork->misses++;
	cork->completed = false;
	cork->on_trial = false;

	if (waited || !cork->streak) {
		cork->streak = 0;
		cork->streak_began = now;
	}
	if (waited || (!proven && ++cork->streak <= (u32)SXRC_CORK_STREAK << cork->misses))
		return false;

	if (!proven)
		cork->time = min_t(u64, 2 * (now - cork->streak_began) >> cork->misses,
				   SXRC_CORK_MAX_TIME);
	cork->streak = 0;
	cork->on_trial = true;
	cork->batch_start = taken;
	cork->until = now + cork->time;
	return true;
}

#endif /* SXRC_RUNTIME_CORK_H */
