// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Each open_*() steps over one header and returns the EtherType of what follows, or
 * END. Every step consumes bytes, so the layers may nest in any way and to any depth.
 */
#include <linux/if_ether.h>
#include <stdio.h>
#include <zlib.h>

#include "envelope.h"

/* Beyond the EtherTypes. */
#define END			0x10000
#define ANY_IP			0x10001

#define ETH_P_ROCE_V1		0x8915
#define GRH_NEXT_IS_BTH		0x1b
#define VLAN_ID			0x0fff

#define IPV4_FRAGMENT_OFFSET	0x1fff
#define IPV4_MORE_FRAGMENTS	0x2000
#define IPV6_FRAGMENT_OFFSET	0xfff8

#define VXLAN_PORT		4789
#define VXLAN_LINUX_PORT	8472
#define GENEVE_PORT		6081
#define GENEVE_VERSION		0xc0
#define GENEVE_OPTION_WORDS	0x3f

#define GRE_CHECKSUM		0x8000
#define GRE_ROUTING		0x4000
#define GRE_KEY			0x2000
#define GRE_SEQUENCE		0x1000
#define GRE_VERSION		0x0007

#define ERSPAN_SESSION		0x03ff
#define ERSPAN_FRAME_TYPE	0x7c00
#define ERSPAN_FRAME_IS_IP	0x0800
#define ERSPAN_EGRESS		0x0008
#define ERSPAN_SUBHEADER	0x0001

static u32 omit(struct envelope *e, enum omission_reason reason, u32 value)
{
	e->omission = (struct omission) { reason, value };
	return END;
}

/* The next @size bytes. If they are not there it returns NULL, and the frame is left out. */
static const u8 *take(struct envelope *e, u32 size)
{
	const u8 *data = e->rest.data;

	if (size > e->rest.captured) {
		omit(e, size > e->rest.length ? OMIT_MALFORMED : OMIT_CUT, 0);
		return NULL;
	}
	rest_skip(&e->rest, size);
	return data;
}

/*
 * Believe a header's length over the frame's. Less means padding or an FCS, and more
 * a mirror port that truncates, or a tunnel's first fragment.
 */
static void set_length(struct envelope *e, u32 length)
{
	e->rest.length = length;
	e->rest.captured = min(e->rest.captured, length);
}

/* These bytes would differ if the same packet were captured elsewhere on its way. */
static void mark_place(struct envelope *e, const void *data, u32 size)
{
	e->sighting.place = crc32(e->sighting.place, data, size);
}

static __printf(2, 3) void add_layer(struct envelope *e, const char *format, ...)
{
	char *via = e->sighting.via;
	size_t used = strlen(via);
	va_list args;

	if (used && used + 2 < sizeof(e->sighting.via))
		used += sprintf(via + used, ", ");
	va_start(args, format);
	vsnprintf(via + used, sizeof(e->sighting.via) - used, format, args);
	va_end(args);
}

/* Note where the tunnel begins: mirror sessions of two switches may have one number. */
static void mark_tunnel(struct envelope *e)
{
	struct sxrc_path path;

	sxrc_ip_parse(&path, e->ip);
	mark_place(e, path.remote, SXRC_GID_SIZE);
}

static u32 open_ethernet(struct envelope *e)
{
	const u8 *header = take(e, ETH_HLEN);

	return header ? get_unaligned_be16(header + 12) : END;
}

static u32 open_vlan(struct envelope *e)
{
	const u8 *tag = take(e, 4);

	if (!tag)
		return END;
	add_layer(e, "VLAN %u", get_unaligned_be16(tag) & VLAN_ID);
	return get_unaligned_be16(tag + 2);
}

static u32 open_gre(struct envelope *e)
{
	const u8 *gre = take(e, 4);
	u16 flags, type;

	if (!gre)
		return END;
	flags = get_unaligned_be16(gre);
	type = get_unaligned_be16(gre + 2);
	if (flags & (GRE_ROUTING | GRE_VERSION))
		return omit(e, OMIT_TUNNEL, 0);
	if (!take(e, 4 * __builtin_popcount(flags & (GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE))))
		return END;

	mark_tunnel(e);
	/* ERSPAN's type I has no header, and is told from type II by having no sequence number. */
	if (type == ETH_P_ERSPAN && !(flags & GRE_SEQUENCE)) {
		add_layer(e, "ERSPAN I");
		return ETH_P_TEB;
	}
	if (type != ETH_P_ERSPAN && type != ETH_P_ERSPAN2)
		add_layer(e, "GRE");
	return type;
}

