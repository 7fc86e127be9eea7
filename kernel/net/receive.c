// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/sock.h>

#include "net/receive.h"
#include "net/socket.h"

#define BTH_QPN_OFFSET 5

static void hand_over(struct sxrc_port *port, const struct sxrc_gid *gid, struct sk_buff *skb)
{
	struct sxrc_arrival *arrival = sxrc_arrival(skb);

	if (gid) {
		arrival->ifindex = gid->ifindex;
		arrival->gid_index = gid->index;
		arrival->vlan_id = gid->vlan_id;
	}
	/* It may wait in an inbox, past the life of both. */
	skb_dst_drop(skb);
	skb->dev = NULL;
	skb_orphan(skb);
	sxrc_port_deliver(port, skb);
}

static void deliver_multicast(struct sxrc_listener *listener, struct sk_buff *skb)
{
	struct sxrc_port *port;

	sxrc_arrival(skb)->multicast = true;
	list_for_each_entry_rcu(port, &listener->ports, node) {
		const struct sxrc_gid *gid = sxrc_port_find_gid(port, NULL, skb->dev->ifindex);
		struct sk_buff *copy = gid ? skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN) : NULL;

		if (copy)
			hand_over(port, gid, copy);
	}
	consume_skb(skb);
}

/*
 * As with an adapter, a packet must come in on the interface that has its
 * destination address, unless it never left this host. Devices on an interface
 * and on its VLAN have GIDs in common; there the QP number decides.
 */
static void deliver_unicast(struct sxrc_listener *listener, struct sk_buff *skb, const u8 *address)
{
	int ifindex = skb->dev->flags & IFF_LOOPBACK ? 0 : skb->dev->ifindex;
	struct sxrc_port *port, *best = NULL;
	const struct sxrc_gid *best_gid = NULL;

	list_for_each_entry_rcu(port, &listener->ports, node) {
		const struct sxrc_gid *gid = sxrc_port_find_gid(port, address, ifindex);

		if (gid ? !best_gid || !sxrc_port_has_qp(best, sxrc_arrival(skb)->qpn) :
			  !best && port->ifindex == skb->dev->ifindex) {
			best = port;
			best_gid = gid;
		}
	}
	if (best)
		hand_over(best, best_gid, skb);
	else
		kfree_skb(skb);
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
	struct sxrc_path path;
	u8 qpn[3] = {};

	if (!listener || !is_readable(skb)) {
		kfree_skb(skb);
		return 0;
	}

	/* One too short to have a number goes to QP 0, which does not exist. */
	skb_copy_bits(skb, SXRC_UDP_SIZE + BTH_QPN_OFFSET, qpn, sizeof(qpn));
	*sxrc_arrival(skb) = (struct sxrc_arrival) {
		.qpn = get_unaligned_be24(qpn),
		.from_wire = true,
	};

	sxrc_ip_parse(&path, skb_network_header(skb));
	if (sxrc_gid_is_multicast(path.local))
		deliver_multicast(listener, skb);
	else
		deliver_unicast(listener, skb, path.local);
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
	path->ifindex = arrival->ifindex;
	path->gid_index = arrival->gid_index;
	path->vlan_id = arrival->vlan_id;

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
