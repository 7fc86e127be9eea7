// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The parser and the builder, against bytes that were written out independently. */
#include "sim.h"

#define VA	0x0102030405060708
#define RKEY	0xa1a2a3a4
#define BTH(code) .count = 1, .opcode = code, .pkey = 0xffff, .dest_qpn = 0x11, .psn = 0xabcdef
#define ADDRESS	"0102030405060708 a1a2a3a4 "
#define DATAGRAM "11223344 00000022 "
#define RDM	.qkey = 0x11223344, .src_qpn = 0x22, .base_psn = 7, .cookie = VA
#define RDMETH	DATAGRAM "01000007 0102030405060708 "

static const struct {
	struct sxrc_packet packet;
	const char *hex;
} vectors[] = {
	{ { BTH(0xa4), .srqn = 0x123456, .length = 5, .solicited = true, .ack_request = true },
	  "a4f0ffff 00000011 80abcdef 00123456" },
	{ { BTH(0xa7), .srqn = 9, .length = 256 },
	  "a740ffff 00000011 00abcdef 00000009" },
	{ { BTH(0xab), .srqn = 9, .va = VA, .rkey = RKEY, .dma_length = 2, .length = 2,
	    .immediate = 0x77777777 },
	  "ab60ffff 00000011 00abcdef 00000009 " ADDRESS "00000002 77777777" },
	{ { BTH(0xb3), .srqn = 9, .va = VA, .rkey = RKEY, .operand = 1, .compare = 2 },
	  "b340ffff 00000011 00abcdef 00000009 " ADDRESS "0000000000000001 0000000000000002" },
	{ { BTH(0xb2), .syndrome = 0x1f, .msn = 0x010203, .operand = VA },
	  "b240ffff 00000011 00abcdef 1f010203 0102030405060708" },
	{ { BTH(0xae), .length = 4 },
	  "ae40ffff 00000011 00abcdef" },
	{ { BTH(0x17), .invalidate_rkey = RKEY },
	  "1740ffff 00000011 00abcdef a1a2a3a4" },
	{ { BTH(0x1c), .placement = 2, .level = 1, .va = VA, .rkey = RKEY, .dma_length = 3 },
	  "1c40ffff 00000011 00abcdef 00000012 " ADDRESS "00000003" },
	{ { BTH(0x64), .qkey = 0x11223344, .src_qpn = 0x22 },
	  "6440ffff 00000011 00abcdef " DATAGRAM },
	{ { BTH(0xc1), RDM, .immediate = 0x77777777, .length = 1 },
	  "c170ffff 00000011 00abcdef " RDMETH "77777777" },
	{ { BTH(0xc2), RDM, .bitmap = { 1, 2 } },
	  "c240ffff 00000011 00abcdef " RDMETH "0000000000000002 0000000000000001" },
	{ { BTH(0xc3), RDM, .syndrome = 0x61 },
	  "c340ffff 00000011 00abcdef " RDMETH "61000000" },
	{ { BTH(0xc4), RDM, .nonce = 3 },
	  "c440ffff 00000011 00abcdef " RDMETH "0000000000000003" },
};

static u32 from_hex(const char *hex, u8 *bytes)
{
	u32 size = 0;

	for (int used; sscanf(hex, " %2hhx%n", bytes + size, &used) == 1; hex += used)
		size++;
	return size;
}

DIRECTED(known_headers)
{
	for (u32 i = 0; i < ARRAY_SIZE(vectors); i++) {
		const struct sxrc_packet *p = &vectors[i].packet;
		u8 expected[SXRC_MAX_HEADER_SIZE + 1], built[SXRC_MAX_HEADER_SIZE];
		u32 size = from_hex(vectors[i].hex, expected);
		struct sxrc_packet parsed;

		CHECK_EQ(sxrc_packet_info(p)->header_size, size);
		sxrc_packet_build(p, built);
		CHECK(!memcmp(built, expected, size));

		CHECK(!sxrc_packet_parse(&parsed, expected, sxrc_packet_size(p)));
		CHECK_EQ(parsed.length, p->length);
		sxrc_packet_build(&parsed, built);
		CHECK(!memcmp(built, expected, size));
	}
}

/* The parser gets no more bytes than it may read, so ASan sees any overrun. */
static int parse(const u8 *headers, u32 size)
{
	u32 readable = min_t(u32, size, SXRC_MAX_HEADER_SIZE);
	u8 *copy = memcpy(malloc(readable), headers, readable);
	struct sxrc_packet p;
	int err = sxrc_packet_parse(&p, copy, size);

	free(copy);
	return err;
}

