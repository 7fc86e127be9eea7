// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Every operation succeeds, with every byte in its place. */
#include "lib/test.h"

#define RELIABLE	(RC | XRC | RC_EX | XRC_EX)
#define CONNECTED	(RELIABLE | UC | UC_EX)

static const enum ibv_wr_opcode opcodes[] = {
	IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
	IBV_WR_RDMA_READ,
};

static size_t opcode_count(void)
{
	return ARRAY_SIZE(opcodes) - !is_reliable();
}

static void open_pair(struct pair *p)
{
	/* Under loss, a short time-out keeps the test short. */
	if (strstr(getenv("TOPOLOGY") ?: "", "loss"))
		options.timeout = 15;
	pair_open(p);
}

static void lengths(void)
{
	static const uint32_t sizes[] = { 0, 1, 2, 3, 1023, 1024, 1025, 2048, 4099, 20001 };
	struct pair p;

	options.mtu = IBV_MTU_1024;
	open_pair(&p);
	for (size_t op = 0; op < opcode_count(); op++)
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			step("opcode %d, %u bytes", opcodes[op], sizes[i]);
			transfer_at(&p.client, &p.server, opcodes[op], 4090 + i, sizes[i]);
		}
	pair_close(&p);
}

static void path_mtus(void)
{
	struct pair p;

	open_pair(&p);
	for (options.mtu = IBV_MTU_256; options.mtu <= IBV_MTU_4096; options.mtu++) {
		options.psn += 0x10000;
		pair_connect(&p);
		for (size_t op = 0; op < opcode_count(); op++) {
			step("opcode %d, MTU %u", opcodes[op], 128 << options.mtu);
			transfer(&p, opcodes[op], 3 * (128 << options.mtu) + op % 2);
		}
	}
	pair_close(&p);
}

/* Longer than the window and than a turn's budget. */
static void long_messages(void)
{
	struct pair p;

	options.size = 2 * MIB;
	open_pair(&p);
	transfer(&p, IBV_WR_SEND_WITH_IMM, MIB + 100001);
	transfer(&p, IBV_WR_RDMA_WRITE_WITH_IMM, MIB + 100002);
	transfer(&p, IBV_WR_RDMA_READ, MIB + 100003);
	pair_close(&p);
}

/* An empty request needs neither a scatter list nor a valid key. */
static void empty_requests(void)
{
	struct pair p;

	open_pair(&p);
	for (size_t op = 0; op < opcode_count(); op++) {
		struct request r = request(&p.client, opcodes[op], 0, 0);
		bool receives = opcodes[op] != IBV_WR_RDMA_WRITE && opcodes[op] != IBV_WR_RDMA_READ;

		r.wr.num_sge = 0;
		r.wr.wr.rdma.rkey = 0;
		r.wr.wr.rdma.remote_addr = 0;
		if (receives)
			ok(try_receive(&p.server, 7, NULL, 0));
		post(&p.client, &r);
		expect_success(&p.client, 0);
		if (receives)
			check_eq(expect_success(&p.server, 7).byte_len, 0);
	}
	verify_blank(p.server.buffer, options.size);
	pair_close(&p);
}

static void atomic(struct pair *p, enum ibv_wr_opcode opcode, uint64_t compare_add, uint64_t swap,
		   uint64_t result)
{
	uint64_t *remote = (uint64_t *)(p->server.buffer + 8), original = *remote;
	struct request r = request(&p->client, opcode, 8, 8);
	struct ibv_wc wc;

	r.wr.wr.atomic.compare_add = compare_add;
	r.wr.wr.atomic.swap = swap;
	post(&p->client, &r);
	wc = expect_success(&p->client, 8);
	check_eq(wc.opcode,
		 opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD);
	check_eq(wc.byte_len, 8);
	check_eq(*(uint64_t *)(p->client.buffer + 8), original);
	check_eq(*remote, result);
	verify_blank(remote - 1, 8);
	verify_blank(remote + 1, 8);
}

