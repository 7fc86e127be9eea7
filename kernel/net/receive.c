// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/ip.h>
#include <net/ipv6.h>

#include "net/interface.h"
#include "net/receive.h"

#define BTH_QPN_OFFSET 5

static void hand_over(struct sxrc_destination to, struct sk_buff *skb)
{
	struct sxrc_arrival *arrival = sxrc_arrival(skb);

	if (to.gid) {
		arrival->netns = sxrc_interface_netns(to.interface);
		arrival->ifindex = to.interface->ifindex;
		arrival->gid_index = to.gid->index;
		arrival->vlan_id = to.gid->vlan_id;
	}
	/* It may wait in an inbox, past the life of both. */
	skb_dst_drop(skb);
	skb->dev = NULL;
	skb_orphan(skb);
	sxrc_port_deliver(to.interface->port, skb);
}

static void deliver_multicast(struct sxrc_listener *listener, struct sk_buff *skb, int ifindex)
{
	struct sxrc_destination to;

	sxrc_arrival(skb)->multicast = true;
	list_for_each_entry_rcu(to.interface, &listener->interfaces, listener_node) {
		struct sk_buff *copy;

		if (to.interface->ifindex != ifindex)
			continue;
		to.gid = sxrc_interface_find_gid(to.interface, NULL);
		copy = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
		if (copy)
			hand_over(to, copy);
		else
			sxrc_port_report_drop(to.interface->port, skb, SXRC_REASON_NO_MEMORY);
	}
	consume_skb(skb);
}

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

static bool is_readable(struct sk_buff *skb)
{
	if (skb_has_frag_list(skb) && skb_linearize(skb))
		return false;
	/* A NIC can be told to receive into memory that the CPU cannot address. */
	return !skb_shinfo(skb)->nr_frags || skb_frag_address_safe(&skb_shinfo(skb)->frags[0]);
}

/* The sockets' encap_rcv. skb->data is at the UDP header. */
int sxrc_udp_receive(struct sock *sk, struct sk_buff *skb)
{
	struct sxrc_listener *listener = rcu_dereference_sk_user_data(sk);
	struct sxrc_destination to;
	struct sxrc_path path;
	u8 number[3] = {};
	bool readable;
	int ingress;
	u32 qpn;

	if (!listener)
		goto drop;

	sxrc_ip_parse(&path, skb_network_header(skb));
	ingress = ingress_of(skb, ip_hdr(skb)->version == 4);
	readable = is_readable(skb);
	/* One too short to have a number goes to QP 0, which does not exist. */
	if (readable)
		skb_copy_bits(skb, SXRC_UDP_SIZE + BTH_QPN_OFFSET, number, sizeof(number));
	qpn = get_unaligned_be24(number);
	*sxrc_arrival(skb) = (struct sxrc_arrival) { .qpn = qpn, .from_wire = true };

	if (readable && sxrc_gid_is_multicast(path.local)) {
		deliver_multicast(listener, skb, ingress);
		return 0;
	}

	to = sxrc_destination_find(listener, is_looped_back(skb, ingress) ? 0 : ingress,
				   path.local, qpn);
	to.interface = to.interface ?: find_witness(listener, ingress, path.local, qpn);
	if (to.interface && readable) {
		hand_over(to, skb);
		return 0;
	}
	if (to.interface)
		sxrc_port_report_drop(to.interface->port, skb, SXRC_REASON_NO_MEMORY);
drop:
	kfree_skb(skb);
	return 0;
}

/*
 * Parse and verify a packet that has arrived. @cursor starts at skb->data and
 * ends at the payload. Whatever the result, @path is filled in.
 */
enum sxrc_reason sxrc_udp_open(const struct sk_buff *skb, struct sxrc_cursor *cursor,
			       struct sxrc_packet *p, struct sxrc_path *path)
{
	const struct sxrc_arrival *arrival = sxrc_arrival(skb);
	const u8 *ip = skb_network_header(skb);
	u32 size = skb->len - SXRC_UDP_SIZE;
	u8 headers[SXRC_MAX_HEADER_SIZE];
	struct sxrc_cursor scan;
	__le32 icrc;
	u32 crc;

	sxrc_ip_parse(path, ip);
	path->netns = arrival->netns;
	path->ifindex = arrival->ifindex;
	path->gid_index = arrival->gid_index;
	path->vlan_id = arrival->vlan_id;
	/* For replies that have no path of their own. A VLAN's ingress map sets it. */
	path->priority = skb->priority & SXRC_PRIORITY_BITS;

	sxrc_cursor_skip(cursor, SXRC_UDP_SIZE);
	scan = *cursor;
	sxrc_cursor_read(&scan, headers, min_t(u32, size, sizeof(headers)));
	/* RoCEv2 allows neither IPv4 options nor IPv6 extension headers. */
	if (skb->data != ip + sxrc_path_ip_size(path) || sxrc_packet_parse(p, headers, size))
		return SXRC_REASON_MALFORMED;

	scan = *cursor;
	sxrc_cursor_skip(&scan, SXRC_BTH_SIZE);
	crc = sxrc_cursor_crc32(&scan, sxrc_icrc_start(ip, headers, 0, size),
				size - SXRC_BTH_SIZE - SXRC_ICRC_SIZE);
	sxrc_cursor_read(&scan, &icrc, sizeof(icrc));
	if (le32_to_cpu(icrc) != ~crc)
		return SXRC_REASON_ICRC;

	sxrc_cursor_skip(cursor, sxrc_packet_info(p)->header_size);
	return SXRC_OK;
}
