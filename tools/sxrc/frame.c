// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <endian.h>
#include <linux/if_ether.h>

#include "frame.h"

#define VLAN_TAG_SIZE		4
#define IPV4_FRAGMENT_OFFSET	0x1fff
#define IPV4_MORE_FRAGMENTS	0x2000
#define MAX_PACKET_SIZE		(SXRC_MAX_HEADER_SIZE + SXRC_MAX_MTU + SXRC_ICRC_SIZE)

/* The part of a frame that is yet to be read. The capture may end before it does. */
struct rest {
	const u8 *data;
	u32 captured;
	u32 length;
};

static void skip(struct rest *rest, u32 size)
{
	u32 present = min(size, rest->captured);

	rest->data += present;
	rest->captured -= present;
	rest->length -= size;
}

static struct rest first(struct rest rest, u32 size)
{
	size = min(size, rest.length);
	return (struct rest) { rest.data, min(size, rest.captured), size };
}

static bool skip_link_header(struct rest *rest, enum link_type link)
{
	static const struct {
		u8 size, type_offset;
	} headers[] = {
		[LINK_ETHERNET] = { ETH_HLEN, 12 },
		[LINK_COOKED]	= { 16, 14 },
		[LINK_COOKED2]	= { 20, 0 },
	};
	u16 type;

	if (link == LINK_RAW_IP)
		return true;
	if (rest->captured < headers[link].size)
		return false;

	type = get_unaligned_be16(rest->data + headers[link].type_offset);
	skip(rest, headers[link].size);
	while ((type == ETH_P_8021Q || type == ETH_P_8021AD) && rest->captured >= VLAN_TAG_SIZE) {
		type = get_unaligned_be16(rest->data + 2);
		skip(rest, VLAN_TAG_SIZE);
	}
	return type == ETH_P_IP || type == ETH_P_IPV6;
}

/* The size of an IP header that a UDP header follows, or zero. */
static u32 ip_header_size(const struct rest *rest, const char **flaw)
{
	const u8 *ip = rest->data;
	u32 size;

	if (rest->captured < SXRC_IPV4_SIZE)
		return 0;
	if (ip[0] >> 4 == 6)
		return ip[6] == IPPROTO_UDP ? SXRC_IPV6_SIZE : 0;

	size = (ip[0] & 0xf) * 4;
	if (ip[0] >> 4 != 4 || size < SXRC_IPV4_SIZE || ip[9] != IPPROTO_UDP ||
	    get_unaligned_be16(ip + 6) & IPV4_FRAGMENT_OFFSET)
		return 0;
	if (size > SXRC_IPV4_SIZE)
		*flaw = "RoCEv2 allows no IPv4 options";
	if (get_unaligned_be16(ip + 6) & IPV4_MORE_FRAGMENTS)
		*flaw = "RoCEv2 allows no IP fragments";
	return size;
}

/* Returns NULL, or what is wrong. */
static const char *parse(struct sxrc_packet *p, struct rest packet)
{
	u8 headers[SXRC_MAX_HEADER_SIZE] = {};
	int err;

	memcpy(headers, packet.data, min_t(u32, packet.captured, sizeof(headers)));
	if (packet.captured < packet.length &&
	    packet.captured < max_t(u32, sxrc_opcodes[headers[0]].header_size, SXRC_BTH_SIZE))
		return "the capture's snapshot length cuts its headers short";

	err = sxrc_packet_parse(p, headers, packet.length);
	if (err == -EPROTONOSUPPORT)
		return "its opcode or version is unknown";
	return err ? "its length does not suit its opcode" : NULL;
}

static enum icrc_verdict check_icrc(const u8 *ip, u16 segment, struct rest packet)
{
	u32 end = packet.length - SXRC_ICRC_SIZE, crc, icrc;

	if (packet.captured < packet.length)
		return ICRC_UNCHECKED;

	crc = sxrc_icrc_start(ip, packet.data, segment, packet.length);
	crc = sxrc_crc32(crc, packet.data + SXRC_BTH_SIZE, end - SXRC_BTH_SIZE);
	memcpy(&icrc, packet.data + end, sizeof(icrc));
	return htole32(~crc) == icrc ? ICRC_GOOD : ICRC_BAD;
}

static void read_packet(struct event *event, const u8 *ip, u16 segment, struct rest packet)
{
	event->flaw = parse(&event->packet, packet);
	event->icrc = event->flaw ? ICRC_UNCHECKED : check_icrc(ip, segment, packet);
	event->to.qpn = event->flaw ? 0 : event->packet.dest_qpn;
	event->from.qpn = event->flaw ? 0 : event->packet.src_qpn;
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

		if (!memcmp(bth + 2, bth + size + 2, 6) && !parse(&p, first(payload, size)) &&
		    sxrc_psn_distance(get_unaligned_be24(bth + size + 9), p.psn) == 1)
			return size;
	}
	return payload.length;
}

static void decode_payload(struct event *event, const u8 *ip, struct rest payload, event_fn fn,
			   void *context)
{
	u16 segment = 0;
	u32 size;

	read_packet(event, ip, 0, payload);
	size = event->icrc == ICRC_GOOD ? payload.length : find_packet_size(payload);
	if (size == payload.length) {
		if (event->flaw && payload.length > MAX_PACKET_SIZE && payload.captured < size)
			event->flaw = "the capture's snapshot length cuts a GSO batch short";
		fn(event, context);
		return;
	}

	do {
		struct rest packet = first(payload, size);

		read_packet(event, ip, segment++, packet);
		fn(event, context);
		skip(&payload, packet.length);
	} while (payload.length);
}

void frame_decode(const struct frame *frame, event_fn fn, void *context)
{
	struct rest rest = { frame->data, frame->captured, max(frame->length, frame->captured) };
	struct event event = { .kind = SXRC_EVENT_SEND, .time = frame->time, .frame = frame->number };
	struct sxrc_path path;
	const u8 *ip, *udp;
	u32 size;

	if (!skip_link_header(&rest, frame->link))
		return;
	size = ip_header_size(&rest, &event.flaw);
	if (!size || rest.captured < size + SXRC_UDP_SIZE)
		return;
	ip = rest.data;
	udp = ip + size;
	if (get_unaligned_be16(udp + 2) != SXRC_UDP_PORT)
		return;

	sxrc_ip_parse(&path, ip);
	memcpy(event.from.gid, path.remote, SXRC_GID_SIZE);
	memcpy(event.to.gid, path.local, SXRC_GID_SIZE);
	event.source_port = get_unaligned_be16(udp);

	skip(&rest, size + SXRC_UDP_SIZE);
	size = get_unaligned_be16(udp + 4) - SXRC_UDP_SIZE;
	if (!event.flaw && size > rest.length)
		event.flaw = "its UDP length does not fit the frame";
	if (event.flaw)
		fn(&event, context);
	else
		decode_payload(&event, ip, first(rest, size), fn, context);
}
