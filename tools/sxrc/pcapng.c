// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <byteswap.h>
#include <err.h>
#include <stdlib.h>

#include "pcapng.h"

#define MAX_BLOCK_SIZE		(16 << 20)
#define MAX_INTERFACES		1024
#define BYTE_ORDER_MAGIC	0x1a2b3c4d
#define RESOLUTION_IS_BINARY	0x80

enum block_type {
	BLOCK_INTERFACE		= 1,
	BLOCK_OLD_PACKET	= 2,
	BLOCK_SIMPLE_PACKET	= 3,
	BLOCK_PACKET		= 6,
	BLOCK_SECTION		= 0x0a0d0d0a,
};

enum interface_option {
	OPTION_END		= 0,
	OPTION_NAME		= 2,
	OPTION_RESOLUTION	= 9,
	OPTION_OFFSET		= 14,
};

struct interface {
	u32 link;
	u32 snapshot;		/* zero for no limit */
	u64 ticks;		/* in a second */
	u64 offset;		/* seconds to add */
	char name[64];
};

struct reader {
	FILE *file;
	void (*fn)(struct frame *frame, void *context);
	void *context;
	u64 time;		/* of the last frame that had one */

	/* The present section. */
	bool in_section, swapped;
	u32 interface_count;
	struct interface interfaces[MAX_INTERFACES];

	/* The present block. Its body is followed by a second copy of its length. */
	u32 type, size;
	u8 *body;
};

static u16 get16(const struct reader *r, const u8 *at)
{
	u16 value = get_unaligned((const u16 *)at);

	return r->swapped ? bswap_16(value) : value;
}

static u32 get32(const struct reader *r, const u8 *at)
{
	u32 value = get_unaligned((const u32 *)at);

	return r->swapped ? bswap_32(value) : value;
}

static u64 get64(const struct reader *r, const u8 *at)
{
	u64 value = get_unaligned((const u64 *)at);

	return r->swapped ? bswap_64(value) : value;
}

static const char *read_bytes(struct reader *r, void *to, size_t size)
{
	if (fread(to, 1, size, r->file) == size)
		return NULL;
	return ferror(r->file) ? strerror(errno) : "truncated within a block";
}

/* A section gives its byte order only after its length, so read that far. No block is shorter. */
static const char *read_block(struct reader *r)
{
	u8 head[12];
	const char *error = read_bytes(r, head, sizeof(head));
	u32 length;

	if (error)
		return error;
	r->type = get32(r, head);
	if (r->type == BLOCK_SECTION) {
		r->swapped = get_unaligned((u32 *)(head + 8)) != BYTE_ORDER_MAGIC;
		r->in_section = get32(r, head + 8) == BYTE_ORDER_MAGIC;
	}
	if (!r->in_section)
		return "unknown file format";

	length = get32(r, head + 4);
	if (length < sizeof(head) || length % 4)
		return "a block's length is impossible";
	if (length > MAX_BLOCK_SIZE)
		return "a block is larger than 16 MiB";
	r->size = length - sizeof(head);
	r->body = realloc(r->body, r->size + 4);
	if (!r->body)
		err(EXIT_FAILURE, "cannot read a block");
	memcpy(r->body, head + 8, 4);
	error = read_bytes(r, r->body + 4, r->size);
	if (!error && get32(r, r->body + r->size) != length)
		return "a block's two lengths differ";
	return error;
}

static const char *begin_section(struct reader *r)
{
	r->interface_count = 0;
	if (r->size < 16)
		return "a section's header is too short";
	return get16(r, r->body + 4) == 1 ? NULL : "its version of pcapng is not 1";
}

/* Zero if that many do not fit in 64 bits. */
static u64 ticks_per_second(u8 resolution)
{
	u64 ticks = 1;

	for (int i = 0; i < (resolution & ~RESOLUTION_IS_BINARY); i++)
		if (__builtin_mul_overflow(ticks, resolution & RESOLUTION_IS_BINARY ? 2 : 10, &ticks))
			return 0;
	return ticks;
}

