// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The ICRC covers the IPv4 ID, so the IP header is built here and not by the
 * stack. Payload is copied first and the CRC taken of the copy: the program may
 * change its buffer at any time.
 *
 * Packets of equal size share one trip through the stack: those of a large message,
 * or a stream of small ones. Segmentation in software counts the ID up, and each has
 * the ICRC that is right for that.
 */
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ipv6.h>
#include <net/udp.h>

#include "net/skb.h"
#include "net/transmit.h"

#define SMALL_BATCH_PACKETS	16U
#define SMALL_PACKET		(SZ_1K + SXRC_MAX_HEADER_SIZE + SXRC_ICRC_SIZE)

/* Vector instructions take the CRC of what is aligned to this, and a table that of the rest. */
#define CRC_ALIGNMENT		16U

/* Whether the route's interface has so much queued that senders should let it drain. */
bool sxrc_udp_is_congested(const struct sxrc_route *route)
{
	return route->dst && sk_wmem_alloc_get(route->sender) > SXRC_MAX_IN_TRANSIT;
}

static u32 outer_size(const struct sxrc_route *route)
{
	return sxrc_path_ip_size(&route->path) + SXRC_UDP_SIZE;
}

/* Write @p, of @size, which is packet number @segment under the IP header at @ip. */
static void write_packet(struct sxrc_cursor *to, const u8 *ip, u16 segment,
			 const struct sxrc_packet *p, u32 size, struct sxrc_cursor *payload)
{
	u32 header_size = sxrc_packet_info(p)->header_size, contiguous = size;
	u32 padding = sxrc_padding(p->length), covered = size - SXRC_BTH_SIZE - SXRC_ICRC_SIZE;
	struct sxrc_cursor start = *to;
	u8 *bth = sxrc_cursor_next(to, &contiguous);
	u8 headers[SXRC_MAX_HEADER_SIZE] __uninitialized;
	__le32 icrc;

	if (contiguous == size) {
		sxrc_packet_build(p, bth);
		sxrc_cursor_read(payload, bth + header_size, p->length);
		if (padding)
			memset(bth + header_size + p->length, 0, padding);
		put_unaligned_le32(~sxrc_crc32(sxrc_icrc_start(ip, bth, segment, size),
					       bth + SXRC_BTH_SIZE, covered),
				   bth + size - SXRC_ICRC_SIZE);
		return;
	}

	*to = start;
	sxrc_packet_build(p, headers);
	sxrc_cursor_write(to, headers, header_size);
	sxrc_cursor_copy(to, payload, p->length);
	sxrc_cursor_write(to, (u8[3]) {}, padding);
	sxrc_cursor_skip(&start, SXRC_BTH_SIZE);
	icrc = cpu_to_le32(~sxrc_cursor_crc32(&start, sxrc_icrc_start(ip, headers, segment, size),
					      covered));
	sxrc_cursor_write(to, &icrc, sizeof(icrc));
}

static void write_outer(const struct sxrc_batch *batch, const struct sxrc_route *route,
			struct sk_buff *skb, u16 segment, u32 size)
{
	sxrc_ip_build(skb_network_header(skb), &route->path, route->source_port,
		      route->ip_id + segment, size);
	if (batch->manner.invites_marks)
		sxrc_ip_invite_marks(skb_network_header(skb));
}

/* Give a new skb the outer headers of the batch's next packet. */
static void start_skb(const struct sxrc_batch *batch, const struct sxrc_route *route,
		      struct sk_buff *skb)
{
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, outer_size(route) - SXRC_UDP_SIZE);
	write_outer(batch, route, skb, batch->count, skb->len - outer_size(route));
}

/* Start a batch of at most @limit packets of @size. */
static enum sxrc_reason open_batch(struct sxrc_batch *batch, struct sxrc_route *route,
				   struct sxrc_manner manner, u32 size, u32 limit)
{
	u32 outer = outer_size(route);
	struct sk_buff *skb;

