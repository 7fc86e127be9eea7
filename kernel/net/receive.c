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

static bool is_readable(struct sk_buff *skb)
{
	if (skb_has_frag_list(skb) && skb_linearize(skb))
		return false;
	/* A NIC can be told to receive into memory that the CPU cannot address. */
	return !skb_shinfo(skb)->nr_frags || skb_frag_address_safe(&skb_shinfo(skb)->frags[0]);
}

/*
 * Parse the packet and verify its ICRC. The cursor starts at the UDP header, and
 * if all is well ends at the payload.
 */
static enum sxrc_reason open_packet(const struct sk_buff *skb, struct sxrc_descriptor *d)
{
	const u8 *ip = skb_network_header(skb);
	u32 size = skb->len - SXRC_UDP_SIZE;
	u8 headers[SXRC_MAX_HEADER_SIZE] = {};
	struct sxrc_cursor scan;
	bool malformed;
	__le32 icrc;
	u32 crc;

	sxrc_cursor_skip(&d->payload, SXRC_UDP_SIZE);
	scan = d->payload;
	sxrc_cursor_read(&scan, headers, min_t(u32, size, sizeof(headers)));
	/* RoCEv2 allows neither IPv4 options nor IPv6 extension headers. */
	malformed = skb->data != ip + sxrc_path_ip_size(d->path) ||
		    sxrc_packet_parse(&d->packet, headers, size);
	if (malformed) {
		/* One too short to have a number goes to QP 0, which does not exist. */
		d->packet = (struct sxrc_packet) { .count = 1 };
		if (size >= BTH_QPN_OFFSET + 3)
			d->packet.dest_qpn = get_unaligned_be24(headers + BTH_QPN_OFFSET);
		return SXRC_REASON_MALFORMED;
	}

	scan = d->payload;
	sxrc_cursor_skip(&scan, SXRC_BTH_SIZE);
	crc = sxrc_cursor_crc32(&scan, sxrc_icrc_start(ip, headers, 0, size),
				size - SXRC_BTH_SIZE - SXRC_ICRC_SIZE);
	sxrc_cursor_read(&scan, &icrc, sizeof(icrc));
	if (le32_to_cpu(icrc) != ~crc)
		return SXRC_REASON_ICRC;

	sxrc_cursor_skip(&d->payload, sxrc_packet_info(&d->packet)->header_size);
	return SXRC_OK;
}

static void hand_over(struct sxrc_destination to, const struct sxrc_arrival *arrival,
		      struct sxrc_path *path)
{
	struct sxrc_port *port = to.interface->port;

	if (to.gid)
		sxrc_path_set_end(path, to);
	else
		path->ifindex = 0;
	port->client->receive(port, arrival);
}

/* A group's packet is for every device on the interface. */
static void hand_to_all(struct sxrc_listener *listener, int ingress,
			const struct sxrc_arrival *arrival, struct sxrc_path *path)
{
	struct sxrc_destination to;

	list_for_each_entry_rcu(to.interface, &listener->interfaces, listener_node) {
		if (to.interface->ifindex != ingress)
			continue;
		to.gid = sxrc_interface_find_gid(to.interface, NULL);
		hand_over(to, arrival, path);
	}
}

static void dispatch(struct sxrc_listener *listener, const struct sxrc_arrival *arrival,
		     struct sxrc_path *path)
{
	struct sk_buff *skb = arrival->skb;
	u32 qpn = arrival->desc->packet.dest_qpn;
	int ingress = ingress_of(skb, ip_hdr(skb)->version == 4);
	bool looped_back = is_looped_back(skb, ingress);
	struct sxrc_destination to;

	/* It may be kept past the life of its interface and its route. */
	skb_dst_drop(skb);
	skb->dev = NULL;
	skb_orphan(skb);

	if (sxrc_gid_is_multicast(path->local)) {
		hand_to_all(listener, ingress, arrival, path);
		return;
	}
	to = sxrc_destination_find(listener, looped_back ? 0 : ingress, path->local, qpn);
	to.interface = to.interface ?: find_witness(listener, ingress, path->local, qpn);
	if (to.interface)
		hand_over(to, arrival, path);
}

/* The sockets' encap_rcv. skb->data is at the UDP header. */
int sxrc_udp_receive(struct sock *sk, struct sk_buff *skb)
{
	struct sxrc_listener *listener = rcu_dereference_sk_user_data(sk);
	struct sxrc_descriptor d;
	struct sxrc_arrival arrival = { .desc = &d, .skb = skb };
	struct sxrc_skb_view view;
	struct sxrc_path path;

	sxrc_ip_parse(&path, skb_network_header(skb));
	/* For replies that have no path of their own. A VLAN's ingress map sets it. */
	path.priority = skb->priority & SXRC_PRIORITY_BITS;
	d.path = &path;

	if (is_readable(skb)) {
		d.payload = sxrc_skb_cursor(skb, view.spans);
		arrival.flaw = open_packet(skb, &d);
		arrival.offset = d.payload.offset;
	} else {
		d.packet.dest_qpn = 0;
		arrival.flaw = SXRC_REASON_NO_MEMORY;
	}
	if (listener)
		dispatch(listener, &arrival, &path);
	consume_skb(skb);
	return 0;
}
