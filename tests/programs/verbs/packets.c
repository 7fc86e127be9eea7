// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A peer played by hand: what is dropped, what is tolerated, what is refused. */
#include "lib/test.h"

static struct packet send_only(struct pair *p, uint32_t nth, size_t length)
{
	struct packet packet = request_to(p, p->client.ah ? OP_UD_SEND_ONLY : OP_SEND_ONLY, nth);

	packet_add_data(&packet, length, nth);
	return packet;
}

static void expect_delivery(struct pair *p, const struct packet *packet, uint32_t nth)
{
	uint32_t header = p->client.ah ? GRH_SIZE : 0;

	inject(packet);
	check_eq(expect_success(&p->server, 0).byte_len, header + 101);
	verify(p->server.buffer + header, 101, nth);
}

static void expect_drop(struct pair *p, void (*send)(const struct packet *),
			const struct packet *packet, const char *name)
{
	uint64_t before = counter("SERVER", name);

	step("%s: opcode %#x, %zu bytes", name, packet->bytes[0], packet->size);
	send(packet);
	wait_for(counter("SERVER", name) != before);
	check_eq(counter("SERVER", name), before + 1);
	expect_no_completion(&p->server);
	verify_blank(p->server.buffer, 8 * KIB);
}

static void wrong_icrc(void)
{
	struct packet packet;
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, 8 * KIB);
	packet = send_only(&p, 0, 101);
	for (packet.icrc_error = 1; packet.icrc_error; packet.icrc_error <<= 7)
		expect_drop(&p, inject, &packet, "drop_icrc");
	expect_delivery(&p, &packet, 0);
	pair_close(&p);
}

static void malformed(void)
{
	struct packet packet;
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, 8 * KIB);
	packet = send_only(&p, 0, 0);
	for (packet.size = 0; packet.size < BTH_SIZE + ICRC_SIZE; packet.size += 5)
		expect_drop(&p, inject_bare, &packet, "drop_malformed");

	packet = send_only(&p, 0, 8);
	packet.size--;
	expect_drop(&p, inject, &packet, "drop_malformed");
	packet = send_only(&p, 0, 4100);
	expect_drop(&p, inject, &packet, "drop_malformed");
	packet = send_only(&p, 0, 0);
	packet.bytes[1] |= 0x30;	/* padding without data */
	expect_drop(&p, inject, &packet, "drop_malformed");
	packet = send_only(&p, 0, 8);
	packet.bytes[1] |= 1;		/* the header's version */
	expect_drop(&p, inject, &packet, "drop_malformed");
	packet = request_to(&p, 0x1f, 0);
	expect_drop(&p, inject, &packet, "drop_malformed");
	packet = request_to(&p, OP_WRITE_ONLY, 0);
	packet_add_target(&packet, &p, 0);
	expect_drop(&p, inject, &packet, "drop_malformed");

	packet = send_only(&p, 0, 101);
	expect_delivery(&p, &packet, 0);
	pair_close(&p);
}

static void misdirected(void)
{
	struct packet packet;
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, 8 * KIB);
	packet = send_only(&p, 0, 101);
	packet.bytes[5] ^= 0x80;
	expect_drop(&p, inject, &packet, "drop_no_qp");
	packet = send_only(&p, 0, 101);
	packet.bytes[3] = 0x01;
	expect_drop(&p, inject, &packet, "drop_pkey");
	packet = send_only(&p, 0, 101);
	packet.bytes[0] = 0x24;		/* UC SEND Only */
	expect_drop(&p, inject, &packet, "drop_qp_type");

	packet = send_only(&p, 0, 101);
	if (p.client.ah) {
		packet.bytes[BTH_SIZE] ^= 1;
		expect_drop(&p, inject, &packet, "drop_qkey");
	} else {
		p.server.peer.gid = p.server.gid;
		end_connect(&p.server, p.server.peer);
		expect_drop(&p, inject, &packet, "drop_wrong_gid");
	}
	set_state(p.server.qp, IBV_QPS_RESET);
	expect_drop(&p, inject, &packet, "drop_qp_state");
	pair_close(&p);
}

/* What adapters send: CNPs, MigReq clear, reserved bits set. */
static void tolerated(void)
{
	struct packet packet;
	struct pair p;

	pair_open(&p);
	packet = packet_to(&p, OP_CNP, 0);
	packet.bytes[4] = 0x40;		/* BECN */
	packet.size += 16;
	expect_drop(&p, inject, &packet, "rp_cnp_handled");

	for (uint32_t nth = 0; nth < 2; nth++) {
		packet = send_only(&p, nth, 101);
		packet.bytes[1] ^= nth ? 0 : 0x40;
		packet.bytes[2] = nth ? 0x7f : 0xff;	/* a limited member */
		packet.bytes[4] = nth ? 0xc0 : 0;	/* FECN and BECN */
		if (is_xrc())
			packet.bytes[BTH_SIZE] = 0xff;
		post_receive(&p.server, 0, 200);
		expect_delivery(&p, &packet, nth);
	}
	pair_close(&p);
}