	/* A fragment would not be a RoCEv2 packet. */
	if (outer + size > dst_mtu(route->dst))
		return SXRC_REASON_PATH_MTU;

	limit = manner.form == SXRC_FORM_SINGLE ? 1 : min(limit, SXRC_MAX_BATCH_PACKETS);
	if (limit * size > SXRC_MAX_BATCH_BYTES)
		limit = SXRC_MAX_BATCH_BYTES / size;
	*batch = (struct sxrc_batch) { .manner = manner, .size = size, .limit = limit, .length = outer };
	skb = sxrc_skb_alloc(LL_RESERVED_SPACE(READ_ONCE(route->dst->dev)), outer,
			     manner.form == SXRC_FORM_BLOCK ? limit * size : size);
	if (!skb)
		return SXRC_REASON_NO_MEMORY;

	start_skb(batch, route, skb);
	skb->priority = route->path.priority;
	/* A flow of its own, although the socket is shared. */
	skb_set_hash(skb, hash_32(route->source_port, 32), PKT_HASH_TYPE_L4);
#ifdef CONFIG_XPS
	/* XPS picks the transmit queue by this. Were it to change, packets could change places. */
	skb->sender_cpu = route->cpu + 1;
#endif
	batch->skb = skb;
	return SXRC_OK;
}

/* Returns false if memory is short. */
static bool add_to_chain(struct sxrc_batch *batch, const struct sxrc_route *route,
			 const struct sxrc_packet *p, u32 size, struct sxrc_cursor *payload)
{
	u32 headroom = SXRC_CHAIN_HEADROOM + -(outer_size(route) + SXRC_BTH_SIZE) % CRC_ALIGNMENT;
	u32 room = headroom + outer_size(route) + size;
	/* This allocator reuses its pages, where the slab may be set to clear each object. */
	struct sk_buff *skb = __netdev_alloc_skb(NULL, room, GFP_ATOMIC | __GFP_NOWARN);
	struct sk_buff *first = batch->skb;
	struct sxrc_cursor to;
	struct sxrc_span span;

	if (!skb)
		return false;
	skb_reserve(skb, headroom);
	skb_put(skb, outer_size(route) + size);
	start_skb(batch, route, skb);
	span = sxrc_span_of(__skb_pull(skb, outer_size(route)), size);
	to = sxrc_cursor_at(&span);
	write_packet(&to, skb_network_header(skb), 0, p, size, payload);

	*(batch->last ? &batch->last->next : &skb_shinfo(first)->frag_list) = skb;
	batch->last = skb;
	first->len += size;
	first->data_len += size;
	/* Some kernels take this from the first again when they unlink, but not from its socket. */
	first->truesize += skb->truesize;
	skb->truesize = 0;
	return true;
}

static bool add_packet(struct sxrc_batch *batch, const struct sxrc_route *route,
		       const struct sxrc_packet *p, u32 size, struct sxrc_cursor *payload)
{
	struct sxrc_skb_view view __uninitialized;
	struct sxrc_cursor to;

	if (batch->count && batch->manner.form == SXRC_FORM_CHAIN) {
		if (!add_to_chain(batch, route, p, size, payload))
			return false;
	} else {
		to = sxrc_skb_cursor(batch->skb, view.spans);
		sxrc_cursor_skip(&to, batch->length);
		write_packet(&to, batch->skb->data, batch->count, p, size, payload);
	}
	batch->length += size;
	batch->count++;
	return true;
}

