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
