// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "test.h"

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#define ROCE_PORT	4791
#define SOURCE_PORT	40000
#define UC_PREFIX	0x20
#define XRC_PREFIX	0xa0
#define ACK_REQUEST	0x80000000
#define MIGRATED	0x40

static int sender = -1;
static struct addrinfo *source, *destination;

void packet_add32(struct packet *packet, uint32_t value)
{
	value = htonl(value);
	memcpy(packet->bytes + packet->size, &value, sizeof(value));
	packet->size += sizeof(value);
}

struct packet packet_to(const struct pair *pair, enum wire_opcode opcode, uint32_t nth)
{
	struct packet packet = {};

	if (opcode < UC_PREFIX)
		opcode |= is_xrc() ? XRC_PREFIX : options.type == IBV_QPT_UC ? UC_PREFIX : 0;
	packet_add32(&packet, (uint32_t)opcode << 24 | MIGRATED << 16 | 0xffff);
	packet_add32(&packet, pair->client.peer.qpn);
	packet_add32(&packet, ACK_REQUEST | ((options.psn + nth) & 0xffffff));
	return packet;
}

struct packet request_to(const struct pair *pair, enum wire_opcode opcode, uint32_t nth)
{
	struct packet packet = packet_to(pair, opcode, nth);

	if (opcode == OP_UD_SEND_ONLY) {
		packet_add32(&packet, QKEY);
		packet_add32(&packet, pair->server.peer.qpn);
	} else if (is_xrc()) {
		packet_add32(&packet, pair->client.peer.srqn);
	}
	return packet;
}

void packet_add_target(struct packet *packet, const struct pair *pair, size_t offset)
{
	uint64_t address = pair->client.peer.buffer + offset;

	packet_add32(packet, address >> 32);
	packet_add32(packet, address);
	packet_add32(packet, pair->client.peer.rkey);
}

void packet_add_data(struct packet *packet, size_t length, uint64_t seed)
{
	size_t padding = -length % 4;

	fill(packet->bytes + packet->size, length, seed);
	packet->size += length + padding;
	packet->bytes[1] |= padding << 4;
}

static struct addrinfo *address_of(const char *role, int port)
{
	struct addrinfo *address, hints = { .ai_flags = AI_NUMERICHOST };
	char service[8];

	snprintf(service, sizeof(service), "%d", port);
	ok(getaddrinfo(end_setting(role, "ADDR"), service, &hints, &address));
	return address;
}

/* An unconnected socket that sets DF sends IPv4 ID 0, which the ICRC covers. */
static void open_sender(void)
{
	int discover = IP_PMTUDISC_DO;

	if (sender >= 0)
		return;
	source = address_of("CLIENT", SOURCE_PORT);
	destination = address_of("SERVER", ROCE_PORT);
	enter_namespace("CLIENT");
	sender = socket(source->ai_family, SOCK_DGRAM, 0);
	enter_namespace(NULL);
	ok(setsockopt(sender, IPPROTO_IP, IP_MTU_DISCOVER, &discover, sizeof(discover)));
	ok(bind(sender, source->ai_addr, source->ai_addrlen));
}

static uint32_t crc_add(uint32_t crc, const void *data, size_t size)
{
	static uint32_t table[256];

	for (uint32_t i = 0; i < 256 && !table[255]; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
	}
	for (const uint8_t *byte = data; size--; byte++)
		crc = crc >> 8 ^ table[(crc ^ *byte) & 0xff];
	return crc;
}

/* Here and in the UDP header and the BTH, fields that routers change are ones. */
static uint32_t crc_add_ip(uint32_t crc, size_t udp_size)
{
	struct ip6_hdr v6 = {};
	struct iphdr v4 = {
		.version = 4, .ihl = 5, .tos = 0xff, .tot_len = htons(sizeof(v4) + udp_size),
		.frag_off = htons(IP_DF), .ttl = 0xff, .protocol = IPPROTO_UDP, .check = 0xffff,
	};

	if (source->ai_family == AF_INET) {
		v4.saddr = ((struct sockaddr_in *)source->ai_addr)->sin_addr.s_addr;
		v4.daddr = ((struct sockaddr_in *)destination->ai_addr)->sin_addr.s_addr;
		return crc_add(crc, &v4, sizeof(v4));
	}
	v6.ip6_flow = htonl(0x6fffffff);
	v6.ip6_plen = htons(udp_size);
	v6.ip6_nxt = IPPROTO_UDP;
	v6.ip6_hlim = 0xff;
	v6.ip6_src = ((struct sockaddr_in6 *)source->ai_addr)->sin6_addr;
	v6.ip6_dst = ((struct sockaddr_in6 *)destination->ai_addr)->sin6_addr;
	return crc_add(crc, &v6, sizeof(v6));
}

static uint32_t icrc_of(struct packet packet)
{
	const uint64_t ones = UINT64_MAX;
	size_t size = sizeof(struct udphdr) + packet.size + ICRC_SIZE;
	uint16_t udp[] = { htons(SOURCE_PORT), htons(ROCE_PORT), htons(size), 0xffff };
	uint32_t crc = crc_add_ip(crc_add(UINT32_MAX, &ones, sizeof(ones)), size);

	packet.bytes[4] = 0xff;
	return ~crc_add(crc_add(crc, udp, sizeof(udp)), packet.bytes, packet.size);
}

void inject_bare(const struct packet *packet)
{
	open_sender();
	check_eq(sendto(sender, packet->bytes, packet->size, 0, destination->ai_addr,
			destination->ai_addrlen), packet->size);
}

void inject(const struct packet *packet)
{
	struct packet sealed = *packet;

	open_sender();
	packet_add32(&sealed, __builtin_bswap32(icrc_of(*packet) ^ packet->icrc_error));
	inject_bare(&sealed);
}

int tap_open(void)
{
	struct sockaddr_ll link = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL) };
	int tap;

	enter_namespace("SERVER");
	tap = socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	link.sll_ifindex = if_nametoindex(end_setting("SERVER", "IF"));
	enter_namespace(NULL);
	ok(bind(tap, (struct sockaddr *)&link, sizeof(link)));
	return tap;
}

static bool tap_poll(int tap, struct packet *packet)
{
	struct sockaddr_ll link;
	socklen_t link_size = sizeof(link);
	ssize_t size = recvfrom(tap, packet->bytes, sizeof(packet->bytes), 0,
				(struct sockaddr *)&link, &link_size);
	bool v4 = packet->bytes[0] >> 4 == 4;
	const uint8_t *udp = packet->bytes + (v4 ? 20 : 40);

	packet->size = size;
	/* A HELLO is for QP 0, and no part of a connection. */
	return size > 0 && (udp[13] || udp[14] || udp[15]) &&
	       link.sll_pkttype != PACKET_OUTGOING &&
	       packet->bytes[v4 ? 9 : 6] == IPPROTO_UDP && (udp[2] << 8 | udp[3]) == ROCE_PORT;
}

struct packet tap_next(int tap)
{
	struct packet packet = {};

	wait_for(tap_poll(tap, &packet));
	return packet;
}
