// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "test.h"

#include <stdarg.h>
#include <time.h>

static __thread char current_step[160];

void step(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(current_step, sizeof(current_step), format, args);
	va_end(args);
}

void fail_at(const char *file, int line, const char *format, ...)
{
	va_list args;

	fprintf(stderr, "%s:%d: ", file, line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, *current_step ? "\n\twhile at: %s\n" : "\n", current_step);
	_exit(EXIT_FAILURE);
}

void skip(const char *why)
{
	fprintf(stderr, "%s\n", why);
	_exit(EXIT_SKIP);
}

void check_eq_at(const char *file, int line, const char *what, int64_t actual, int64_t expected)
{
	if (actual != expected)
		fail_at(file, line, "%s is %jd (%#jx), expected %jd (%#jx)", what,
			actual, actual, expected, expected);
}

uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

unsigned long setting(const char *name, unsigned long otherwise)
{
	const char *text = getenv(name);
	unsigned long value;
	char *end;

	if (!text || !*text)
		return otherwise;
	value = strtoul(text, &end, 0);
	if (*end)
		fail("%s is '%s', which is not a number", name, text);
	return value;
}

uint64_t patience(void)
{
	return 20000 * setting("TEST_TIME_FACTOR", 1);
}

/* Most waits are over at once. The others leave the CPU to the kernel's workers. */
void keep_waiting(struct waiter *waiter, const char *file, int line, const char *what)
{
	if (++waiter->rounds < 20)
		return;
	if (!waiter->deadline)
		waiter->deadline = now_ms() + patience();
	if (now_ms() > waiter->deadline)
		fail_at(file, line, "gave up waiting for %s", what);
	usleep(waiter->rounds < 200 ? 100 : 2000);
}

void settle(void)
{
	usleep(40000);
}

/* A Weyl sequence, scrambled. */
uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15ULL;

	value = (value ^ value >> 32) * 0xd6e8feb86659fd93ULL;
	return value ^ value >> 32;
}

uint32_t random_below(uint64_t *state, uint32_t limit)
{
	return random_next(state) % limit;
}

void fill(void *memory, size_t length, uint64_t seed)
{
	uint64_t word;
	size_t i;

	for (i = 0; i + sizeof(word) <= length; i += sizeof(word)) {
		word = random_next(&seed);
		memcpy(memory + i, &word, sizeof(word));
	}
	word = random_next(&seed);
	memcpy(memory + i, &word, length - i);
}

void verify(const void *memory, size_t length, uint64_t seed)
{
	uint64_t word;
	size_t i;

	for (i = 0; i + sizeof(word) <= length; i += sizeof(word)) {
		word = random_next(&seed);
		if (memcmp(memory + i, &word, sizeof(word)))
			fail("wrong data near byte %zu of %zu", i, length);
	}
	word = random_next(&seed);
	if (memcmp(memory + i, &word, length - i))
		fail("wrong data at the end of %zu bytes", length);
}

void blank(void *memory, size_t length)
{
	memset(memory, BLANK, length);
}

void verify_blank(const void *memory, size_t length)
{
	const uint8_t *bytes = memory;

	if (length && (*bytes != BLANK || memcmp(bytes, bytes + 1, length - 1)))
		fail("%zu bytes that nothing should have touched have changed", length);
}
