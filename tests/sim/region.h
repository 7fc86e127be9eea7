/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Registered memory. The engine sees a region as small pages out of order. Beside
 * them lies a flat shadow, which only tests change: what the region should hold.
 */
#ifndef SXRC_SIM_REGION_H
#define SXRC_SIM_REGION_H

#include "sim.h"

#define ALL_RIGHTS	(SXRC_ACCESS_LOCAL_WRITE | SXRC_ACCESS_REMOTE_WRITE |	\
			 SXRC_ACCESS_REMOTE_READ | SXRC_ACCESS_REMOTE_ATOMIC |	\
			 SXRC_ACCESS_FLUSH_GLOBAL)
#define BAD_KEY		0xbad
#define BUFFER_SGES	4

enum page_state { PAGE_ABSENT, PAGE_UNMAPPED, PAGE_READABLE, PAGE_WRITABLE };

struct region {
	struct sxrc_mapping map;
	u32 key;
	bool valid;
	u8 *shadow;
	/* For paging.c. */
	u8 *page_states;
	bool unmapped;		/* its faults fail */
};

/* A scatter list over a region of its own, with gaps between the entries. */
struct buffer {
	struct region *region;
	u32 length;
	u32 count;
	struct sxrc_sge sges[BUFFER_SGES];
};

void regions_reset(void);
void regions_check(void);
struct region *region_new(const void *pd, u32 length, u32 rights);
struct region *region_find(u32 key);
void region_read(const struct region *r, u8 *to);
void region_check(const struct region *r);
void region_accept(struct region *r);
void region_scramble(struct region *r);

struct buffer buffer_new(const void *pd, u32 length);
u8 *buffer_contents(const struct buffer *b);
void buffer_expect(const struct buffer *b, const u8 *data, u32 length);
void buffer_store(const struct buffer *b, const void *data, u32 length);

#endif /* SXRC_SIM_REGION_H */
