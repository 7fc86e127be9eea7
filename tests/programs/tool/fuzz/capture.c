// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fuzzes the capture decoder, with the text, JSON and SVG output behind it. The
 * input is a series of frames: control bits, a size, and that many bytes.
 */
#include <stdlib.h>

#include "diagram.h"
#include "frame.h"
#include "json.h"

#define MAX_EVENTS 64

enum control {
	LINK_BITS	= 3,
	AS_IT_IS	= BIT(2),	/* otherwise it gets valid IP and UDP headers */
	OVER_IPV6	= BIT(3),
	CUT_SHORT	= BIT(4),
	AS_JSON		= BIT(5),
	BACKWARDS	= BIT(6),
};

static struct event events[MAX_EVENTS];
static u32 event_count;

static void on_event(const struct event *event, void *frame)
{
	if (!event->flaw && sxrc_packet_size(&event->packet) > ((struct frame *)frame)->length + 3)
		abort();
	event_print(event, 0);
	if (event_count < MAX_EVENTS)
		events[event_count++] = *event;
}

/* The decoder gets exactly the frame's bytes, so ASan sees any overrun. */
static void decode(u8 control, const u8 *data, u32 size, u64 number)
{
	struct sxrc_path path = { .local[15] = 1, .remote[15] = 2 };
	u32 missing = control & CUT_SHORT ? 1024 : 0, headers = 0;
	struct frame frame = { .link = control & LINK_BITS, .number = number, .time = number };
	u8 *bytes;

	if (!(control & OVER_IPV6)) {
		put_unaligned_be16(0xffff, path.local + 10);
		put_unaligned_be16(0xffff, path.remote + 10);
	}
	if (control & BACKWARDS)
		sxrc_path_reverse(&path);
	if (!(control & AS_IT_IS)) {
		frame.link = LINK_RAW_IP;
		headers = sxrc_path_ip_size(&path) + SXRC_UDP_SIZE;
	}

	bytes = malloc(headers + size);
	if (headers)
		sxrc_ip_build(bytes, &path, control & LINK_BITS, 0, size + missing);
	memcpy(bytes + headers, data, size);
	frame.data = bytes;
	frame.captured = headers + size;
	frame.length = frame.captured + missing;
	use_json = control & AS_JSON;
	frame_decode(&frame, on_event, &frame);
	free(bytes);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct diagram *diagram;

	event_count = 0;
	for (u64 number = 1; size >= 2; number++) {
		u32 length = min_t(size_t, data[1], size - 2);

		decode(data[0], data + 2, length, number);
		data += 2 + length;
		size -= 2 + length;
	}
	diagram = diagram_new(events, event_count);
	svg_print(diagram, stdout);
	free(diagram);
	return 0;
}
