/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Packets built by hand, from the client's address to the server's, and a tap
 * on the server's interface. Nothing here shares code with the module.
 */
#ifndef TEST_WIRE_H
#define TEST_WIRE_H

enum wire_opcode {
	OP_SEND_FIRST		= 0x00,
	OP_SEND_MIDDLE		= 0x01,
	OP_SEND_LAST		= 0x02,
	OP_SEND_ONLY		= 0x04,
	OP_WRITE_FIRST		= 0x06,
	OP_WRITE_LAST		= 0x08,
	OP_WRITE_ONLY		= 0x0a,
	OP_READ_REQUEST		= 0x0c,
	OP_READ_RESPONSE_ONLY	= 0x10,
	OP_ACK			= 0x11,
	OP_FETCH_ADD		= 0x14,
	OP_UD_SEND_ONLY		= 0x64,
	OP_CNP			= 0x81,
};

#define BTH_SIZE	12
#define ICRC_SIZE	4
#define AETH_ACK	0x1f000000
#define AETH_NAK_PSN	0x60000000

struct packet {
	size_t size;
	uint32_t icrc_error;	/* the bits to flip in the ICRC */
	uint8_t bytes[4400];
};

/* The BTH of request number @nth to the server's QP, in its transport. */
struct packet packet_to(const struct pair *pair, enum wire_opcode opcode, uint32_t nth);
/* The same and, for XRC or UD, the header that always follows. */
struct packet request_to(const struct pair *pair, enum wire_opcode opcode, uint32_t nth);
void packet_add32(struct packet *packet, uint32_t value);
/* The address and key of a RETH or an AtomicETH. */
void packet_add_target(struct packet *packet, const struct pair *pair, size_t offset);
/* fill()'s bytes and their padding. */
void packet_add_data(struct packet *packet, size_t length, uint64_t seed);

/* Sends it with an ICRC, or else as it is. */
void inject(const struct packet *packet);
void inject_bare(const struct packet *packet);

int tap_open(void);
/* Waits for a RoCEv2 packet to arrive, and returns it from its IP header on. */
struct packet tap_next(int tap);

#endif /* TEST_WIRE_H */
