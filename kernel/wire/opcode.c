// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/opcode.h"

#define SIZE_IF(layout, header, size) (!!((layout) & SXRC_##header) * (size))

#define HEADER_SIZE(l)								\
	(SXRC_BTH_SIZE + SIZE_IF(l, XRCETH, 4) + SIZE_IF(l, DETH, 8) +		\
	 SIZE_IF(l, RDMETH, 12) + SIZE_IF(l, FETH, 4) + SIZE_IF(l, RETH, 16) +	\
	 SIZE_IF(l, ATOMICETH, 28) + SIZE_IF(l, AETH, 4) +			\
	 SIZE_IF(l, ATOMICACKETH, 8) + SIZE_IF(l, IMMDT, 4) +			\
	 SIZE_IF(l, IETH, 4) + SIZE_IF(l, OPERAND, 8) + SIZE_IF(l, NONCE, 8) +	\
	 SIZE_IF(l, HELD, 4) + SIZE_IF(l, FEATURES, 4) + SIZE_IF(l, BITMAP, 16))

#define INFO(text, svc, op, l) { text, l, SXRC_##svc, op, HEADER_SIZE(l) }

#define AT(svc, code)		(SXRC_PREFIX_##svc | SXRC_##code)
#define ENTRY(svc, code, op, l)	INFO(#svc "_" #code, svc, op, l)