/* The name ends up on terminals and in JSON, so it keeps only printable ASCII. */
static void set_name(struct interface *interface, const u8 *name, u32 length)
{
	for (u32 i = 0; i < length && i < sizeof(interface->name) - 1 && name[i]; i++)
		interface->name[i] = name[i] >= ' ' && name[i] <= '~' ? name[i] : '?';
}

static const char *add_interface(struct reader *r)
{
	struct interface interface = { .ticks = 1000000 };

	if (r->size < 8)
		return "an interface's description is too short";
	if (r->interface_count == MAX_INTERFACES)
		return "a section has more than 1024 interfaces";
	interface.link = get16(r, r->body);
	interface.snapshot = get32(r, r->body + 4);

	for (u32 at = 8; at < r->size && get16(r, r->body + at) != OPTION_END;) {
		u32 option = get16(r, r->body + at), length = get16(r, r->body + at + 2);
		const u8 *value = r->body + at + 4;

		at += 4 + ALIGN(length, 4);
		if (at > r->size)
			return "an option is longer than its block";
		if (option == OPTION_NAME)
			set_name(&interface, value, length);
		else if (option == OPTION_RESOLUTION && length == 1)
			interface.ticks = ticks_per_second(*value);
		else if (option == OPTION_OFFSET && length == 8)
			interface.offset = get64(r, value);
	}
	r->interfaces[r->interface_count++] = interface;
	return interface.ticks ? NULL : "an interface's clock is impossibly fine";
}

static u64 nanoseconds(const struct interface *interface, u64 stamp)
{
	double fraction = stamp % interface->ticks * ((double)NSEC_PER_SEC / interface->ticks);

	return (stamp / interface->ticks + interface->offset) * NSEC_PER_SEC + (u64)fraction;
}

static const char *deliver_packet(struct reader *r)
{
	bool simple = r->type == BLOCK_SIMPLE_PACKET;
	u32 header_size = simple ? 4 : 20;
	const struct interface *interface;
	struct frame frame = {};
	const u8 *body = r->body;

	if (r->size < header_size)
		return "a frame's block is too short";
	if (!simple)
		frame.interface = r->type == BLOCK_OLD_PACKET ? get16(r, body) : get32(r, body);
	if (frame.interface >= r->interface_count)
		return "a frame is from an interface that the file does not describe";
	interface = &r->interfaces[frame.interface];

	if (simple) {
		frame.length = get32(r, body);
		frame.captured = min(frame.length, interface->snapshot ?: frame.length);
	} else {
		r->time = nanoseconds(interface, (u64)get32(r, body + 4) << 32 | get32(r, body + 8));
		frame.captured = get32(r, body + 12);
		frame.length = get32(r, body + 16);
	}
	if (frame.captured > r->size - header_size)
		return "a frame is longer than its block";

	frame.data = body + header_size;
	frame.time = r->time;
	frame.link = interface->link;
	frame.interface_name = *interface->name ? interface->name : NULL;
	r->fn(&frame, r->context);
	return NULL;
}

static const char *use_block(struct reader *r)
{
	switch (r->type) {
	case BLOCK_SECTION:
		return begin_section(r);
	case BLOCK_INTERFACE:
		return add_interface(r);
	case BLOCK_PACKET:
	case BLOCK_OLD_PACKET:
	case BLOCK_SIMPLE_PACKET:
		return deliver_packet(r);
	default:
		return NULL;
	}
}

const char *pcapng_read(FILE *file, void (*fn)(struct frame *frame, void *context), void *context)
{
	struct reader r = { .file = file, .fn = fn, .context = context };
	const char *error = NULL;

	while (!error && ungetc(getc(file), file) != EOF)
		error = read_block(&r) ?: use_block(&r);
	if (!error && ferror(file))
		error = strerror(errno);
	free(r.body);
	return error;
}
