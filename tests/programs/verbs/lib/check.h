/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Assertions, waiting and test data. A failed assertion ends the process. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define KIB 1024U
#define MIB (1024U * KIB)

#define EXIT_SKIP 77

/* What memory holds until something is written to it. */
#define BLANK 0xee

#define fail(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define check(condition) \
	((condition) ? (void)0 : fail("%s is false (errno: %s)", #condition, strerror(errno)))
#define check_eq(actual, expected) check_eq_at(__FILE__, __LINE__, #actual, actual, expected)

/* For calls that return a status, and for those that return an object. */
#define ok(call) check_eq(call, 0)
#define must(call) ({ __auto_type object_ = (call); \
		      object_ ? object_ : (fail("%s: %s", #call, strerror(errno)), object_); })
#define refused(call, error) \
	check_eq_at(__FILE__, __LINE__, "errno of " #call, (call) ? 0 : errno, error)

/* Evaluates @condition until it holds, and fails after patience() milliseconds. */
#define wait_for(condition)							\
	do {									\
		struct waiter waiter_ = {};					\
		while (!(condition))						\
			keep_waiting(&waiter_, __FILE__, __LINE__, #condition);	\
	} while (0)

struct waiter {
	unsigned int rounds;
	uint64_t deadline;
};

_Noreturn void fail_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
_Noreturn void skip(const char *why);
void check_eq_at(const char *file, int line, const char *what, int64_t actual, int64_t expected);

/* Says what the test is doing. A failure prints the latest. */
void step(const char *format, ...) __attribute__((format(printf, 1, 2)));

uint64_t now_ms(void);
uint64_t patience(void);
void keep_waiting(struct waiter *waiter, const char *file, int line, const char *what);

/* Sleeps long enough for something that must not happen to have happened. */
void settle(void);

/* A number from the environment. */
unsigned long setting(const char *name, unsigned long otherwise);

/* Any @state is a valid seed. */
uint64_t random_next(uint64_t *state);
uint32_t random_below(uint64_t *state, uint32_t limit);

/* The bytes depend on @seed and on their position. */
void fill(void *memory, size_t length, uint64_t seed);
void verify(const void *memory, size_t length, uint64_t seed);
void blank(void *memory, size_t length);
void verify_blank(const void *memory, size_t length);

#endif /* TEST_CHECK_H */
