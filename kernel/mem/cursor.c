// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mem/cursor.h"

/*
 * Step over the next contiguous bytes and return their address. @length is how
 * many are wanted, at least one, and becomes how many there were.
 */
void *sxrc_cursor_next(struct sxrc_cursor *cursor, u32 *length)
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

void sxrc_cursor_read(struct sxrc_cursor *from, void *to, u32 length)
{
	while (length) {
		u32 part = length;
		const void *data = sxrc_cursor_next(from, &part);

		memcpy(to, data, part);
		to += part;
		length -= part;
	}
}

void sxrc_cursor_copy(struct sxrc_cursor *to, struct sxrc_cursor *from, u32 length)
{
	while (length) {
		u32 part = length;
		void *data = sxrc_cursor_next(to, &part);

		sxrc_cursor_read(from, data, part);
		length -= part;
	}
}

u32 sxrc_cursor_crc32(struct sxrc_cursor *cursor, u32 crc, u32 length)
{
	while (length) {
		u32 part = length;
		const void *data = sxrc_cursor_next(cursor, &part);

		crc = sxrc_crc32(crc, data, part);
		length -= part;
	}
	return crc;
}
