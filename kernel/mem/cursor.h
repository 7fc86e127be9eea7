/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Walking through memory that has already been checked. Registered pages, inline
 * data and the parts of an skb all look alike here, so one copy loop serves
 * every pair of them.
 */
#ifndef SXRC_MEM_CURSOR_H
#define SXRC_MEM_CURSOR_H

#include "compat/base.h"

/* Bytes at @start within a list of pages, or at address @start without one. */
struct sxrc_span {
	void * const *pages;
	u64 start;
	u32 length;
	u8 page_shift;
};

/* A position in an array of spans. Its user knows how many bytes remain. */
struct sxrc_cursor {
	const struct sxrc_span *span;
	u32 offset;
};

static inline struct sxrc_span sxrc_span_of(const void *data, u32 length)
{
	return (struct sxrc_span) { .start = (unsigned long)data, .length = length };
}

static inline struct sxrc_cursor sxrc_cursor_at(const struct sxrc_span *span)
{
	return (struct sxrc_cursor) { .span = span };
}

static inline void sxrc_cursor_skip(struct sxrc_cursor *cursor, u32 length)
{
	cursor->offset += length;
}

void *sxrc_cursor_next(struct sxrc_cursor *cursor, u32 *length);
void sxrc_cursor_read(struct sxrc_cursor *from, void *to, u32 length);
void sxrc_cursor_copy(struct sxrc_cursor *to, struct sxrc_cursor *from, u32 length);
u32 sxrc_cursor_crc32(struct sxrc_cursor *cursor, u32 crc, u32 length);

#endif /* SXRC_MEM_CURSOR_H */
