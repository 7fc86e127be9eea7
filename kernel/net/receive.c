// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/ip.h>
#include <net/ipv6.h>

#include "net/interface.h"
#include "net/receive.h"

#define BTH_QPN_OFFSET 5

/* Who tells of a stray: the device with its address, the one on its interface, or any. */
static const struct sxrc_interface *find_witness(struct sxrc_listener *listener, int ifindex,
						 const u8 *address, u32 qpn)
{
	const struct sxrc_interface *interface;

	interface = sxrc_destination_find(listener, 0, address, qpn).interface ?:
		    sxrc_destination_find(listener, ifindex, NULL, qpn).interface;
	return interface ?:
	       list_first_or_null_rcu(&listener->interfaces, struct sxrc_interface, listener_node);
}

/* The interface that a packet came in by. Within a VRF, skb->dev is the VRF itself. */
static int ingress_of(struct sk_buff *skb, bool ipv4)
{
	return (ipv4 ? inet_sdif(skb) : inet6_sdif(skb)) ?: skb->dev->ifindex;
}

/* A VRF is its members' loopback interface. */
static bool is_looped_back(const struct sk_buff *skb, int ingress)
{
	return ingress == skb->dev->ifindex &&
	       (skb->dev->flags & IFF_LOOPBACK || netif_is_l3_master(skb->dev));
}

/* A burst is handed over before its payload has more parts than a packet could add. */
#define MAX_SPANS (32 + 1 + MAX_SKB_FRAGS)

/* What is known while the packets of one skb are being received. */
struct intake {
	struct sxrc_listener *listener;
	int ingress;
	bool looped_back;
	bool in_block;
	const struct sxrc_port_client *client;	/* once a run has begun */
	struct sxrc_run *run;

	/* Packets that have been checked, and are one burst so far. */
	struct sxrc_descriptor burst;
	struct sxrc_path path;
	u32 span_count;
	struct sxrc_span spans[MAX_SPANS];
};

static void hand_over(struct intake *in, struct sxrc_destination to, enum sxrc_reason flaw)
{
	struct sxrc_arrival arrival = { .desc = &in->burst, .in_block = in->in_block, .flaw = flaw };
	struct sxrc_port *port = to.interface->port;

	if (to.gid)
		sxrc_path_set_end(&in->path, to);
	else
		in->path.ifindex = 0;
	if (!in->client) {
		in->client = port->client;
		in->run = in->client->begin();
	}
	in->client->receive(in->run, port, &arrival);
}

/* A group's packet is for every device on the interface. */
static void hand_to_all(struct intake *in, enum sxrc_reason flaw)
{
	struct sxrc_destination to;

	list_for_each_entry_rcu(to.interface, &in->listener->interfaces, listener_node) {
		if (to.interface->ifindex != in->ingress)
			continue;
		to.gid = sxrc_interface_find_gid(to.interface, NULL);
		hand_over(in, to, flaw);
	}
}

static void dispatch(struct intake *in, enum sxrc_reason flaw)
{
	u32 qpn = in->burst.packet.dest_qpn;
	const u8 *address = in->path.local;
	struct sxrc_destination to;

	in->burst.payload = sxrc_cursor_at(in->spans);
	in->burst.path = &in->path;
	if (sxrc_gid_is_multicast(address)) {
		hand_to_all(in, flaw);
	} else {
		to = sxrc_destination_find(in->listener, in->looped_back ? 0 : in->ingress, address, qpn);
		to.interface = to.interface ?: find_witness(in->listener, in->ingress, address, qpn);
		if (to.interface)
			hand_over(in, to, flaw);
	}
	in->burst.packet.count = 0;
	in->span_count = 0;
}

/* Parse the packet at @at, which is number @segment under the IP header @ip, and verify its ICRC. */
static enum sxrc_reason open_packet(struct sxrc_packet *p, const u8 *ip, u16 segment,
				    struct sxrc_cursor at, u32 size)
{
	u32 covered = size - SXRC_BTH_SIZE - SXRC_ICRC_SIZE, contiguous = size, crc;
	struct sxrc_cursor scan = at;
	const u8 *bth = size ? sxrc_cursor_next(&scan, &contiguous) : NULL;
	u8 headers[SXRC_MAX_HEADER_SIZE] __uninitialized;
	__le32 icrc;

	if (contiguous < size) {
		scan = at;
		sxrc_cursor_read(&scan, headers, min_t(u32, size, sizeof(headers)));
		bth = headers;
	}
	if (sxrc_packet_parse(p, bth, size)) {
		/* One too short to have a number goes to QP 0, which does not exist. */
		*p = (struct sxrc_packet) { .count = 1 };
		if (size >= BTH_QPN_OFFSET + 3)
			p->dest_qpn = get_unaligned_be24(bth + BTH_QPN_OFFSET);
		return SXRC_REASON_MALFORMED;
	}

	crc = sxrc_icrc_start(ip, bth, segment, size);
	if (contiguous == size) {
		crc = sxrc_crc32(crc, bth + SXRC_BTH_SIZE, covered);
		memcpy(&icrc, bth + size - sizeof(icrc), sizeof(icrc));
	} else {
		sxrc_cursor_skip(&at, SXRC_BTH_SIZE);
		crc = sxrc_cursor_crc32(&at, crc, covered);
		sxrc_cursor_read(&at, &icrc, sizeof(icrc));
	}
	return le32_to_cpu(icrc) == ~crc ? SXRC_OK : SXRC_REASON_ICRC;
}

