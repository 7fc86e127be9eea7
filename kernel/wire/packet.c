// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/packet.h"

/* The second, fifth and ninth bytes of the BTH. */
#define BTH_SOLICITED	0x80
#define BTH_MIGRATED	0x40
#define BTH_PAD_SHIFT	4
#define BTH_VERSION	0x0f
#define BTH_BECN	0x40
#define BTH_ACK_REQUEST	0x80

#define FETH_PLACEMENT	0x0f
#define FETH_LEVEL_SHIFT 4

static int parse_extensions(struct sxrc_packet *p, u32 layout, const u8 *h)
{
	if (layout & SXRC_XRCETH) {
		p->srqn = get_unaligned_be24(h + 1);
		h += 4;
	}
	if (layout & SXRC_DETH) {
		p->qkey = get_unaligned_be32(h);
		p->src_qpn = get_unaligned_be24(h + 5);
		h += 8;
	}
	if (layout & SXRC_RDMETH) {
		if (h[0] != SXRC_RDM_VERSION)
			return -EPROTONOSUPPORT;
		p->base_psn = get_unaligned_be24(h + 1);
		p->cookie = get_unaligned_be64(h + 4);
		h += 12;
	}
	if (layout & SXRC_FETH) {
		p->placement = h[3] & FETH_PLACEMENT;
		p->level = h[3] >> FETH_LEVEL_SHIFT & 3;
		h += 4;
	}
	if (layout & (SXRC_RETH | SXRC_ATOMICETH)) {
		p->va = get_unaligned_be64(h);
		p->rkey = get_unaligned_be32(h + 8);
		h += 12;
	}
	if (layout & SXRC_RETH) {
		p->dma_length = get_unaligned_be32(h);
		h += 4;
	}
	if (layout & SXRC_AETH) {
		p->syndrome = h[0];
		p->msn = get_unaligned_be24(h + 1);
		h += 4;
	}
	if (layout & SXRC_HELD) {
		p->held = get_unaligned_be16(h);
		p->reach = get_unaligned_be16(h + 2);
		h += 4;
	}
	if (layout & SXRC_FEATURES) {
		p->features = get_unaligned_be32(h);
		h += 4;
	}

	/* At most one of the following ends the headers. */
	if (layout & (SXRC_ATOMICETH | SXRC_ATOMICACKETH))
		p->operand = get_unaligned_be64(h);
	if (layout & SXRC_ATOMICETH)
		p->compare = get_unaligned_be64(h + 8);
	if (layout & SXRC_IMMDT)
		memcpy(&p->immediate, h, sizeof(p->immediate));
	if (layout & SXRC_IETH)
		p->invalidate_rkey = get_unaligned_be32(h);
	if (layout & SXRC_OPERAND)
		memcpy(&p->operand, h, sizeof(p->operand));
	if (layout & SXRC_NONCE)
		p->nonce = get_unaligned_be64(h);
	if (layout & SXRC_BITMAP) {
		p->bitmap[1] = get_unaligned_be64(h);
		p->bitmap[0] = get_unaligned_be64(h + 8);
	}
	return 0;
}

/**
 * sxrc_packet_parse() - read one packet's transport headers
 * @p: the result
 * @headers: the BTH; min(@size, SXRC_MAX_HEADER_SIZE) bytes must be readable
 * @size: of the whole packet, from the BTH through the ICRC
 *
 * Return: 0, -EPROTONOSUPPORT for an unknown opcode or version, or -EMSGSIZE if
 * @size does not suit the opcode.
 */
int sxrc_packet_parse(struct sxrc_packet *p, const u8 *headers, u32 size)
{
	const struct sxrc_opcode_info *info;
	u32 overhead;

	if (size < SXRC_BTH_SIZE + SXRC_ICRC_SIZE || size % 4)
		return -EMSGSIZE;

	*p = (struct sxrc_packet) {
		.count = 1,
		.opcode = headers[0],
		.solicited = headers[1] & BTH_SOLICITED,
		.pkey = get_unaligned_be16(headers + 2),
		.congested = headers[4] & BTH_BECN,
		.dest_qpn = get_unaligned_be24(headers + 5),
		.ack_request = headers[8] & BTH_ACK_REQUEST,
		.psn = get_unaligned_be24(headers + 9),
	};
	info = sxrc_packet_info(p);
	if (!info->name || headers[1] & BTH_VERSION)
		return -EPROTONOSUPPORT;

	overhead = info->header_size + (headers[1] >> BTH_PAD_SHIFT & 3) + SXRC_ICRC_SIZE;
	if (size < overhead)
		return -EMSGSIZE;
	p->length = size - overhead;
	if (p->length > (info->layout & SXRC_PAYLOAD ? SXRC_MAX_MTU : 0))
		return -EMSGSIZE;

	if (info->header_size == SXRC_BTH_SIZE)
		return 0;
	return parse_extensions(p, info->layout, headers + SXRC_BTH_SIZE);
}

