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

/* Whether a word of @size is aligned at @address, and lies within @left bytes. */
static bool fits(const void *address, u32 left, u32 size)
{
	return left >= size && !((unsigned long)address & (size - 1));
}

/* These two move the largest aligned word that fits, and return its size. */
static u32 load_word(void *to, const void *word, u32 left)
{
	if (fits(word, left, sizeof(u64))) {
		put_unaligned(READ_ONCE(*(const u64 *)word), (u64 *)to);
		return sizeof(u64);
	}
	if (fits(word, left, sizeof(u32))) {
		put_unaligned(READ_ONCE(*(const u32 *)word), (u32 *)to);
		return sizeof(u32);
	}
	if (fits(word, left, sizeof(u16))) {
		put_unaligned(READ_ONCE(*(const u16 *)word), (u16 *)to);
		return sizeof(u16);
	}
	*(u8 *)to = READ_ONCE(*(const u8 *)word);
	return sizeof(u8);
}

static u32 store_word(void *word, const void *from, u32 left)
{
	/* Pairs with the read barrier of a program that polls the word. */
	smp_wmb();
	if (fits(word, left, sizeof(u64))) {
		WRITE_ONCE(*(u64 *)word, get_unaligned((const u64 *)from));
		return sizeof(u64);
	}
	if (fits(word, left, sizeof(u32))) {
		WRITE_ONCE(*(u32 *)word, get_unaligned((const u32 *)from));
		return sizeof(u32);
	}
	if (fits(word, left, sizeof(u16))) {
		WRITE_ONCE(*(u16 *)word, get_unaligned((const u16 *)from));
		return sizeof(u16);
	}
	WRITE_ONCE(*(u8 *)word, *(const u8 *)from);
	return sizeof(u8);
}

/*
 * As sxrc_cursor_read() within one span, but each aligned word takes one load. No
 * such word crosses a page.
 */
void sxrc_cursor_read_words(struct sxrc_cursor *from, void *to, u32 length)
{
	while (length) {
		u32 part = length;
		const void *data = sxrc_cursor_next(from, &part);

		for (u32 at = 0; at < part;)
			at += load_word(to + at, data + at, part - at);
		to += part;
		length -= part;
	}
}

/* Likewise each takes one store, which follows all earlier ones. */
void sxrc_cursor_write_words(struct sxrc_cursor *to, const void *from, u32 length)
{
	while (length) {
		u32 part = length;
		void *data = sxrc_cursor_next(to, &part);

		for (u32 at = 0; at < part;)
			at += store_word(data + at, from + at, part - at);
		from += part;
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
