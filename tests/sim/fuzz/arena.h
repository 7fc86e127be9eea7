/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the fuzz targets share: a connected pair with memory that may be reached
 * and memory that may not, and what must hold whatever the input.
 */
#ifndef SXRC_SIM_FUZZ_ARENA_H
#define SXRC_SIM_FUZZ_ARENA_H

#include "script.h"

#define ARENA_SIZE 2048

struct input {
	const u8 *data;
	size_t size;
};

struct arena {
	struct pair pair;
	struct region *local, *remote;	/* open to @pair.a and to @pair.b */
	struct region *forbidden[4];
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Past its end, the input reads as zeros. */
void input_read(struct input *in, void *to, size_t size);
u8 input_byte(struct input *in);

void arena_open(struct arena *arena, struct input *in);
void arena_close(struct arena *arena);

/* Turn a small number into a key, and an offset into an address, of some region. */
void arena_aim(const struct arena *arena, const struct region *usual, u32 *key, u64 *addr);

#endif /* SXRC_SIM_FUZZ_ARENA_H */