static u32 open_erspan2(struct envelope *e)
{
	const u8 *header = take(e, 8);

	if (!header)
		return END;
	if (header[0] >> 4 != 1)
		return omit(e, OMIT_TUNNEL, 0);
	add_layer(e, "ERSPAN II session %u", get_unaligned_be16(header + 2) & ERSPAN_SESSION);
	mark_place(e, header + 4, 4);		/* the mirrored port */
	return ETH_P_TEB;
}

static u32 open_erspan3(struct envelope *e)
{
	const u8 *header = take(e, 12);
	u16 flags, content;

	if (!header)
		return END;
	flags = get_unaligned_be16(header + 10);
	content = flags & ERSPAN_FRAME_TYPE;
	if (header[0] >> 4 != 2 || (content && content != ERSPAN_FRAME_IS_IP))
		return omit(e, OMIT_TUNNEL, 0);
	if (flags & ERSPAN_SUBHEADER && !take(e, 8))
		return END;
	add_layer(e, "ERSPAN III session %u %s", get_unaligned_be16(header + 2) & ERSPAN_SESSION,
		  flags & ERSPAN_EGRESS ? "egress" : "ingress");
	return content ? ANY_IP : ETH_P_TEB;
}

static u32 open_vxlan(struct envelope *e)
{
	const u8 *header = take(e, 8);

	if (!header)
		return END;
	mark_tunnel(e);
	add_layer(e, "VXLAN %u", get_unaligned_be24(header + 4));
	return ETH_P_TEB;
}

static u32 open_geneve(struct envelope *e)
{
	const u8 *header = take(e, 8);

	if (header && header[0] & GENEVE_VERSION)
		return omit(e, OMIT_TUNNEL, 0);
	if (!header || !take(e, 4 * (header[0] & GENEVE_OPTION_WORDS)))
		return END;
	mark_tunnel(e);
	add_layer(e, "Geneve %u", get_unaligned_be24(header + 4));
	return get_unaligned_be16(header + 2);
}

static u32 open_udp(struct envelope *e)
{
	const u8 *udp = take(e, SXRC_UDP_SIZE);
	u32 size;

	if (!udp)
		return END;
	switch (get_unaligned_be16(udp + 2)) {
	case VXLAN_PORT:
	case VXLAN_LINUX_PORT:
		return open_vxlan(e);
	case GENEVE_PORT:
		return open_geneve(e);
	case SXRC_UDP_PORT:
		break;
	default:
		return omit(e, OMIT_UDP_PORT, get_unaligned_be16(udp + 2));
	}

	e->sighting.source_port = get_unaligned_be16(udp);
	size = get_unaligned_be16(udp + 4) - SXRC_UDP_SIZE;
	if (!e->flaw && size > e->rest.length)
		e->flaw = "its UDP length does not fit the frame";
	e->rest = rest_first(e->rest, size);
	return END;
}

static u32 open_ip_payload(struct envelope *e, u8 protocol)
{
	switch (protocol) {
	case IPPROTO_UDP:
		return open_udp(e);
	case IPPROTO_GRE:
		return open_gre(e);
	case IPPROTO_IPIP:
	case IPPROTO_IPV6:
		mark_tunnel(e);
		add_layer(e, "IP in IP");
		return ANY_IP;
	default:
		return omit(e, OMIT_IP_PROTOCOL, protocol);
	}
}

static u32 open_ipv4(struct envelope *e)
{
	const u8 *ip = take(e, SXRC_IPV4_SIZE);
	u32 size, length;

	if (!ip)
		return END;
	size = (ip[0] & 0xf) * 4;
	/* Zero is what a capture shows before segmentation offload. */
	length = get_unaligned_be16(ip + 2) ?: SXRC_IPV4_SIZE + e->rest.length;
	if (ip[0] >> 4 != 4 || size < SXRC_IPV4_SIZE || length < size)
		return omit(e, OMIT_MALFORMED, 0);
	if (get_unaligned_be16(ip + 6) & IPV4_FRAGMENT_OFFSET)
		return omit(e, OMIT_FRAGMENT, 0);
	set_length(e, length - SXRC_IPV4_SIZE);
	if (!take(e, size - SXRC_IPV4_SIZE))
		return END;

	e->ip = ip;
	e->flaw = size > SXRC_IPV4_SIZE ? "RoCEv2 allows no IPv4 options" : NULL;
	if (get_unaligned_be16(ip + 6) & IPV4_MORE_FRAGMENTS)
		e->flaw = "RoCEv2 allows no IP fragments";
	mark_place(e, ip + 8, 1);		/* the TTL */
	return open_ip_payload(e, ip[9]);
}

