// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Where the program is. Every post asks, so this only collects addresses. */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <search.h>

#include "check.h"

static void *stacks;	/* for tsearch() */

static int compare_stacks(const void *a, const void *b)
{
	const struct stack *x = a, *y = b;

	return memcmp(x->frames, y->frames, sizeof(x->frames));
}

/* libunwind remembers each frame's layout, which makes it many times faster than backtrace(). */
struct stack *stack_here(void)
{
	struct stack here = {}, *copy, **known;

	sanitizer_look_away();
	here.depth = unw_backtrace(here.frames, MAX_FRAMES);
	sanitizer_look_back(&here, sizeof(here));

	known = tfind(&here, &stacks, compare_stacks);
	if (known)
		return *known;

	copy = check_need(malloc(sizeof(*copy)));
	*copy = here;
	check_need(tsearch(copy, &stacks, compare_stacks));
	return copy;
}
