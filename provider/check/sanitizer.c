// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Telling AddressSanitizer and Valgrind, if the program has one, what it may touch. No lock. */
#include <dlfcn.h>
#include <valgrind/memcheck.h>

#include "check.h"

static void (*asan_poison)(const void *data, size_t length);
static void (*asan_unpoison)(const void *data, size_t length);

void sanitizer_init(void)
{
	asan_poison = dlsym(RTLD_DEFAULT, "__asan_poison_memory_region");
	asan_unpoison = dlsym(RTLD_DEFAULT, "__asan_unpoison_memory_region");
}

void sanitizer_forbid(const struct piece *piece)
{
	if (asan_poison)
		asan_poison(piece->data, piece->length);
	(void)VALGRIND_MAKE_MEM_NOACCESS(piece->data, piece->length);
}

/* Valgrind cannot see the device write, so this also makes the data count as set. */
void sanitizer_allow(const struct piece *piece)
{
	if (asan_unpoison)
		asan_unpoison(piece->data, piece->length);
	(void)VALGRIND_MAKE_MEM_DEFINED(piece->data, piece->length);
}

/* Between these two, what the checker reads is not held against the program. */
void sanitizer_look_away(void)
{
	VALGRIND_DISABLE_ERROR_REPORTING;
}

void sanitizer_look_back(void *result, size_t size)
{
	(void)VALGRIND_MAKE_MEM_DEFINED(result, size);
	VALGRIND_ENABLE_ERROR_REPORTING;
}