/* A GRH is laid out as an IPv6 header is. */
static bool take_ipv6_header(struct envelope *e)
{
	e->ip = take(e, SXRC_IPV6_SIZE);
	e->flaw = NULL;
	if (!e->ip)
		return false;
	if (e->ip[0] >> 4 != 6) {
		omit(e, OMIT_MALFORMED, 0);
		return false;
	}
	set_length(e, get_unaligned_be16(e->ip + 4) ?: e->rest.length);
	mark_place(e, e->ip + 7, 1);		/* the hop limit */
	return true;
}

static u32 open_ipv6(struct envelope *e)
{
	u8 next;

	if (!take_ipv6_header(e))
		return END;
	next = e->ip[6];
	while (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS ||
	       next == IPPROTO_FRAGMENT) {
		const u8 *extension = take(e, 8);

		if (!extension || (next != IPPROTO_FRAGMENT && !take(e, 8 * extension[1])))
			return END;
		if (next == IPPROTO_FRAGMENT && get_unaligned_be16(extension + 2) & IPV6_FRAGMENT_OFFSET)
			return omit(e, OMIT_FRAGMENT, 0);
		e->flaw = "RoCEv2 allows no IPv6 extension headers";
		next = extension[0];
	}
	return open_ip_payload(e, next);
}

static u32 open_grh(struct envelope *e)
{
	if (!take_ipv6_header(e))
		return END;
	if (e->ip[6] != GRH_NEXT_IS_BTH)
		e->flaw = "its GRH is not followed by a BTH";
	e->sighting.roce_v1 = true;
	return END;
}

static u32 open_layer(struct envelope *e, u32 type)
{
	switch (type) {
	case ETH_P_TEB:
		return open_ethernet(e);
	case ETH_P_8021Q:
	case ETH_P_8021AD:
	case ETH_P_QINQ1:
		return open_vlan(e);
	case ANY_IP:
		return e->rest.captured && e->rest.data[0] >> 4 == 6 ? open_ipv6(e) : open_ipv4(e);
	case ETH_P_IP:
		return open_ipv4(e);
	case ETH_P_IPV6:
		return open_ipv6(e);
	case ETH_P_ROCE_V1:
		return open_grh(e);
	case ETH_P_ERSPAN:
		return open_erspan2(e);
	case ETH_P_ERSPAN2:
		return open_erspan3(e);
	case ETH_P_PAUSE:
		return omit(e, OMIT_PAUSE, 0);
	default:
		return omit(e, OMIT_ETHERTYPE, type);
	}
}

/* Besides an EtherType, these headers tell of the interface and of the direction. */
static u32 open_cooked(struct envelope *e, bool version2)
{
	const u8 *header = take(e, version2 ? 20 : 16);

	if (!header)
		return END;
	mark_place(e, header, version2 ? 11 : 4);
	return get_unaligned_be16(header + (version2 ? 0 : 14));
}

bool link_type_is_known(u32 link)
{
	return link == LINK_ETHERNET || link == LINK_COOKED || link == LINK_COOKED2 ||
	       link == LINK_RAW_IP || link == LINK_IPV4 || link == LINK_IPV6;
}

static u32 open_link(struct envelope *e, u32 link)
{
	if (!link_type_is_known(link))
		return omit(e, OMIT_LINK_TYPE, link);
	if (link == LINK_COOKED || link == LINK_COOKED2)
		return open_cooked(e, link == LINK_COOKED2);
	return link == LINK_ETHERNET ? ETH_P_TEB : ANY_IP;
}

void envelope_open(struct envelope *e, const struct frame *frame)
{
	*e = (struct envelope) {
		.rest = { frame->data, frame->captured, max(frame->length, frame->captured) },
		.sighting = { .interface = frame->interface, .interface_name = frame->interface_name },
	};
	mark_place(e, &frame->interface, sizeof(frame->interface));
	for (u32 type = open_link(e, frame->link); type != END;)
		type = open_layer(e, type);
	mark_place(e, e->sighting.via, strlen(e->sighting.via));
}
