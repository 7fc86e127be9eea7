// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The ICRC covers the IPv4 ID, so the IP header is built here and not by the
 * stack. Payload is copied first and the CRC taken of the copy: the program may
 * change its buffer at any time.
 *
 * With GSO, packets of equal size share one trip through the stack: those of a
 * large message, or a stream of small ones. Each carries the ICRC that will be
 * right once segmentation has given it its own headers.
 */
#include <linux/sizes.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ipv6.h>
#include <net/udp.h>

#include "net/skb.h"
#include "net/transmit.h"

#define MAX_BATCH_BYTES		(GSO_LEGACY_MAX_SIZE - 1 - SXRC_IPV6_SIZE - SXRC_UDP_SIZE)
#define MAX_BATCH_PACKETS	64U
#define SMALL_BATCH_PACKETS	16
#define SMALL_PACKET		(SZ_1K + SXRC_MAX_HEADER_SIZE + SXRC_ICRC_SIZE)

/* Whether the route's interface has so much queued that senders should let it drain. */
bool sxrc_udp_is_congested(const struct sxrc_route *route)
{
	return route->dst && sk_wmem_alloc_get(route->sender) > SXRC_MAX_IN_TRANSIT;
}

static struct sxrc_packet part_of(const struct sxrc_packet *burst, u32 skip, u32 count)
{
	struct sxrc_packet part = *burst;

	if (count != burst->count)
		sxrc_packet_slice(&part, skip, count);
	return part;
}

static u32 size_of_packet(const struct sxrc_packet *burst, u32 index)
{
	struct sxrc_packet packet = part_of(burst, index, 1);

	return sxrc_packet_size(&packet);
}

/* How many packets from @first on can be one batch: all but its last are alike. */
static u32 batch_length(const struct sxrc_packet *burst, u32 first, u32 size)
{
	u32 count = min3(burst->count - first, MAX_BATCH_PACKETS, MAX_BATCH_BYTES / size);

	if (count > 2 && size_of_packet(burst, first + 1) != size)
		return 1;
	if (count > 1 && size_of_packet(burst, first + count - 1) > size)
		count--;
	return count;
}

static void write_packet(struct sxrc_cursor *to, const u8 *ip, u16 segment,
			 const struct sxrc_packet *p, struct sxrc_cursor *payload)
{
	u32 header_size = sxrc_packet_info(p)->header_size;
	u32 padding = sxrc_padding(p->length);
	u8 trailer[3 + SXRC_ICRC_SIZE] = {};
	u8 headers[SXRC_MAX_HEADER_SIZE];
	struct sxrc_cursor written = *to;
	u32 crc;

	sxrc_packet_build(p, headers);
	sxrc_cursor_write(to, headers, header_size);
	sxrc_cursor_copy(to, payload, p->length);

	crc = sxrc_icrc_start(ip, headers, segment, sxrc_packet_size(p));
	sxrc_cursor_skip(&written, SXRC_BTH_SIZE);
	crc = sxrc_cursor_crc32(&written, crc, header_size - SXRC_BTH_SIZE + p->length);
	if (padding)
		crc = sxrc_crc32(crc, trailer, padding);
	put_unaligned_le32(~crc, trailer + padding);
	sxrc_cursor_write(to, trailer, padding + SXRC_ICRC_SIZE);
}

static noinline void write_packets(struct sxrc_batch *batch, const struct sxrc_packet *burst,
				   struct sxrc_cursor *payload)
{
	struct sk_buff *skb = batch->skb;
	struct sxrc_skb_view view;
	struct sxrc_cursor to = sxrc_skb_cursor(skb, view.spans);

	sxrc_cursor_skip(&to, batch->length);
	for (u32 i = 0; i < burst->count; i++) {
		struct sxrc_packet packet = part_of(burst, i, 1);

		write_packet(&to, skb->data, batch->count++, &packet, payload);
	}
	batch->length += sxrc_packet_size(burst);
}

/* Segmentation insists on a UDP checksum, where RoCEv2 would have zero. */
static void mark_batch(struct sk_buff *skb, bool ipv4, u32 count, u32 size)
{
	u32 length = skb->len - skb_transport_offset(skb);

	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = size;
	skb_shinfo(skb)->gso_segs = count;
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	udp_hdr(skb)->check = ipv4 ?
		~udp_v4_check(length, ip_hdr(skb)->saddr, ip_hdr(skb)->daddr, 0) :
		~udp_v6_check(length, &ipv6_hdr(skb)->saddr, &ipv6_hdr(skb)->daddr, 0);
}

static bool neighbour_answers(struct sk_buff *skb)
{
	struct neighbour *neighbour = dst_neigh_lookup_skb(skb_dst(skb), skb);
	bool answers = neighbour && READ_ONCE(neighbour->nud_state) & NUD_VALID;

	if (neighbour)
		neigh_release(neighbour);
	return answers;
}

