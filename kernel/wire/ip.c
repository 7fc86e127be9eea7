// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/ip.h"

#define PROTOCOL_UDP		17
#define IPV4_VERSION_LENGTH	0x45
#define IPV4_DONT_FRAGMENT	0x4000
#define IPV6_FLOW_LABEL		0xfffff

/* The CRC of the eight bytes of ones that stand in for InfiniBand's LRH. */
#define ICRC_AFTER_LRH		0xdebb20e3

/* See a path from its other end. */
void sxrc_path_reverse(struct sxrc_path *path)
{
	u8 gid[SXRC_GID_SIZE];

	memcpy(gid, path->local, sizeof(gid));
	memcpy(path->local, path->remote, sizeof(gid));
	memcpy(path->remote, gid, sizeof(gid));
}

static void build_ipv4(u8 *ip, const struct sxrc_path *path, u16 id, u32 udp_length)
{
	ip[0] = IPV4_VERSION_LENGTH;
	ip[1] = path->traffic_class;
	put_unaligned_be16(SXRC_IPV4_SIZE + udp_length, ip + 2);
	put_unaligned_be16(id, ip + 4);
	put_unaligned_be16(IPV4_DONT_FRAGMENT, ip + 6);
	ip[8] = path->hop_limit;
	ip[9] = PROTOCOL_UDP;
	put_unaligned_be16(0, ip + 10);
	memcpy(ip + 12, path->local + 12, 4);
	memcpy(ip + 16, path->remote + 12, 4);
}

static void build_ipv6(u8 *ip, const struct sxrc_path *path, u32 udp_length)
{
	put_unaligned_be32(6U << 28 | path->traffic_class << 20 |
			   (path->flow_label & IPV6_FLOW_LABEL), ip);
	put_unaligned_be16(udp_length, ip + 4);
	ip[6] = PROTOCOL_UDP;
	ip[7] = path->hop_limit;
	memcpy(ip + 8, path->local, SXRC_GID_SIZE);
	memcpy(ip + 24, path->remote, SXRC_GID_SIZE);
}

/* Write IP and UDP headers, with zero checksums, for @size bytes to follow. */
void sxrc_ip_build(u8 *ip, const struct sxrc_path *path, u16 source_port, u16 id, u32 size)
{
	u8 *udp = ip + sxrc_path_ip_size(path);

	if (sxrc_path_is_ipv4(path))
		build_ipv4(ip, path, id, SXRC_UDP_SIZE + size);
	else
		build_ipv6(ip, path, SXRC_UDP_SIZE + size);

	put_unaligned_be16(source_port, udp);
	put_unaligned_be16(SXRC_UDP_PORT, udp + 2);
	put_unaligned_be16(SXRC_UDP_SIZE + size, udp + 4);
	put_unaligned_be16(0, udp + 6);
}

static bool is_ipv4(const u8 *ip)
{
	return ip[0] >> 4 == 4;
}

/* Make a packet ECN-capable, unless its program has chosen a code point of its own. */
void sxrc_ip_invite_marks(u8 *ip)
{
	u8 shift = is_ipv4(ip) ? 0 : 4;

	if (!(ip[1] >> shift & SXRC_ECN_BITS))
		ip[1] |= SXRC_ECN_CAPABLE << shift;
}

/* Start @path afresh with what a received IP header says. */
void sxrc_ip_parse(struct sxrc_path *path, const u8 *ip)
{
	memset(path, 0, sizeof(*path));
	if (is_ipv4(ip)) {
		put_unaligned_be16(0xffff, path->remote + 10);
		put_unaligned_be16(0xffff, path->local + 10);
		memcpy(path->remote + 12, ip + 12, 4);
		memcpy(path->local + 12, ip + 16, 4);
		path->traffic_class = ip[1];
		path->hop_limit = ip[8];
	} else {
		memcpy(path->remote, ip + 8, SXRC_GID_SIZE);
		memcpy(path->local, ip + 24, SXRC_GID_SIZE);
		path->traffic_class = get_unaligned_be32(ip) >> 20;
		path->flow_label = get_unaligned_be32(ip) & IPV6_FLOW_LABEL;
		path->hop_limit = ip[7];
	}
}

/*
 * The forty bytes that precede a received datagram: its IPv6 header, or twenty
 * zeros and its IPv4 header. Readers tell the two apart by the IPv4 checksum.
 */
void sxrc_grh_build(u8 *grh, const struct sxrc_path *path, u32 size)
{
	u8 *ip = grh + SXRC_GRH_SIZE - SXRC_IPV4_SIZE;
	struct sxrc_path sender = *path;
	u32 sum = 0;

	sxrc_path_reverse(&sender);
	if (!sxrc_path_is_ipv4(path)) {
		build_ipv6(grh, &sender, SXRC_UDP_SIZE + size);
		return;
	}

	memset(grh, 0, SXRC_GRH_SIZE - SXRC_IPV4_SIZE);
	build_ipv4(ip, &sender, 0, SXRC_UDP_SIZE + size);
	for (int i = 0; i < SXRC_IPV4_SIZE; i += 2)
		sum += get_unaligned_be16(ip + i);
	sum = (sum & 0xffff) + (sum >> 16);
	put_unaligned_be16(~(sum + (sum >> 16)), ip + 10);
}

/**
 * sxrc_icrc_start() - the CRC of a packet up to the end of its BTH
 * @ip: an IP header without options, followed by the UDP header
 * @bth: the packet's BTH
 * @segment: the packet's place in a GSO batch under those headers, or zero
 * @size: of this packet alone, from the BTH through the ICRC
 *
 * Fields that routers may change count as ones. The lengths and the IPv4 ID
 * count as they will be once the batch is segmented.
 *
 * Return: a value to continue with sxrc_crc32(). The ICRC is the complement of
 * the final value, least significant byte first.
 */
u32 sxrc_icrc_start(const u8 *ip, const u8 *bth, u16 segment, u32 size)
{
	u8 masked[SXRC_IPV6_SIZE + SXRC_UDP_SIZE + SXRC_BTH_SIZE] __uninitialized;
	u32 udp_length = SXRC_UDP_SIZE + size;
	u8 *udp;

	if (is_ipv4(ip)) {
		udp = masked + SXRC_IPV4_SIZE;
		memcpy(masked, ip, SXRC_IPV4_SIZE + SXRC_UDP_SIZE);
		masked[1] = 0xff;				/* TOS */
		put_unaligned_be16(SXRC_IPV4_SIZE + udp_length, masked + 2);
		put_unaligned_be16(get_unaligned_be16(ip + 4) + segment, masked + 4);
		masked[8] = 0xff;				/* TTL */
		put_unaligned_be16(0xffff, masked + 10);	/* checksum */
	} else {
		udp = masked + SXRC_IPV6_SIZE;
		memcpy(masked, ip, SXRC_IPV6_SIZE + SXRC_UDP_SIZE);
		put_unaligned_be32(0x6fffffff, masked);		/* class and label */
		put_unaligned_be16(udp_length, masked + 4);
		masked[7] = 0xff;				/* hop limit */
	}
	put_unaligned_be16(udp_length, udp + 4);
	put_unaligned_be16(0xffff, udp + 6);			/* checksum */
	memcpy(udp + SXRC_UDP_SIZE, bth, SXRC_BTH_SIZE);
	udp[SXRC_UDP_SIZE + 4] = 0xff;				/* congestion bits */

	return sxrc_crc32(ICRC_AFTER_LRH, masked, udp + SXRC_UDP_SIZE + SXRC_BTH_SIZE - masked);
}