static void atomics_at_depth(uint8_t depth)
{
	struct pair p;

	options.rd_atomic = depth;
	options.depth = 2 * depth;
	open_pair(&p);
	*(uint64_t *)(p.server.buffer + 8) = 0x01020304ffffffff;
	atomic(&p, IBV_WR_ATOMIC_FETCH_AND_ADD, 2, 0, 0x0102030500000001);
	atomic(&p, IBV_WR_ATOMIC_CMP_AND_SWP, 1, 9, 0x0102030500000001);
	atomic(&p, IBV_WR_ATOMIC_CMP_AND_SWP, 0x0102030500000001, UINT64_MAX, UINT64_MAX);
	atomic(&p, IBV_WR_ATOMIC_FETCH_AND_ADD, 6, 0, 5);

	/* More at once than max_rd_atomic allows: each executes once, in order. */
	for (size_t i = 0; i < options.depth; i++) {
		struct request r = request(&p.client, IBV_WR_ATOMIC_FETCH_AND_ADD, 8 * i, 8);

		r.wr.wr.atomic.remote_addr = p.client.peer.buffer + 8;
		post(&p.client, &r);
	}
	for (size_t i = 0; i < options.depth; i++) {
		expect_success(&p.client, 8 * i);
		check_eq(((uint64_t *)p.client.buffer)[i], 5 + i);
	}
	check_eq(*(uint64_t *)(p.server.buffer + 8), 5 + options.depth);
	pair_close(&p);
}

static void atomics(void)
{
	atomics_at_depth(16);
	atomics_at_depth(128);
}

/* Inline data needs no key, and may change as soon as it is posted. */
static void inline_data(void)
{
	static const uint32_t sizes[] = { 0, 1, 17, 257, 512 };
	uint8_t data[512];
	struct pair p;

	options.inline_size = sizeof(data);
	options.mtu = IBV_MTU_256;
	open_pair(&p);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		uint32_t length = sizes[i / 2], split = length / 3;
		struct ibv_sge pieces[] = {
			{ (uintptr_t)data, i % 2 ? split : length, 0 },
			{ (uintptr_t)data + split, length - split, 0 },
		};
		struct request r = request(&p.client,
					   i % 2 ? IBV_WR_SEND : IBV_WR_RDMA_WRITE_WITH_IMM, 0, 0);

		r.wr.send_flags |= IBV_SEND_INLINE;
		r.wr.sg_list = pieces;
		r.wr.num_sge = 1 + i % 2;
		fill(data, length, i);
		post_receive(&p.server, 0, sizeof(data));
		post(&p.client, &r);
		blank(data, length);
		expect_success(&p.client, 0);
		check_eq(expect_success(&p.server, 0).byte_len, length);
		verify(p.server.buffer, length, i);
		verify_blank(p.server.buffer + length, 64);
	}
	pair_close(&p);
}

#define PIECES		32
#define PIECE_STRIDE	2048

/* Uneven pieces, some of them empty, laid out backwards. */
static uint32_t make_list(struct end *end, struct ibv_sge *sges, unsigned int step)
{
	uint32_t total = 0;

	for (unsigned int i = 0; i < PIECES; i++) {
		sges[i] = sge_at(end, (PIECES - 1 - i) * PIECE_STRIDE + i,
				 i * step % PIECES / 2 * 101);
		total += sges[i].length;
	}
	return total;
}

/* Concatenates the pieces, and leaves them blank. */
static void collect(uint8_t *to, const struct ibv_sge *sges)
{
	for (unsigned int i = 0; i < PIECES; to += sges[i++].length) {
		memcpy(to, (void *)(uintptr_t)sges[i].addr, sges[i].length);
		blank((void *)(uintptr_t)sges[i].addr, sges[i].length);
	}
}

static void scatter_lists(void)
{
	static uint8_t sent[PIECES * PIECE_STRIDE], arrived[PIECES * PIECE_STRIDE];
	struct ibv_sge gather[PIECES], scatter[PIECES];
	struct request r;
	uint32_t length;
	struct pair p;

	options.sges = PIECES;
	options.mtu = IBV_MTU_1024;
	open_pair(&p);
	length = make_list(&p.client, gather, 7);
	check_eq(make_list(&p.server, scatter, 13), length);

	fill(p.client.buffer, sizeof(sent), 1);
	ok(try_receive(&p.server, 0, scatter, PIECES));
	r = request(&p.client, IBV_WR_SEND, 0, 0);
	r.wr.sg_list = gather;
	r.wr.num_sge = PIECES;
	post(&p.client, &r);
	expect_success(&p.client, 0);
	check_eq(expect_success(&p.server, 0).byte_len, length);
	collect(arrived, scatter);
	verify_blank(p.server.buffer, options.size);

	r.wr.opcode = IBV_WR_RDMA_WRITE;
	post(&p.client, &r);
	expect_success(&p.client, 0);
	collect(sent, gather);
	ok(memcmp(sent, arrived, length));
	ok(memcmp(sent, p.server.buffer, length));

	blank(p.client.buffer, options.size);
	fill(p.server.buffer, length, 2);
	r.wr.opcode = IBV_WR_RDMA_READ;
	post(&p.client, &r);
	check_eq(expect_success(&p.client, 0).byte_len, length);
	collect(arrived, gather);
	verify(arrived, length, 2);
	verify_blank(p.client.buffer, options.size);
	pair_close(&p);
}

