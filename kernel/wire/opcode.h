/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The one table of opcodes: which service each belongs to, what it does, and
 * which headers follow its BTH.
 */
#ifndef SXRC_WIRE_OPCODE_H
#define SXRC_WIRE_OPCODE_H

#include "compat/base.h"

enum sxrc_service {
	SXRC_RC,
	SXRC_UC,
	SXRC_UD,
	SXRC_XRC,
	SXRC_RDM,
	SXRC_CNP,
	SXRC_DEVICE,		/* between two devices, for no QP */
};

enum sxrc_operation {
	SXRC_OP_SEND,
	SXRC_OP_WRITE,
	SXRC_OP_READ,
	SXRC_OP_COMPARE_SWAP,
	SXRC_OP_FETCH_ADD,
	SXRC_OP_FLUSH,
	SXRC_OP_ATOMIC_WRITE,
	SXRC_OP_READ_RESPONSE,
	SXRC_OP_ACK,
	SXRC_OP_ATOMIC_ACK,
	SXRC_OP_NAK,
	SXRC_OP_OPEN,
	SXRC_OP_OPENED,
	SXRC_OP_CONGESTION,
	SXRC_OP_HELLO,
};

/* An opcode is a service's prefix plus one of the values below. */
enum sxrc_opcode {
	SXRC_PREFIX_RC			= 0x00,
	SXRC_PREFIX_UC			= 0x20,
	SXRC_PREFIX_UD			= 0x60,
	SXRC_PREFIX_XRC			= 0xa0,
	SXRC_PREFIX_MASK		= 0xe0,

	SXRC_SEND_FIRST			= 0x00,
	SXRC_SEND_MIDDLE		= 0x01,
	SXRC_SEND_LAST			= 0x02,
	SXRC_SEND_LAST_IMM		= 0x03,
	SXRC_SEND_ONLY			= 0x04,
	SXRC_SEND_ONLY_IMM		= 0x05,
	SXRC_WRITE_FIRST		= 0x06,
	SXRC_WRITE_MIDDLE		= 0x07,
	SXRC_WRITE_LAST			= 0x08,
	SXRC_WRITE_LAST_IMM		= 0x09,
	SXRC_WRITE_ONLY			= 0x0a,
	SXRC_WRITE_ONLY_IMM		= 0x0b,
	SXRC_READ_REQUEST		= 0x0c,
	SXRC_READ_RESPONSE_FIRST	= 0x0d,
	SXRC_READ_RESPONSE_MIDDLE	= 0x0e,
	SXRC_READ_RESPONSE_LAST		= 0x0f,
	SXRC_READ_RESPONSE_ONLY		= 0x10,
	SXRC_ACK			= 0x11,
	SXRC_ATOMIC_ACK			= 0x12,
	SXRC_COMPARE_SWAP		= 0x13,
	SXRC_FETCH_ADD			= 0x14,
	SXRC_SEND_LAST_INV		= 0x16,
	SXRC_SEND_ONLY_INV		= 0x17,
	SXRC_FLUSH			= 0x1c,
	SXRC_ATOMIC_WRITE		= 0x1d,

	/* These take no prefix. */
	SXRC_CONGESTION_NOTIFICATION	= 0x81,
	SXRC_RDM_SEND			= 0xc0,
	SXRC_RDM_SEND_IMM		= 0xc1,
	SXRC_RDM_ACK			= 0xc2,
	SXRC_RDM_NAK			= 0xc3,
	SXRC_RDM_OPEN			= 0xc4,
	SXRC_RDM_OPENED			= 0xc5,
	SXRC_RC_SACK			= 0xc6,
	SXRC_XRC_SACK			= 0xc7,
	SXRC_HELLO			= 0xc8,
	SXRC_HELLO_REPLY		= 0xc9,
};

/* The headers in their order on the wire, then the packet's other traits. */
enum sxrc_layout {
	SXRC_XRCETH		= BIT(0),
	SXRC_DETH		= BIT(1),
	SXRC_RDMETH		= BIT(2),
	SXRC_FETH		= BIT(3),
	SXRC_RETH		= BIT(4),
	SXRC_ATOMICETH		= BIT(5),
	SXRC_AETH		= BIT(6),
	SXRC_ATOMICACKETH	= BIT(7),
	SXRC_IMMDT		= BIT(8),
	SXRC_IETH		= BIT(9),
	SXRC_OPERAND		= BIT(10),	/* an atomic write's 8 bytes */
	SXRC_HELD		= BIT(11),	/* a SACK's two counts */
	SXRC_FEATURES		= BIT(12),
	SXRC_NONCE		= BIT(13),
	SXRC_BITMAP		= BIT(14),

	SXRC_PAYLOAD		= BIT(16),
	SXRC_FIRST		= BIT(17),
	SXRC_LAST		= BIT(18),
	SXRC_RESPONSE		= BIT(19),
};

#define SXRC_BTH_SIZE		12
#define SXRC_MAX_HEADER_SIZE	48

struct sxrc_opcode_info {
	const char *name;	/* NULL if the opcode is not defined */
	u32 layout;		/* enum sxrc_layout */
	u8 service;
	u8 operation;
	u8 header_size;		/* the BTH and all that follows, but payload */
};

extern const struct sxrc_opcode_info sxrc_opcodes[256];

u8 sxrc_opcode_part(u8 opcode, bool start, bool end);
const char *sxrc_operation_name(enum sxrc_operation operation);
bool sxrc_opcode_is_named(u8 opcode, const char *name);

#endif /* SXRC_WIRE_OPCODE_H */