static void mark_batch(const struct sxrc_batch *batch, struct sk_buff *skb)
{
	u32 length = skb->len - skb_transport_offset(skb);

	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = batch->size;
	skb_shinfo(skb)->gso_segs = batch->count;
	if (batch->manner.form == SXRC_FORM_CHAIN) {
		skb_shinfo(skb)->gso_type |= SKB_GSO_FRAGLIST;
		skb->ip_summed = CHECKSUM_UNNECESSARY;
		return;
	}

	/* Segmentation insists on a UDP checksum, where RoCEv2 would have zero. */
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	udp_hdr(skb)->check = ip_hdr(skb)->version == 4 ?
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
static bool output(const struct sxrc_route *route, struct sk_buff *skb)
{
	struct sock *sk = route->sender;
	int result;

	/* The route has gone since the batch was opened. */
	if (!route->dst) {
		kfree_skb(skb);
		return true;
	}

	/* The route holds the entry, and whoever keeps the packet takes a reference. */
	skb_dst_set_noref(skb, route->dst);
	/* What waits for a dead neighbour must not pass for a congested interface. */
	if (sk_wmem_alloc_get(sk) <= SXRC_MAX_IN_TRANSIT / 4 || neighbour_answers(skb))
		skb_set_owner_w(skb, sk);

	result = ip_hdr(skb)->version == 4 ? ip_local_out(route->net, sk, skb) :
					     ip6_local_out(route->net, sk, skb);
	return result != NET_XMIT_DROP && result != -ENOBUFS;
}

/* Send the packets that @batch has so far. Returns false if the interface has refused them. */
bool sxrc_udp_flush(struct sxrc_batch *batch, struct sxrc_route *route)
{
	struct sk_buff *skb = batch->skb;

	if (batch->limit > 1) {
		/* This can fail only for a clone. */
		if (batch->length < skb->len)
			pskb_trim_unique(skb, batch->length);
		write_outer(batch, route, skb, 0, batch->length - outer_size(route));
	}
	if (batch->count > 1)
		mark_batch(batch, skb);
	route->ip_id += batch->count;
	batch->skb = NULL;
	return output(route, skb);
}

/* How many packets a batch should have room for, if it starts with packet @index of @d. */
static u32 expected_packets(const struct sxrc_descriptor *d, u32 index, u32 size)
{
	const struct sxrc_packet *burst = &d->packet;
	u8 middle = sxrc_opcode_part(burst->opcode, false, false);

	if (burst->count == 1)
		return d->more && size <= SMALL_PACKET ? SMALL_BATCH_PACKETS : 1;
	/* A first packet with more headers than the next can have only that one after it. */
	if (size != sxrc_opcodes[middle].header_size + burst->mtu + SXRC_ICRC_SIZE)
		return min(burst->count - index, 2U);
	return burst->count - index;
}

enum sxrc_reason sxrc_udp_send(struct sxrc_batch *batch, struct sxrc_route *route,
			       struct sxrc_descriptor *d, struct sxrc_manner manner)
{
	const struct sxrc_packet *burst = &d->packet;
	bool request = !sxrc_packet_has(burst, SXRC_RESPONSE);
	struct sxrc_cursor payload = d->payload;
	enum sxrc_reason reason = SXRC_OK;

	/* An open batch has requests. What becomes of those is nothing to a response. */
	if (batch->skb && !request)
		sxrc_udp_flush(batch, route);

	for (u32 i = 0; i < burst->count && !reason; i++) {
		struct sxrc_packet packet = *burst;
		bool last = i + 1 == burst->count && !d->more;
		u32 size;

		if (burst->count > 1)
			sxrc_packet_slice(&packet, i, 1);
		size = sxrc_packet_size(&packet);

		if (batch->skb && size > batch->size && !sxrc_udp_flush(batch, route)) {
			reason = SXRC_REASON_QUEUE_FULL;
			break;
		}
		if (!batch->skb) {
			reason = open_batch(batch, route, manner, size, expected_packets(d, i, size));
			if (reason)
				break;
			batch->psn = packet.psn;
		}

		if (!add_packet(batch, route, &packet, size, &payload))
			reason = SXRC_REASON_NO_MEMORY;
		/* A smaller packet can only be the last. */
		if ((reason || last || size < batch->size || batch->count == batch->limit) &&
		    !sxrc_udp_flush(batch, route))
			reason = SXRC_REASON_QUEUE_FULL;
	}
	d->refused_psn = batch->psn;
	return reason;
}