static void take_packet(struct intake *in, const u8 *ip, u16 segment, struct sxrc_cursor at, u32 size)
{
	struct sxrc_packet *burst = &in->burst.packet, p __uninitialized;
	enum sxrc_reason flaw = open_packet(&p, ip, segment, at, size);

	if (burst->count && (flaw || in->span_count > MAX_SPANS - 1 - MAX_SKB_FRAGS ||
			     !sxrc_packet_append(burst, &p)))
		dispatch(in, SXRC_OK);
	if (!burst->count)
		*burst = p;
	if (flaw) {
		burst->length = 0;
		dispatch(in, flaw);
		return;
	}

	sxrc_cursor_skip(&at, sxrc_packet_info(&p)->header_size);
	for (u32 left = p.length, part; left; left -= part) {
		const void *data;

		part = left;
		data = sxrc_cursor_next(&at, &part);
		in->spans[in->span_count++] = sxrc_span_of(data, part);
	}
}

/* The packets that start @offset bytes into @skb, and end before its frag_list. */
static noinline void take_packets(struct intake *in, struct sk_buff *skb, u32 offset, u32 each)
{
	struct sxrc_skb_view view __uninitialized;
	struct sxrc_cursor at = sxrc_skb_cursor(skb, view.spans);
	u32 left = skb_pagelen(skb) - offset, segment = 0;

	sxrc_cursor_skip(&at, offset);
	do {
		u32 size = min(left, each);

		take_packet(in, skb_network_header(skb), segment++, at, size);
		sxrc_cursor_skip(&at, size);
		left -= size;
	} while (left);
}

/* Whether each packet is in an skb of its own, and its IP and UDP headers are still there. */
static bool is_chain(const struct sk_buff *skb)
{
	return skb_is_gso(skb) && skb_shinfo(skb)->gso_type & SKB_GSO_FRAGLIST &&
	       skb_pagelen(skb) - SXRC_UDP_SIZE == skb_shinfo(skb)->gso_size;
}

/* A NIC can be told to receive into memory that the CPU cannot address. */
static bool is_addressable(const struct sk_buff *skb)
{
	return !skb_shinfo(skb)->nr_frags || skb_frag_address_safe(&skb_shinfo(skb)->frags[0]);
}

static enum sxrc_reason check_skb(struct sk_buff *skb, const struct sxrc_path *path)
{
	if ((skb_has_frag_list(skb) && !is_chain(skb) && skb_linearize(skb)) || !is_addressable(skb))
		return SXRC_REASON_NO_MEMORY;
	/* RoCEv2 allows neither IPv4 options nor IPv6 extension headers. */
	if (skb->data != skb_network_header(skb) + sxrc_path_ip_size(path))
		return SXRC_REASON_MALFORMED;
	/* Whoever hands the stack a batch chooses its geometry. */
	if (skb_is_gso(skb) && skb_shinfo(skb)->gso_size < SXRC_BTH_SIZE + SXRC_ICRC_SIZE)
		return SXRC_REASON_MALFORMED;
	return SXRC_OK;
}

static void take_skb(struct intake *in, struct sk_buff *skb)
{
	enum sxrc_reason flaw = check_skb(skb, &in->path);
	struct sk_buff *member;
	u8 qpn[3] = {};

	if (flaw) {
		skb_copy_bits(skb, SXRC_UDP_SIZE + BTH_QPN_OFFSET, qpn, sizeof(qpn));
		in->burst.packet = (struct sxrc_packet) { .count = 1, .dest_qpn = get_unaligned_be24(qpn) };
		dispatch(in, flaw);
		return;
	}

	in->in_block = skb_is_gso(skb) && !(skb_shinfo(skb)->gso_type & SKB_GSO_FRAGLIST);
	take_packets(in, skb, SXRC_UDP_SIZE, skb_shinfo(skb)->gso_size ?: U32_MAX);
	skb_walk_frags(skb, member) {
		if (is_addressable(member))
			take_packets(in, member, 0, U32_MAX);
	}
	if (in->burst.packet.count)
		dispatch(in, SXRC_OK);
}

/* The sockets' encap_rcv. skb->data is at the UDP header. */
int sxrc_udp_receive(struct sock *sk, struct sk_buff *skb)
{
	struct intake in __uninitialized;

	in.listener = rcu_dereference_sk_user_data(sk);
	in.ingress = ingress_of(skb, ip_hdr(skb)->version == 4);
	in.looped_back = is_looped_back(skb, in.ingress);
	in.in_block = false;
	in.client = NULL;
	in.burst.packet.count = 0;
	in.span_count = 0;
	sxrc_ip_parse(&in.path, skb_network_header(skb));
	/* For replies that have no path of their own. A VLAN's ingress map sets it. */
	in.path.priority = skb->priority & SXRC_PRIORITY_BITS;

	if (in.listener)
		take_skb(&in, skb);
	/* Before the answers, so that the sender's interface has room for what they let go. */
	consume_skb(skb);
	if (in.client)
		in.client->end(in.run);
	return 0;
}
