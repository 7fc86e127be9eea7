// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mem/cursor.h"

void sxrc_cursor_copy(struct sxrc_cursor *to, struct sxrc_cursor *from, u32 length)
{
	while (length) {
		u32 part = length;
		void *data = sxrc_cursor_next(to, &part);

		sxrc_cursor_read(from, data, part);
		length -= part;
	}
}

/*
 * Step over the largest aligned word within the next @left bytes of a single span.
 * Returns its address, and its @size. No such word crosses a page.
 */
static void *next_word(struct sxrc_cursor *cursor, u32 left, u32 *size)
{
	u64 position = cursor->span->start + cursor->offset;

	for (*size = sizeof(u64); *size > left || position & (*size - 1);)
		*size /= 2;
	return sxrc_cursor_next(cursor, size);
}

/* As sxrc_cursor_read() within one span, but each aligned word takes one load. */
void sxrc_cursor_read_words(struct sxrc_cursor *from, void *to, u32 length)
{
	for (u32 size; length; to += size, length -= size) {
		const void *word = next_word(from, length, &size);

		if (size == sizeof(u64))
			put_unaligned(READ_ONCE(*(const u64 *)word), (u64 *)to);
		else if (size == sizeof(u32))
			put_unaligned(READ_ONCE(*(const u32 *)word), (u32 *)to);
		else if (size == sizeof(u16))
			put_unaligned(READ_ONCE(*(const u16 *)word), (u16 *)to);
		else
			*(u8 *)to = READ_ONCE(*(const u8 *)word);
	}
}

/* Likewise each takes one store, which follows all earlier ones. */
void sxrc_cursor_write_words(struct sxrc_cursor *to, const void *from, u32 length)
{
	for (u32 size; length; from += size, length -= size) {
		void *word = next_word(to, length, &size);

		/* Pairs with the read barrier of a program that polls the word. */
		smp_wmb();
		if (size == sizeof(u64))
			WRITE_ONCE(*(u64 *)word, get_unaligned((const u64 *)from));
		else if (size == sizeof(u32))
			WRITE_ONCE(*(u32 *)word, get_unaligned((const u32 *)from));
		else if (size == sizeof(u16))
			WRITE_ONCE(*(u16 *)word, get_unaligned((const u16 *)from));
		else
			WRITE_ONCE(*(u8 *)word, *(const u8 *)from);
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