/* XRC is RC with an XRCETH in every request, and in no response. */
#define REQUEST(code, op, l)							\
	[AT(RC, code)] = ENTRY(RC, code, SXRC_OP_##op, l),			\
	[AT(XRC, code)] = ENTRY(XRC, code, SXRC_OP_##op, (l) | SXRC_XRCETH)
#define RESPONSE(code, op, l)							\
	[AT(RC, code)] = ENTRY(RC, code, SXRC_OP_##op, (l) | SXRC_RESPONSE),	\
	[AT(XRC, code)] = ENTRY(XRC, code, SXRC_OP_##op, (l) | SXRC_RESPONSE)
#define CONNECTED(code, op, l)							\
	[AT(RC, code)] = ENTRY(RC, code, SXRC_OP_##op, l),			\
	[AT(UC, code)] = ENTRY(UC, code, SXRC_OP_##op, l),			\
	[AT(XRC, code)] = ENTRY(XRC, code, SXRC_OP_##op, (l) | SXRC_XRCETH)
#define DATAGRAM(code, op, l)							\
	[AT(UD, code)] = ENTRY(UD, code, SXRC_OP_##op, (l) | SXRC_DETH)
#define RDM(code, op, l)							\
	[SXRC_RDM_##code] = INFO("RDM_" #code, RDM, SXRC_OP_##op,		\
				 (l) | SXRC_DETH | SXRC_RDMETH)
#define SACK(svc)								\
	[SXRC_##svc##_SACK] = INFO(#svc "_SACK", svc, SXRC_OP_ACK,		\
				   WHOLE | SXRC_RESPONSE | SXRC_AETH | SXRC_HELD | SXRC_BITMAP)
#define HELLO(code, l)								\
	[SXRC_##code] = INFO(#code, DEVICE, SXRC_OP_HELLO, (l) | SXRC_FEATURES | SXRC_NONCE)

#define WHOLE	(SXRC_FIRST | SXRC_LAST)
#define FIRST	(SXRC_PAYLOAD | SXRC_FIRST)
#define MIDDLE	SXRC_PAYLOAD
#define LAST	(SXRC_PAYLOAD | SXRC_LAST)
#define ONLY	(SXRC_PAYLOAD | WHOLE)

const struct sxrc_opcode_info sxrc_opcodes[256] = {
	CONNECTED(SEND_FIRST,		SEND,		FIRST),
	CONNECTED(SEND_MIDDLE,		SEND,		MIDDLE),
	CONNECTED(SEND_LAST,		SEND,		LAST),
	CONNECTED(SEND_LAST_IMM,	SEND,		LAST | SXRC_IMMDT),
	CONNECTED(SEND_ONLY,		SEND,		ONLY),
	CONNECTED(SEND_ONLY_IMM,	SEND,		ONLY | SXRC_IMMDT),
	CONNECTED(WRITE_FIRST,		WRITE,		FIRST | SXRC_RETH),
	CONNECTED(WRITE_MIDDLE,		WRITE,		MIDDLE),
	CONNECTED(WRITE_LAST,		WRITE,		LAST),
	CONNECTED(WRITE_LAST_IMM,	WRITE,		LAST | SXRC_IMMDT),
	CONNECTED(WRITE_ONLY,		WRITE,		ONLY | SXRC_RETH),
	CONNECTED(WRITE_ONLY_IMM,	WRITE,		ONLY | SXRC_RETH | SXRC_IMMDT),

	REQUEST(SEND_LAST_INV,		SEND,		LAST | SXRC_IETH),
	REQUEST(SEND_ONLY_INV,		SEND,		ONLY | SXRC_IETH),
	REQUEST(READ_REQUEST,		READ,		WHOLE | SXRC_RETH),
	REQUEST(COMPARE_SWAP,		COMPARE_SWAP,	WHOLE | SXRC_ATOMICETH),
	REQUEST(FETCH_ADD,		FETCH_ADD,	WHOLE | SXRC_ATOMICETH),
	REQUEST(FLUSH,			FLUSH,		WHOLE | SXRC_FETH | SXRC_RETH),
	REQUEST(ATOMIC_WRITE,		ATOMIC_WRITE,	WHOLE | SXRC_RETH | SXRC_OPERAND),

	RESPONSE(READ_RESPONSE_FIRST,	READ_RESPONSE,	FIRST | SXRC_AETH),
	RESPONSE(READ_RESPONSE_MIDDLE,	READ_RESPONSE,	MIDDLE),
	RESPONSE(READ_RESPONSE_LAST,	READ_RESPONSE,	LAST | SXRC_AETH),
	RESPONSE(READ_RESPONSE_ONLY,	READ_RESPONSE,	ONLY | SXRC_AETH),
	RESPONSE(ACK,			ACK,		WHOLE | SXRC_AETH),
	RESPONSE(ATOMIC_ACK,		ATOMIC_ACK,	WHOLE | SXRC_AETH | SXRC_ATOMICACKETH),

	DATAGRAM(SEND_ONLY,		SEND,		ONLY),
	DATAGRAM(SEND_ONLY_IMM,		SEND,		ONLY | SXRC_IMMDT),

	RDM(SEND,			SEND,		ONLY),
	RDM(SEND_IMM,			SEND,		ONLY | SXRC_IMMDT),
	RDM(OPEN,			OPEN,		WHOLE | SXRC_NONCE),
	RDM(OPENED,			OPENED,		WHOLE | SXRC_RESPONSE | SXRC_NONCE),
	RDM(ACK,			ACK,		WHOLE | SXRC_RESPONSE | SXRC_BITMAP),
	RDM(NAK,			NAK,		WHOLE | SXRC_RESPONSE | SXRC_AETH),

	SACK(RC),
	SACK(XRC),
	/* Later versions may add to these, which is parsed as payload. */
	HELLO(HELLO,					ONLY),
	HELLO(HELLO_REPLY,				ONLY | SXRC_RESPONSE),

	/* Its sixteen reserved bytes are parsed as payload. */
	[SXRC_CONGESTION_NOTIFICATION] = INFO("CNP", CNP, SXRC_OP_CONGESTION, ONLY),
};

static u8 only_to_last(u8 code)
{
	switch (code) {
	case SXRC_SEND_ONLY:
		return SXRC_SEND_LAST;
	case SXRC_SEND_ONLY_IMM:
		return SXRC_SEND_LAST_IMM;
	case SXRC_SEND_ONLY_INV:
		return SXRC_SEND_LAST_INV;
	case SXRC_WRITE_ONLY:
		return SXRC_WRITE_LAST;
	case SXRC_WRITE_ONLY_IMM:
		return SXRC_WRITE_LAST_IMM;
	default:
		return SXRC_READ_RESPONSE_LAST;
	}
}

/*
 * The opcode for a part of what @opcode describes, given whether that part
 * includes the @start and the @end of it.
 */
u8 sxrc_opcode_part(u8 opcode, bool start, bool end)
{
	const struct sxrc_opcode_info *info = &sxrc_opcodes[opcode];
	u32 position = info->layout & ((start ? SXRC_FIRST : 0) | (end ? SXRC_LAST : 0));
	u8 prefix = opcode & SXRC_PREFIX_MASK;

	if (position == (info->layout & WHOLE))
		return opcode;
	if (position == SXRC_LAST)
		return prefix | only_to_last(opcode - prefix);

	switch (info->operation) {
	case SXRC_OP_SEND:
		return prefix | (position ? SXRC_SEND_FIRST : SXRC_SEND_MIDDLE);
	case SXRC_OP_WRITE:
		return prefix | (position ? SXRC_WRITE_FIRST : SXRC_WRITE_MIDDLE);
	default:
		return prefix | (position ? SXRC_READ_RESPONSE_FIRST : SXRC_READ_RESPONSE_MIDDLE);
	}
}

const char *sxrc_operation_name(enum sxrc_operation operation)
{
	static const char * const names[] = {
		[SXRC_OP_SEND]		= "SEND",
		[SXRC_OP_WRITE]		= "WRITE",
		[SXRC_OP_READ]		= "READ",
		[SXRC_OP_COMPARE_SWAP]	= "COMPARE_SWAP",
		[SXRC_OP_FETCH_ADD]	= "FETCH_ADD",
		[SXRC_OP_FLUSH]		= "FLUSH",
		[SXRC_OP_ATOMIC_WRITE]	= "ATOMIC_WRITE",
		[SXRC_OP_READ_RESPONSE]	= "READ_RESPONSE",
		[SXRC_OP_ACK]		= "ACK",
		[SXRC_OP_ATOMIC_ACK]	= "ATOMIC_ACK",
		[SXRC_OP_NAK]		= "NAK",
		[SXRC_OP_OPEN]		= "OPEN",
		[SXRC_OP_OPENED]	= "OPENED",
		[SXRC_OP_CONGESTION]	= "CNP",
		[SXRC_OP_HELLO]		= "HELLO",
	};

	return names[operation];
}

/* RC_SEND_ONLY also goes by SEND_ONLY and by SEND, in either case. */
bool sxrc_opcode_is_named(u8 opcode, const char *name)
{
	const struct sxrc_opcode_info *info = &sxrc_opcodes[opcode];
	const char *prefix_end = info->name ? strchr(info->name, '_') : NULL;

	return info->name && (!strcasecmp(name, info->name) ||
			      (prefix_end && !strcasecmp(name, prefix_end + 1)) ||
			      !strcasecmp(name, sxrc_operation_name(info->operation)));
}