DIRECTED(every_opcode_at_every_size)
{
	u8 h[SXRC_MAX_HEADER_SIZE];

	for (u32 opcode = 0; opcode < 256; opcode++) {
		const struct sxrc_opcode_info *info = &sxrc_opcodes[opcode];
		u32 pad = info->layout & SXRC_PAYLOAD ? random_below(4) : 0;
		u32 least = info->header_size + pad + SXRC_ICRC_SIZE;
		u32 most = least + (info->layout & SXRC_PAYLOAD ? SXRC_MAX_MTU : 0);

		random_fill(h, sizeof(h));
		h[0] = opcode;
		h[1] = pad << 4;
		h[SXRC_BTH_SIZE + 8] = SXRC_RDM_VERSION;
		CHECK(info->header_size <= SXRC_MAX_HEADER_SIZE);
		if (!info->name) {
			CHECK(parse(h, 64) == -EPROTONOSUPPORT);
			continue;
		}
		CHECK(sxrc_operation_name(info->operation));
		for (u32 size = 0; size < 4200; size = size == 80 ? 4090 : size + 1)
			CHECK_EQ(-parse(h, size),
				 size % 4 || size < least || size > most ? EMSGSIZE : 0);
	}
}

DIRECTED(unknown_versions)
{
	u8 h[SXRC_MAX_HEADER_SIZE] = { SXRC_SEND_ONLY, random_between(1, 15) };

	CHECK(parse(h, 64) == -EPROTONOSUPPORT);
	h[0] = SXRC_RDM_SEND;
	h[1] = 0;
	h[SXRC_BTH_SIZE + 8] = SXRC_RDM_VERSION + 1;
	CHECK(parse(h, 64) == -EPROTONOSUPPORT);
}

DIRECTED(xrceth_in_every_request_and_no_response)
{
	for (u32 code = 0; code < 32; code++) {
		const struct sxrc_opcode_info *rc = &sxrc_opcodes[code];
		const struct sxrc_opcode_info *xrc = &sxrc_opcodes[0xa0 + code];
		bool response = code >= 0x0d && code <= 0x12;

		CHECK_EQ(!xrc->name, !rc->name);
		if (rc->name)
			CHECK_EQ(xrc->header_size, rc->header_size + (response ? 0 : 4));
	}
}

static u32 icrc(const u8 *ip, u32 outer, u16 segment)
{
	const u8 *bth = ip + outer;

	return ~sxrc_crc32(sxrc_icrc_start(ip, bth, segment, 20), bth + SXRC_BTH_SIZE, 4);
}

#define NETWORK   "20010db8 00000000 00000000 000000"
#define SEND_SXRC "c00112b7 001c0000 0440ffff 00000011 80000005 73787263"

/* scapy computed the first value, and zlib the second from a masked packet. */
DIRECTED(known_icrcs)
{
	u8 v4[64], v6[80];

	from_hex("45680030 12344000 40110000 c0000201 c0000202 " SEND_SXRC, v4);
	from_hex("66812345 001c1140 " NETWORK "01 " NETWORK "02 " SEND_SXRC, v6);
	CHECK_EQ(icrc(v4, 28, 0), 0xa7f44561);
	CHECK_EQ(icrc(v6, 48, 0), 0x8e52b27b);

	/* A router may change TOS, TTL and congestion bits. GSO counts the ID up. */
	v4[1] = random_u64();
	v4[8] = random_u64();
	v4[28 + 4] = random_u64();
	v4[5] -= 3;
	CHECK_EQ(icrc(v4, 28, 3), 0xa7f44561);
	CHECK(icrc(v4, 28, 0) != 0xa7f44561);
}

DIRECTED(ipv4_grh_has_a_valid_checksum)
{
	struct sxrc_path path = { .hop_limit = random_u64(), .traffic_class = random_u64() };
	u8 grh[SXRC_GRH_SIZE];
	u32 sum = 0;

	random_fill(path.local + 12, 4);
	random_fill(path.remote + 12, 4);
	put_unaligned_be16(0xffff, path.remote + 10);
	sxrc_grh_build(grh, &path, random_below(SXRC_MAX_MTU));
	for (u32 i = 0; i < SXRC_GRH_SIZE; i += 2)
		sum += get_unaligned_be16(grh + i);
	CHECK_EQ(sum % 0xffff, 0);
	CHECK(!memcmp(grh + 32, path.remote + 12, 4));
	CHECK(!memcmp(grh + 36, path.local + 12, 4));
}
