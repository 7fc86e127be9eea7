/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Coalescing doorbells. A QP that runs inside the doorbell is idle again by the
 * next post, so a program that streams small requests would pay a system call
 * for each. Such a program rings again and again with no completion in between.
 * It is then left to post undisturbed, for twice as long as its last few posts
 * took, and the QP takes the whole batch in one turn.
 *
 * A program that posts little in that time was only delayed, so each poor batch
 * doubles the streak that is needed for the next attempt.
 */
#ifndef SXRC_RUNTIME_CORK_H
#define SXRC_RUNTIME_CORK_H

#include "compat/base.h"

#define SXRC_CORK_STREAK	4
#define SXRC_CORK_GOOD_BATCH	16
#define SXRC_CORK_MAX_MISSES	16
#define SXRC_CORK_MAX_TIME	(250 * NSEC_PER_USEC)

struct sxrc_cork {
	u64 streak_began;
	u32 streak;		/* doorbells since the last completion */
	u32 batch_start;
	u8 misses;
	bool on_trial;
};

static inline void sxrc_cork_completed(struct sxrc_cork *cork)
{
	cork->streak = 0;
}

/*
 * Call at each doorbell; @taken counts the requests that the QP has taken.
 * Returns for how many nanoseconds to hold the QP back, or zero.
 */
static inline u64 sxrc_cork_time(struct sxrc_cork *cork, u32 taken, u64 now)
{
	if (cork->on_trial && taken - cork->batch_start >= SXRC_CORK_GOOD_BATCH)
		cork->misses = 0;
	else if (cork->on_trial && cork->misses < SXRC_CORK_MAX_MISSES)
		cork->misses++;

	if (!cork->streak)
		cork->streak_began = now;
	cork->on_trial = ++cork->streak > (u32)SXRC_CORK_STREAK << cork->misses;
	if (!cork->on_trial)
		return 0;

	cork->streak = 0;
	cork->batch_start = taken;
	return min_t(u64, 2 * (now - cork->streak_began) >> cork->misses, SXRC_CORK_MAX_TIME);
}

#endif /* SXRC_RUNTIME_CORK_H */
