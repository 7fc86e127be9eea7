// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <endian.h>
#include <zlib.h>

#include "envelope.h"

#define MAX_PACKET_SIZE	(SXRC_MAX_HEADER_SIZE + SXRC_MAX_MTU + SXRC_ICRC_SIZE)
#define LRH_SIZE	8
#define ALL_HEADERS	(SXRC_PAYLOAD - 1)

/* Which of an opcode's headers do not end within @captured bytes. Sets @size to the others'. */
static u32 missing_headers(const struct sxrc_opcode_info *info, u32 captured, u32 *size)
{
	/* Those that another can follow. */
	static const struct {
		u32 header, size;
	} leading[] = {
		{ SXRC_XRCETH, 4 }, { SXRC_DETH, 8 }, { SXRC_RDMETH, 12 },
		{ SXRC_FETH, 4 }, { SXRC_RETH, 16 }, { SXRC_AETH, 4 },
		{ SXRC_HELD, 4 }, { SXRC_FEATURES, 4 },
	};
	u32 missing = info->layout & ALL_HEADERS;

	*size = max_t(u32, info->header_size, SXRC_BTH_SIZE);
	if (captured >= *size)
		return 0;

	*size = SXRC_BTH_SIZE;
	for (size_t i = 0; i < ARRAY_SIZE(leading); i++) {
		if (!(missing & leading[i].header))
			continue;
		if (*size + leading[i].size > captured)
			break;
		*size += leading[i].size;
		missing &= ~leading[i].header;
	}
	return missing;
}

/* Headers that the capture lacks read as zeros. Returns NULL, or what is wrong. */
static const char *parse(struct sxrc_packet *p, u32 *missing, struct rest packet)
{
	u8 headers[SXRC_MAX_HEADER_SIZE] = {};
	u32 size = 0;
	int err;

	*missing = 0;
	if (packet.captured >= SXRC_BTH_SIZE)
		*missing = missing_headers(&sxrc_opcodes[packet.data[0]], packet.captured, &size);
	else if (packet.captured < packet.length)
		return "the capture's snapshot length cuts its headers short";

	memcpy(headers, packet.data, size);
	if (*missing & SXRC_RDMETH)
		headers[SXRC_BTH_SIZE + 8] = SXRC_RDM_VERSION;
	err = sxrc_packet_parse(p, headers, packet.length);
	if (err == -EPROTONOSUPPORT)
		return "its opcode or version is unknown";
	return err ? "its length does not suit its opcode" : NULL;
}

/* As sxrc_icrc_start(), which knows only RoCEv2. */
static u32 icrc_start_v1(const u8 *grh, const u8 *bth)
{
	u8 masked[LRH_SIZE + SXRC_GRH_SIZE + SXRC_BTH_SIZE];

	memset(masked, 0xff, LRH_SIZE);
	memcpy(masked + LRH_SIZE, grh, SXRC_GRH_SIZE);
	memcpy(masked + LRH_SIZE + SXRC_GRH_SIZE, bth, SXRC_BTH_SIZE);
	put_unaligned_be32(0x6fffffff, masked + LRH_SIZE);	/* class and label */
	masked[LRH_SIZE + 7] = 0xff;				/* hop limit */
	masked[LRH_SIZE + SXRC_GRH_SIZE + 4] = 0xff;		/* congestion bits */
	return ~crc32(0, masked, sizeof(masked));
}

static enum icrc_verdict check_icrc(const struct envelope *e, u16 segment, struct rest packet)
{
	u32 end = packet.length - SXRC_ICRC_SIZE, crc;

	if (packet.captured < packet.length)
		return ICRC_UNCHECKED;

	crc = e->sighting.roce_v1 ? icrc_start_v1(e->ip, packet.data) :
				    sxrc_icrc_start(e->ip, packet.data, segment, packet.length);
	/* zlib takes and returns the complement. */
	crc = crc32(~crc, packet.data + SXRC_BTH_SIZE, end - SXRC_BTH_SIZE);
	return htole32(crc) == get_unaligned((const u32 *)(packet.data + end)) ? ICRC_GOOD : ICRC_BAD;
}

static void read_packet(struct event *event, const struct envelope *e, u16 segment,
			struct rest packet)
{
	const struct sxrc_packet *p = &event->packet;

	event->flaw = parse(&event->packet, &event->missing, packet);
	event->icrc = event->flaw ? ICRC_UNCHECKED : check_icrc(e, segment, packet);
	event->to.qpn = event->flaw ? 0 : p->dest_qpn;
	event->from.qpn = event->flaw ? 0 : p->src_qpn;
	event->cm = (struct cm_message) {};
	if (!event->flaw) {
		rest_skip(&packet, sxrc_packet_info(p)->header_size);
		cm_parse(&event->cm, p, packet.data, packet.captured);
	}
}

/*
 * A GSO batch is packets of one size, but for the last, behind one UDP header.
 * A capture does not record that size, so look for the second packet's BTH: it
 * has the first's P_Key and QP, and the next PSN.
 */
static u32 find_packet_size(struct rest payload)
{
	const u8 *bth = payload.data;

	for (u32 size = SXRC_BTH_SIZE + SXRC_ICRC_SIZE;
	     size <= MAX_PACKET_SIZE && size + SXRC_BTH_SIZE <= payload.captured; size += 4) {
		struct sxrc_packet p;
		u32 missing;

		if (!memcmp(bth + 2, bth + size + 2, 6) &&
		    !parse(&p, &missing, rest_first(payload, size)) &&
		    sxrc_psn_distance(get_unaligned_be24(bth + size + 9), p.psn) == 1)
			return size;
	}
	return payload.length;
}

static void decode_payload(struct event *event, const struct envelope *e, event_fn fn,
			   void *context)
{
	struct rest payload = e->rest;
	u16 segment = 0;
	u32 size;

	read_packet(event, e, 0, payload);
	size = event->icrc == ICRC_GOOD || e->sighting.roce_v1 ? payload.length :
								 find_packet_size(payload);
	if (size == payload.length) {
		if (event->flaw && payload.length > MAX_PACKET_SIZE && payload.captured < size)
			event->flaw = "the capture's snapshot length cuts a GSO batch short";
		fn(event, context);
		return;
	}

	do {
		struct rest packet = rest_first(payload, size);

		read_packet(event, e, segment++, packet);
		fn(event, context);
		rest_skip(&payload, packet.length);
	} while (payload.length);
}

struct omission frame_decode(const struct frame *frame, event_fn fn, void *context)
{
	struct event event = { .kind = SXRC_EVENT_SEND, .time = frame->time, .frame = frame->number };
	struct sxrc_path path;
	struct envelope e;

	envelope_open(&e, frame);
	if (e.omission.reason)
		return e.omission;

	sxrc_ip_parse(&path, e.ip);
	memcpy(event.from.gid, path.remote, SXRC_GID_SIZE);
	memcpy(event.to.gid, path.local, SXRC_GID_SIZE);
	event.sighting = e.sighting;
	event.sighting.ecn_marked = (path.traffic_class & SXRC_ECN_BITS) == SXRC_ECN_BITS;
	event.flaw = e.flaw;
	if (event.flaw)
		fn(&event, context);
	else
		decode_payload(&event, &e, fn, context);
	return e.omission;
}