static void build_extensions(const struct sxrc_packet *p, u32 layout, u8 *h)
{
	if (layout & SXRC_XRCETH) {
		put_unaligned_be32(p->srqn & SXRC_24_BITS, h);
		h += 4;
	}
	if (layout & SXRC_DETH) {
		put_unaligned_be32(p->qkey, h);
		put_unaligned_be32(p->src_qpn & SXRC_24_BITS, h + 4);
		h += 8;
	}
	if (layout & SXRC_RDMETH) {
		h[0] = SXRC_RDM_VERSION;
		put_unaligned_be24(p->base_psn, h + 1);
		put_unaligned_be64(p->cookie, h + 4);
		h += 12;
	}
	if (layout & SXRC_FETH) {
		put_unaligned_be32(p->level << FETH_LEVEL_SHIFT | p->placement, h);
		h += 4;
	}
	if (layout & (SXRC_RETH | SXRC_ATOMICETH)) {
		put_unaligned_be64(p->va, h);
		put_unaligned_be32(p->rkey, h + 8);
		h += 12;
	}
	if (layout & SXRC_RETH) {
		put_unaligned_be32(p->dma_length, h);
		h += 4;
	}
	if (layout & SXRC_AETH) {
		h[0] = p->syndrome;
		put_unaligned_be24(p->msn, h + 1);
		h += 4;
	}
	if (layout & SXRC_HELD) {
		put_unaligned_be16(p->held, h);
		put_unaligned_be16(p->reach, h + 2);
		h += 4;
	}
	if (layout & SXRC_FEATURES) {
		put_unaligned_be32(p->features, h);
		h += 4;
	}

	if (layout & (SXRC_ATOMICETH | SXRC_ATOMICACKETH))
		put_unaligned_be64(p->operand, h);
	if (layout & SXRC_ATOMICETH)
		put_unaligned_be64(p->compare, h + 8);
	if (layout & SXRC_IMMDT)
		memcpy(h, &p->immediate, sizeof(p->immediate));
	if (layout & SXRC_IETH)
		put_unaligned_be32(p->invalidate_rkey, h);
	if (layout & SXRC_OPERAND)
		memcpy(h, &p->operand, sizeof(p->operand));
	if (layout & SXRC_NONCE)
		put_unaligned_be64(p->nonce, h);
	if (layout & SXRC_BITMAP) {
		put_unaligned_be64(p->bitmap[1], h);
		put_unaligned_be64(p->bitmap[0], h + 8);
	}
}

/* Write the headers of a single packet: its opcode's header_size bytes. */
void sxrc_packet_build(const struct sxrc_packet *p, u8 *headers)
{
	headers[0] = p->opcode;
	/* Without an alternate path, a QP is always in the migrated state. A CNP has none. */
	headers[1] = (p->solicited ? BTH_SOLICITED : 0) |
		     (p->opcode == SXRC_CONGESTION_NOTIFICATION ? 0 : BTH_MIGRATED) |
		     sxrc_padding(p->length) << BTH_PAD_SHIFT;
	put_unaligned_be16(p->pkey, headers + 2);
	put_unaligned_be32((p->congested ? BTH_BECN << 24 : 0) | (p->dest_qpn & SXRC_24_BITS),
			   headers + 4);
	headers[8] = p->ack_request ? BTH_ACK_REQUEST : 0;
	put_unaligned_be24(p->psn, headers + 9);
	if (sxrc_packet_info(p)->header_size > SXRC_BTH_SIZE)
		build_extensions(p, sxrc_packet_info(p)->layout, headers + SXRC_BTH_SIZE);
}

/* Narrow a burst to the @count packets that follow its first @skip. */
void sxrc_packet_slice(struct sxrc_packet *p, u32 skip, u32 count)
{
	bool end = skip + count == p->count;

	p->opcode = sxrc_opcode_part(p->opcode, !skip, end);
	p->psn = (p->psn + skip) & SXRC_24_BITS;
	p->length = end ? p->length - skip * p->mtu : count * p->mtu;
	p->count = count;
	p->solicited &= end;
	p->ack_request &= end;
}

/*
 * Add a single packet to a burst, if it is the next of the same message and not its last,
 * whose opcode and headers would change the burst's. Returns whether it was added.
 */
bool sxrc_packet_append(struct sxrc_packet *burst, const struct sxrc_packet *p)
{
	if (sxrc_packet_has(burst, SXRC_LAST) || burst->ack_request || !p->length ||
	    p->opcode != sxrc_opcode_part(burst->opcode, false, false) ||
	    p->psn != ((burst->psn + burst->count) & SXRC_24_BITS) ||
	    p->length * burst->count != burst->length || p->length % 4 ||
	    p->dest_qpn != burst->dest_qpn || p->pkey != burst->pkey || p->srqn != burst->srqn)
		return false;

	burst->mtu = p->length;
	burst->length += p->length;
	burst->count++;
	burst->ack_request = p->ack_request;
	return true;
}
