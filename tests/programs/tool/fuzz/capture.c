// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fuzzes the capture decoder, with every kind of output behind it. An input that
 * begins as a capture file does is one. Any other is a series of frames: control
 * bits, a size, and that many bytes.
 */
#include <stdlib.h>

#include "diagram.h"
#include "gzip.h"
#include "json.h"
#include "page.h"
#include "pcapng.h"
#include "sources.h"
#include "summary.h"

#define MAX_EVENTS	64
#define PCAP_FIRST_BYTE	0xd4

enum control {
	LINK_BITS	= 3,
	AS_IT_IS	= BIT(2),	/* otherwise it gets valid IP and UDP headers */
	OVER_IPV6	= BIT(3),
	CUT_SHORT	= BIT(4),
	BACKWARDS	= BIT(5),
};

static struct event events[MAX_EVENTS];
static u32 event_count;
static struct pairing *pairing;
static struct summary *summary;
static struct page *page;

static void on_event(const struct event *seen, void *unused __always_unused)
{
	struct event event = *seen;

	if (!event.flaw && (event.packet.length > SXRC_MAX_MTU ||
			    (event.missing && event.icrc != ICRC_UNCHECKED)))
		abort();
	pairing_add(pairing, &event);
	summary_add(summary, &event);
	if (event_count == MAX_EVENTS)
		return;
	event_print(&event, 0);
	if (page)
		page_add(page, &event);
	events[event_count++] = event;
}

/* A packet is no longer than its frame, unless it counts as cut and its ICRC as unchecked. */
static void on_framed_event(const struct event *event, void *frame)
{
	if (event->icrc != ICRC_UNCHECKED &&
	    sxrc_packet_size(&event->packet) > ((struct frame *)frame)->captured + 3)
		abort();
	on_event(event, NULL);
}

/* The decoder gets exactly the frame's bytes, so ASan sees any overrun. */
static void decode(u8 control, const u8 *data, u32 size, u64 number)
{
	static const u32 links[] = { LINK_ETHERNET, LINK_COOKED, LINK_COOKED2, LINK_RAW_IP };
	struct sxrc_path path = { .local[15] = 1, .remote[15] = 2 };
	u32 missing = control & CUT_SHORT ? 1024 : 0, headers = 0;
	struct frame frame = { .link = links[control & LINK_BITS], .number = number, .time = number };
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
	frame_decode(&frame, on_framed_event, &frame);
	free(bytes);
}

static void decode_frames(const u8 *data, size_t size)
{
	for (u64 number = 1; size >= 2; number++) {
		u32 length = min_t(size_t, data[1], size - 2);

		decode(data[0], data + 2, length, number);
		data += 2 + length;
		size -= 2 + length;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct diagram *diagram;

	event_count = 0;
	use_json = size % 2;
	pairing = pairing_new();
	summary = summary_new();
	/* A page costs a temporary file, so only some inputs get one. */
	page = size % 16 < 2 ? page_new() : NULL;
	if (size && (*data == PCAP_FIRST_BYTE || *data == PCAPNG_FIRST_BYTE || *data == GZIP_FIRST_BYTE))
		capture_read(fmemopen((void *)data, size, "r"), "input", on_event, NULL);
	else
		decode_frames(data, size);

	pairing_finish(pairing);
	summary_print(summary, pairing, 0);
	if (page) {
		page_print(page, pairing, "input", stdout);
		page_free(page);
	}
	diagram = diagram_new(events, event_count);
	svg_print(diagram, stdout);
	free(diagram);
	summary_free(summary);
	pairing_free(pairing);
	return 0;
}