/* Returns false if a queue has refused it. What else the stack drops is lost like any packet. */
static bool output(struct net *net, struct sk_buff *skb)
{
	struct sock *sk = skb->sk;
	int result;

	/* What waits for a dead neighbour must not pass for a congested interface. */
	if (sk_wmem_alloc_get(sk) > SXRC_MAX_IN_TRANSIT / 4 && !neighbour_answers(skb))
		skb_orphan(skb);

	result = ip_hdr(skb)->version == 4 ? ip_local_out(net, sk, skb) : ip6_local_out(net, sk, skb);
	return result != NET_XMIT_DROP && result != -ENOBUFS;
}

/* Start an skb with @room bytes, for packets of @size. */
static enum sxrc_reason open_batch(struct sxrc_batch *batch, struct sxrc_route *route, u32 size,
				   u32 room)
{
	u32 ip_size = sxrc_path_ip_size(&route->path);
	u32 headers = ip_size + SXRC_UDP_SIZE;
	struct sk_buff *skb;

	/* A fragment would not be a RoCEv2 packet. */
	if (headers + size > dst_mtu(route->dst))
		return SXRC_REASON_PATH_MTU;

	skb = sxrc_skb_alloc(LL_RESERVED_SPACE(READ_ONCE(route->dst->dev)), headers, room);
	if (!skb)
		return SXRC_REASON_NO_MEMORY;

	skb_reset_network_header(skb);
	skb_set_transport_header(skb, ip_size);
	sxrc_ip_build(skb->data, &route->path, route->source_port, route->ip_id, room);
	skb_set_owner_w(skb, route->sender);
	skb->priority = route->path.priority;
	/* A flow of its own, although the socket is shared. */
	skb_set_hash(skb, hash_32(route->source_port, 32), PKT_HASH_TYPE_L4);
#ifdef CONFIG_XPS
	/* XPS picks the transmit queue by this. Were it to change, packets could change places. */
	skb->sender_cpu = route->cpu + 1;
#endif
	skb_dst_set(skb, dst_clone(route->dst));
	*batch = (struct sxrc_batch) { .skb = skb, .size = size, .length = headers };
	return SXRC_OK;
}

/* Send the packets that @batch has so far. Returns false if the interface has refused them. */
bool sxrc_udp_flush(struct sxrc_batch *batch, struct sxrc_route *route)
{
	struct sk_buff *skb = batch->skb;

	if (batch->length < skb->len) {
		/* This can fail only for a clone. */
		pskb_trim_unique(skb, batch->length);
		sxrc_ip_build(skb->data, &route->path, route->source_port, route->ip_id,
			      skb->len - skb_transport_offset(skb) - SXRC_UDP_SIZE);
	}
	if (batch->invites_marks)
		sxrc_ip_invite_marks(skb->data);
	if (batch->count > 1)
		mark_batch(skb, sxrc_path_is_ipv4(&route->path), batch->count, batch->size);
	route->ip_id += batch->count;
	batch->skb = NULL;
	return output(route->net, skb);
}

/* @burst is one packet of @size, or a batch that starts with one. With @more, others may join. */
static enum sxrc_reason send_batch(struct sxrc_batch *batch, struct sxrc_route *route,
				   const struct sxrc_packet *burst, struct sxrc_cursor *payload,
				   u32 size, bool more)
{
	bool request = !sxrc_packet_has(burst, SXRC_RESPONSE);

	/* An open batch has requests, and those that follow must not pass them. */
	if (batch->skb && (burst->count > 1 || size != batch->size || !request) &&
	    !sxrc_udp_flush(batch, route) && request)
		return SXRC_REASON_QUEUE_FULL;
	if (!batch->skb) {
		u32 room = more ? SMALL_BATCH_PACKETS * size : sxrc_packet_size(burst);
		enum sxrc_reason reason = open_batch(batch, route, size, room);

		if (reason)
			return reason;
		batch->psn = burst->psn;
	}

	write_packets(batch, burst, payload);
	batch->invites_marks = route->invites_marks;
	if ((!more || batch->length == batch->skb->len) && !sxrc_udp_flush(batch, route))
		return SXRC_REASON_QUEUE_FULL;
	return SXRC_OK;
}

enum sxrc_reason sxrc_udp_send(struct sxrc_batch *batch, struct sxrc_port *port,
			       struct sxrc_route *route, struct sxrc_descriptor *d)
{
	enum sxrc_gso mode = READ_ONCE(port->gso);
	bool gso = mode == SXRC_GSO_ON || (mode == SXRC_GSO_AUTO && route->veth);
	enum sxrc_reason reason = SXRC_OK;
	const struct sxrc_packet *burst = &d->packet;
	struct sxrc_cursor payload = d->payload;

	for (u32 sent = 0; sent < burst->count && !reason;) {
		u32 size = size_of_packet(burst, sent);
		struct sxrc_packet part = part_of(burst, sent, gso ? batch_length(burst, sent, size) : 1);

		reason = send_batch(batch, route, &part, &payload, size,
				    gso && d->more && size <= SMALL_PACKET);
		sent += part.count;
	}
	d->refused_psn = batch->psn;
	return reason;
}
