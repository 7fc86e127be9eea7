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

/*
 * Step over the next contiguous bytes and return their address. @length is how
 * many are wanted, at least one, and becomes how many there were.
 */
static inline void *sxrc_cursor_next(struct sxrc_cursor *cursor, u32 *length)
{
	const struct sxrc_span *span = cursor->span;
	u64 position, page_size, in_page;
	void *data;

	while (cursor->offset >= span->length)
		cursor->offset -= span++->length;
	cursor->span = span;

	position = span->start + cursor->offset;
	*length = min(*length, span->length - cursor->offset);
	if (span->pages) {
		page_size = 1ULL << span->page_shift;
		in_page = position & (page_size - 1);
		data = span->pages[position >> span->page_shift] + in_page;
		*length = min_t(u64, *length, page_size - in_page);
	} else {
		data = (void *)(unsigned long)position;
	}
	cursor->offset += *length;
	return data;
}

static inline void sxrc_cursor_read(struct sxrc_cursor *from, void *to, u32 length)
{
	while (length) {
		u32 part = length;
		const void *data = sxrc_cursor_next(from, &part);

		memcpy(to, data, part);
		to += part;
		length -= part;
	}
}

static inline void sxrc_cursor_write(struct sxrc_cursor *to, const void *from, u32 length)
{
	while (length) {
		u32 part = length;
		void *data = sxrc_cursor_next(to, &part);

		memcpy(data, from, part);
		from += part;
		length -= part;
	}
}

void sxrc_cursor_copy(struct sxrc_cursor *to, struct sxrc_cursor *from, u32 length);

/* A WRITE or READ of up to this many bytes tears no aligned word. */
#define SXRC_WHOLE_WORDS 64

void sxrc_cursor_read_words(struct sxrc_cursor *from, void *to, u32 length);
void sxrc_cursor_write_words(struct sxrc_cursor *to, const void *from, u32 length);

u32 sxrc_cursor_crc32(struct sxrc_cursor *cursor, u32 crc, u32 length);

#endif /* SXRC_MEM_CURSOR_H */
