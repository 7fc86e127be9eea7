/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The simulator's core: cases, checks, the clock and the one source of chance.
 * A run depends on nothing but its case and its seed.
 */
#ifndef SXRC_SIM_SIM_H
#define SXRC_SIM_SIM_H

#include <stdio.h>
#include <stdlib.h>

#include "transport/env.h"

#define US	((u64)NSEC_PER_USEC)
#define MS	((u64)NSEC_PER_MSEC)
#define SECONDS	((u64)NSEC_PER_SEC)

struct sim_case {
	const char *file;
	const char *name;
	void (*run)(void);
	u32 seeds;
	bool is_model;
	struct sim_case *next;
};

#define SIM_CASE(name, seeds, is_model)						\
	static void name(void);							\
	static void __attribute__((constructor)) add_##name(void)		\
	{									\
		static struct sim_case c = {					\
			__FILE__, #name, name, seeds, is_model, NULL		\
		};								\
		sim_add(&c);							\
	}									\
	static void name(void)

/* A model draws its whole scenario from the seed; a directed case, only details. */
#define MODEL(name, seeds)	SIM_CASE(name, seeds, true)
#define DIRECTED(name)		SIM_CASE(name, 20, false)

#define CHECK(condition) \
	((condition) ? (void)0 : sim_fail("%s:%d: %s", __FILE__, __LINE__, #condition))
#define CHECK_EQ(actual, expected) \
	sim_check_equal(__FILE__, __LINE__, #actual, actual, expected)

extern u64 sim_now;
extern bool sim_verbose;

void sim_add(struct sim_case *c);
void sim_begin(const char *name, u64 seed);
void sim_end(void);
void *sim_alloc(size_t size);
__printf(1, 2) __attribute__((noreturn)) void sim_fail(const char *format, ...);
__printf(1, 2) void sim_trace(const char *format, ...);
void sim_check_equal(const char *file, int line, const char *what, u64 actual, u64 expected);

u64 random_u64(void);
void random_fill(void *to, size_t size);

static inline u32 random_below(u32 limit)
{
	return (random_u64() >> 32) * limit >> 32;
}

static inline u32 random_between(u32 low, u32 high)
{
	return low + random_below(high - low + 1);
}

static inline bool chance(u32 percent)
{
	return random_below(100) < percent;
}

#endif /* SXRC_SIM_SIM_H */