/* A fenced WRITE sends on what the READ before it has fetched. */
static void fence(void)
{
	const uint32_t length = 40 * KIB;
	struct request read, write;
	struct pair p;

	open_pair(&p);
	fill(p.server.buffer, length, 1);
	read = request(&p.client, IBV_WR_RDMA_READ, 0, length);
	write = request(&p.client, IBV_WR_RDMA_WRITE, length, length);
	write.sge = read.sge;
	write.wr.sg_list = &write.sge;
	write.wr.send_flags |= IBV_SEND_FENCE;
	read.wr.next = &write.wr;
	post(&p.client, &read);
	expect_success(&p.client, 0);
	expect_success(&p.client, length);
	verify(p.server.buffer + length, length, 1);
	pair_close(&p);
}

/* Only signalled requests complete, and they free the slots of all before them. */
static void unsignalled(void)
{
	struct pair p;

	options.depth = 8;
	open_pair(&p);
	fill(p.client.buffer, 40 * 100, 1);
	for (size_t i = 0; i < 40; i++) {
		struct request r = request(&p.client, IBV_WR_RDMA_WRITE, 100 * i, 100);

		r.wr.send_flags = i % 8 == 7 ? IBV_SEND_SIGNALED : 0;
		post(&p.client, &r);
		if (r.wr.send_flags)
			expect_success(&p.client, 100 * i);
	}
	verify(p.server.buffer, 40 * 100, 1);
	pair_close(&p);
}

static void psn_wrap(void)
{
	struct pair p;

	options.mtu = IBV_MTU_256;
	options.psn = 0xfffffd;
	for (size_t op = 0; op < opcode_count(); op++) {
		open_pair(&p);
		transfer(&p, opcodes[op], 2000);
		transfer(&p, IBV_WR_SEND, 1);
		check_eq(query_qp(p.server.qp).rq_psn, 6);
		pair_close(&p);
	}
}

static void mixed(void)
{
	struct stream stream;
	struct pair p;

	options.psn = 0xffff80;
	open_pair(&p);
	stream_init(&stream, &p, setting("SEED", 1));
	stream_run(&stream, 200);
	pair_close(&p);
}

/* Each QP is requester and responder at once. */
static void both_ways(void)
{
	const uint32_t part = 30 * KIB;
	struct pair p;
	struct end *ends[] = { &p.client, &p.server };

	open_pair(&p);
	for (int i = 0; i < 2; i++) {
		fill(ends[i]->buffer + i * part, part, i);
		fill(ends[!i]->buffer + (2 + i) * part, part, 2 + i);
	}
	for (int i = 0; i < 2; i++) {
		submit(ends[i], IBV_WR_RDMA_READ, (2 + i) * part, part);
		submit(ends[i], IBV_WR_RDMA_WRITE, i * part, part);
	}
	for (int i = 0; i < 2; i++) {
		expect_success(ends[i], (2 + i) * part);
		expect_success(ends[i], i * part);
	}
	for (int i = 0; i < 8; i++)
		verify(ends[i % 2]->buffer + i / 2 * part, part, i / 2);
	pair_close(&p);
}

static const struct test_case cases[] = {
	CASE(lengths, CONNECTED | RC_SRQ),
	CASE(path_mtus, RC | XRC | UC),
	CASE(long_messages, RC | XRC),
	CASE(empty_requests, RELIABLE),
	CASE(atomics, RELIABLE),
	CASE(inline_data, CONNECTED),
	CASE(scatter_lists, RELIABLE),
	CASE(fence, RELIABLE),
	CASE(unsignalled, RC | XRC_EX),
	CASE(psn_wrap, RC | XRC | UC),
	CASE(mixed, RELIABLE | RC_SRQ | UC | UD),
	CASE(both_ways, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