static void duplicates_execute_once(void)
{
	uint64_t before = counter("SERVER", "duplicate_request");
	struct packet send, add;
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, 200);
	post_receive(&p.server, 200, 200);
	*(uint64_t *)(p.server.buffer + 1000) = 5;
	send = send_only(&p, 0, 101);
	add = request_to(&p, OP_FETCH_ADD, 1);
	packet_add_target(&add, &p, 1000);
	packet_add32(&add, 0);
	packet_add32(&add, 3);
	add.size += 8;
	expect_delivery(&p, &send, 0);
	inject(&add);
	inject(&send);
	inject(&add);
	wait_for(counter("SERVER", "duplicate_request") == before + 2);
	check_eq(*(uint64_t *)(p.server.buffer + 1000), 8);
	pair_close(&p);
}

static void expect_refusal(struct pair *p, const struct packet *packet)
{
	step("opcode %#x, %zu bytes", packet->bytes[0], packet->size);
	inject(packet);
	expect_event(&p->server, IBV_EVENT_QP_REQ_ERR, p->server.qp);
	expect_failed(&p->server);
	verify_blank(p->server.buffer, options.size);
	pair_connect(p);
}

static struct packet write_packet(struct pair *p, enum wire_opcode opcode, uint32_t announced,
				  size_t length)
{
	struct packet packet = request_to(p, opcode, 0);

	packet_add_target(&packet, p, 0);
	packet_add32(&packet, announced);
	packet_add_data(&packet, length, 1);
	return packet;
}

static void protocol_violations(void)
{
	struct packet packet;
	struct pair p;

	options.mtu = IBV_MTU_256;
	pair_open(&p);
	packet = request_to(&p, OP_SEND_MIDDLE, 0);
	packet_add_data(&packet, 256, 1);
	expect_refusal(&p, &packet);
	packet = send_only(&p, 0, 257);
	expect_refusal(&p, &packet);
	packet = write_packet(&p, OP_WRITE_ONLY, 10, 11);
	expect_refusal(&p, &packet);
	packet = write_packet(&p, OP_WRITE_ONLY, 10, 9);
	expect_refusal(&p, &packet);
	packet = write_packet(&p, OP_WRITE_FIRST, 1000, 252);
	expect_refusal(&p, &packet);
	packet = write_packet(&p, OP_READ_REQUEST, UINT32_MAX, 0);
	expect_refusal(&p, &packet);
	pair_close(&p);
}

/* UC loses the message that a gap falls in, and no other. */
static void uc_gap(void)
{
	struct packet packet;
	struct pair p;

	options.mtu = IBV_MTU_256;
	pair_open(&p);
	post_receive(&p.server, 0, 1000);
	for (uint32_t nth = 0; nth < 3; nth += 2) {
		packet = request_to(&p, nth ? OP_SEND_LAST : OP_SEND_FIRST, nth);
		packet_add_data(&packet, 256, 9);
		inject(&packet);
	}
	packet = send_only(&p, 3, 101);
	expect_delivery(&p, &packet, 3);
	pair_close(&p);
}

/* Neither the padding nor anything else in a packet comes from kernel memory. */
static void padding_is_zero(void)
{
	int tap = tap_open();
	struct pair p;

	pair_open(&p);
	for (uint32_t length = 1; length < 40; length++) {
		struct packet packet;

		transfer(&p, IBV_WR_SEND, length);
		packet = tap_next(tap);
		packet.size -= ICRC_SIZE;
		for (uint32_t i = length; i % 4; i++)
			check_eq(packet.bytes[--packet.size], 0);
		ok(memcmp(packet.bytes + packet.size - length, p.client.buffer, length));
	}
	pair_close(&p);
}

/* The RDMA core replaces the hop limit that a program asks for with the route's. */
static void ip_header_fields(void)
{
	int tap = tap_open();
	struct packet packet;
	struct pair p;

	options.traffic_class = 0xb8;
	/* UCX sets the bits above the label. */
	options.flow_label = 0xfffabcde;
	shell_at("CLIENT", "ip route replace %s dev %s hoplimit 17", end_setting("SERVER", "ADDR"),
		 end_setting("CLIENT", "IF"));
	pair_open(&p);
	transfer(&p, IBV_WR_SEND, 10);
	packet = tap_next(tap);
	if (packet.bytes[0] == 0x45) {
		check_eq(packet.bytes[1], 0xb8);
		check_eq(packet.bytes[8], 17);
		check_eq(ntohs(*(uint16_t *)(packet.bytes + 20)),
			 ibv_flow_label_to_udp_sport(0xabcde));
	} else {
		check_eq(ntohl(*(uint32_t *)packet.bytes), 0x6b8abcde);
		check_eq(packet.bytes[7], 17);
	}
	pair_close(&p);
}

static const struct test_case cases[] = {
	CASE(wrong_icrc, RC | XRC | UD),
	CASE(malformed, RC | XRC),
	CASE(misdirected, RC | XRC | UD),
	CASE(tolerated, RC | XRC),
	CASE(duplicates_execute_once, RC | XRC),
	CASE(protocol_violations, RC | XRC),
	CASE(uc_gap, UC),
	CASE(padding_is_zero, RC | UD),
	CASE(ip_header_fields, RC | XRC | UD),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
