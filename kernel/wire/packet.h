/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The transport headers of a RoCEv2 packet, parsed once into a structure.
 *
 * One structure can also stand for a burst of consecutive packets of a message,
 * as if the MTU were large enough to hold them all: First, Middle and Last
 * together read as Only. sxrc_packet_slice() cuts such a burst apart.
 */
#ifndef SXRC_WIRE_PACKET_H
#define SXRC_WIRE_PACKET_H

#include "wire/opcode.h"

#define SXRC_ICRC_SIZE		4
#define SXRC_MAX_MTU		4096
#define SXRC_24_BITS		0xffffff	/* PSNs, MSNs, QP and SRQ numbers */
#define SXRC_GSI_QPN		1
#define SXRC_MULTICAST_QPN	0xffffff
#define SXRC_DEFAULT_PKEY	0xffff
#define SXRC_RDM_VERSION	1
#define SXRC_HELLO_QPN		0		/* RoCE has no QP 0: others drop it in silence */
#define SXRC_BITMAP_BITS	128

/* What a device announces in a HELLO. docs/extensions.md specifies each. */
enum sxrc_feature {
	SXRC_FEATURE_SELECTIVE	= BIT(0),
	SXRC_FEATURE_ECN	= BIT(1),
	SXRC_FEATURE_BLOCKS	= BIT(2),	/* only in the reply to a HELLO that came in one */
};

/* The AETH's syndrome: a kind in the top bits, and a code in the low five. */
enum sxrc_syndrome {
	SXRC_SYNDROME_ACK	= 0x00,
	SXRC_SYNDROME_RNR	= 0x20,
	SXRC_SYNDROME_NAK	= 0x60,
	SXRC_SYNDROME_KIND	= 0x60,
	SXRC_SYNDROME_CODE	= 0x1f,

	SXRC_ACK_NO_CREDITS	= 0x1f,
	SXRC_NAK_SEQUENCE	= 0x60,
	SXRC_NAK_INVALID	= 0x61,
	SXRC_NAK_ACCESS		= 0x62,
	SXRC_NAK_OPERATION	= 0x63,
	SXRC_NAK_INVALID_RD	= 0x64,

	/* Reliable datagrams have their own. */
	SXRC_RDM_NAK_LENGTH	= 0x61,
	SXRC_RDM_NAK_QKEY	= 0x62,
	SXRC_RDM_NAK_RECEIVE	= 0x63,
	SXRC_RDM_NAK_COOKIE	= 0x64,
	SXRC_RDM_NAK_FULL	= 0x65,
};

/* Whether an RC or XRC responder that sends this has failed. */
static inline bool sxrc_syndrome_is_fatal(u8 syndrome)
{
	return syndrome >= SXRC_NAK_INVALID && syndrome <= SXRC_NAK_INVALID_RD;
}

struct sxrc_packet {
	u32 count;		/* packets in the burst */
	u32 mtu;		/* payload of each but the last */
	u32 length;		/* payload of them all, without padding */

	/* BTH. The two flags belong to the last packet of a burst. */
	u32 dest_qpn;
	u32 psn;
	u16 pkey;
	u8 opcode;
	bool solicited;
	bool ack_request;
	bool congested;		/* BECN */

	/* The rest is valid where the opcode's layout has the header. */
	u8 placement, level;	/* FETH */
	u8 syndrome;		/* AETH */
	u32 msn;
	u32 srqn;		/* XRCETH */
	u32 qkey, src_qpn;	/* DETH */
	union {
		__be32 immediate;
		u32 invalidate_rkey;
	};
	union {
		struct {	/* RETH, AtomicETH and AtomicAckETH */
			u64 va;
			u32 rkey;
			u32 dma_length;
			u64 operand;	/* to swap in, to add, or the original */
			u64 compare;
		};
		struct {	/* sxrc's own opcodes */
			u64 cookie;
			union {
				u32 base_psn;
				u32 features;
				struct {
					u16 held;	/* packets with payload */
					u16 reach;	/* PSNs, up to the last held */
				};
			};
			union {
				u64 nonce;
				u64 bitmap[2];
			};
		};
	};
};

static inline const struct sxrc_opcode_info *sxrc_packet_info(const struct sxrc_packet *p)
{
	return &sxrc_opcodes[p->opcode];
}

static inline bool sxrc_packet_has(const struct sxrc_packet *p, u32 layout)
{
	return sxrc_packet_info(p)->layout & layout;
}

/* Whether it is one packet with data, and its message goes on. */
static inline bool sxrc_packet_is_part(const struct sxrc_packet *p)
{
	return p->count == 1 && sxrc_packet_has(p, SXRC_PAYLOAD) && !sxrc_packet_has(p, SXRC_LAST);
}

/* A limited member of the partition counts too. */
static inline bool sxrc_pkey_is_default(u16 pkey)
{
	return (pkey | 0x8000) == SXRC_DEFAULT_PKEY;
}

static inline u32 sxrc_padding(u32 length)
{
	return -length & 3;
}

static inline bool sxrc_bitmap_has(const u64 *bitmap, u32 index)
{
	return index < SXRC_BITMAP_BITS && bitmap[index / 64] >> index % 64 & 1;
}

/* A FLUSH asks for one placement or both, of a range or of the whole region. */
#define SXRC_FLUSH_GLOBAL	1
#define SXRC_FLUSH_PERSISTENT	2
#define SXRC_FLUSH_WHOLE_REGION	1

static inline bool sxrc_flush_is_valid(u32 placement, u32 level)
{
	return placement && placement <= (SXRC_FLUSH_GLOBAL | SXRC_FLUSH_PERSISTENT) &&
	       level <= SXRC_FLUSH_WHOLE_REGION;
}

/* How far @psn lies ahead of @base, or behind it, modulo 2^24. */
static inline s32 sxrc_psn_distance(u32 psn, u32 base)
{
	return sign_extend32(psn - base, 23);
}

int sxrc_packet_parse(struct sxrc_packet *p, const u8 *headers, u32 size);
void sxrc_packet_build(const struct sxrc_packet *p, u8 *headers);
bool sxrc_packet_append(struct sxrc_packet *burst, const struct sxrc_packet *p);
void sxrc_packet_slice(struct sxrc_packet *p, u32 skip, u32 count);

/* The bytes that a burst takes on the wire, counting from BTH through ICRC. */
static inline u32 sxrc_packet_size(const struct sxrc_packet *p)
{
	u32 size = p->length + sxrc_padding(p->length) + p->count * SXRC_ICRC_SIZE;

	if (p->count == 1)
		return size + sxrc_packet_info(p)->header_size;

	return size + sxrc_opcodes[sxrc_opcode_part(p->opcode, true, false)].header_size +
	       sxrc_opcodes[sxrc_opcode_part(p->opcode, false, false)].header_size * (p->count - 2) +
	       sxrc_opcodes[sxrc_opcode_part(p->opcode, false, true)].header_size;
}

#endif /* SXRC_WIRE_PACKET_H */
