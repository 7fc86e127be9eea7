// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The DMA MR, fast registration and invalidation, as kernel users see them. */
#include "pair.h"

#define ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | END_REMOTE)

/* The usual region: buffer pages 6, 4 and 2, starting and ending in mid-page. */
#define PAGE		SZ_4K
#define PIECES		3
#define SKIPPED		100
#define LENGTH		(PIECES * PAGE - SKIPPED - 200)

static const struct piece {
	u32 offset;
	u32 length;
} pieces[PIECES] = {
	{ 6 * PAGE + SKIPPED, PAGE - SKIPPED },
	{ 4 * PAGE, PAGE },
	{ 2 * PAGE, PAGE - 200 },
};

/* Returns how many pieces were mapped. */
static int map(struct side *side, const struct piece *list, int count, u32 page_size)
{
	struct scatterlist sg[PIECES];

	sg_init_table(sg, count);
	for (int i = 0; i < count; i++) {
		sg_dma_address(&sg[i]) = side->end.dma + list[i].offset;
		sg_dma_len(&sg[i]) = list[i].length;
	}
	return ib_map_mr_sg(side->mr, sg, count, NULL, page_size);
}

static int map_usual(struct side *side)
{
	return expect(map(side, pieces, PIECES, PAGE) == PIECES && side->mr->length == LENGTH);
}

static struct ib_reg_wr registration(struct ib_mr *mr, int access)
{
	return (struct ib_reg_wr) {
		.wr.opcode = IB_WR_REG_MR,
		.mr = mr,
		.key = mr->rkey,
		.access = access,
	};
}

static int reg(struct side *side, struct ib_mr *mr, int access, enum ib_wc_status status)
{
	struct ib_reg_wr wr = registration(mr, access);

	return end_execute(&side->end, side->qp, &wr.wr, status) ?:
	       expect(status || side->end.sent.wc.opcode == IB_WC_REG_MR);
}

static int reg_usual(struct side *side, int access)
{
	return map_usual(side) ?: reg(side, side->mr, access, IB_WC_SUCCESS);
}

static int invalidate(struct side *side, u32 key, enum ib_wc_status status)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = key };

	return end_execute(&side->end, side->qp, &wr, status) ?:
	       expect(status || side->end.sent.wc.opcode == IB_WC_LOCAL_INV);
}

/* Between the start of the client's buffer and @address at the server. */
static int rdma(struct pair *pair, enum ib_wr_opcode opcode, u64 address, u32 length, u32 rkey,
		enum ib_wc_status status)
{
	struct ib_sge sge = end_sge(&pair->client.end, 0, length);
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = address,
		.rkey = rkey,
	};

	return end_execute(&pair->client.end, pair->client.qp, &wr.wr, status);
}

static bool is_blank(const struct side *side)
{
	return !memchr_inv(side->end.buffer, 0, END_BUFFER_SIZE);
}

/* The pieces must hold @data, and the rest of the buffer nothing. Leaves it blank. */
static int take(struct side *side, const struct piece *list, int count, const u8 *data)
{
	for (const struct piece *piece = list; piece < list + count; data += piece++->length) {
		if (expect(!memcmp(side->end.buffer + piece->offset, data, piece->length)))
			return -EIO;
		memset(side->end.buffer + piece->offset, 0, piece->length);
	}
	return expect(is_blank(side));
}

/* WRITE all of the server's region and READ it back. */
static int check_region(struct pair *pair, const struct piece *list, int count)
{
	const struct ib_mr *mr = pair->server.mr;
	u8 *data = pair->client.end.buffer;
	int err;

	pattern_fill(data, mr->length, 1);
	err = rdma(pair, IB_WR_RDMA_WRITE, mr->iova, mr->length, mr->rkey, IB_WC_SUCCESS);
	memset(data, 0, END_BUFFER_SIZE);
	return err ?: rdma(pair, IB_WR_RDMA_READ, mr->iova, mr->length, mr->rkey, IB_WC_SUCCESS) ?:
	       expect(pattern_matches(data, mr->length, 1)) ?:
	       take(&pair->server, list, count, data);
}

/* The server must refuse this and stay blank. The pair is then revived. */
static int refused(struct pair *pair, enum ib_wr_opcode opcode, u64 address, u32 length, u32 rkey)
{
	pattern_fill(pair->client.end.buffer, length, 2);
	return rdma(pair, opcode, address, length, rkey, IB_WC_REM_ACCESS_ERR) ?:
	       expect(pattern_matches(pair->client.end.buffer, length, 2)) ?:
	       expect(is_blank(&pair->server)) ?: pair_connect(pair);
}

static int key_is_refused(struct pair *pair, u32 rkey)
{
	return refused(pair, IB_WR_RDMA_WRITE, pair->server.mr->iova, 8, rkey) ?:
	       refused(pair, IB_WR_RDMA_READ, pair->server.mr->iova, 8, rkey);
}

static int receive(struct side *side, struct ib_sge sge)
{
	struct ib_recv_wr wr = {
		.wr_cqe = waiter_arm(&side->received),
		.sg_list = &sge,
		.num_sge = 1,
	};

	return ib_post_recv(side->qp, &wr, NULL);
}

static int send(struct side *side, struct ib_sge sge, enum ib_wc_status status)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };

	return end_execute(&side->end, side->qp, &wr, status);
}

static int send_invalidate(struct pair *pair, u32 rkey, enum ib_wc_status status)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_INV, .ex.invalidate_rkey = rkey };

	return receive(&pair->server, end_sge(&pair->server.end, 0, 8)) ?:
	       end_execute(&pair->client.end, pair->client.qp, &wr, status);
}

static int invalidation_is_refused(struct pair *pair, u32 rkey)
{
	return send_invalidate(pair, rkey, IB_WC_REM_ACCESS_ERR) ?:
	       waiter_wait(&pair->server.received, IB_WC_LOC_ACCESS_ERR) ?: pair_connect(pair);
}

static struct ib_sge region_sge(const struct side *side)
{
	return (struct ib_sge) { side->mr->iova, side->mr->length, side->mr->lkey };
}

static int dma_mr_carries_data(struct pair *pair)
{
	const struct piece piece = { 4093, 30001 };
	u8 *data = pair->client.end.buffer + 7;

	pattern_fill(data, piece.length, 3);
	return receive(&pair->server, end_sge(&pair->server.end, piece.offset, SZ_32K)) ?:
	       send(&pair->client, end_sge(&pair->client.end, 7, piece.length), IB_WC_SUCCESS) ?:
	       waiter_wait(&pair->server.received, IB_WC_SUCCESS) ?:
	       expect(pair->server.received.wc.byte_len == piece.length) ?:
	       take(&pair->server, &piece, 1, data);
}

static int dma_mr_is_never_remote(struct pair *pair)
{
	struct end *end = &pair->server.end;
	u32 key = end->pd->local_dma_lkey;

	for (int access = IB_ACCESS_REMOTE_WRITE; access & END_REMOTE; access <<= 1) {
		if (expect(end->device->ops.get_dma_mr(end->pd, access) == ERR_PTR(-EOPNOTSUPP)))
			return -EIO;
	}
	return refused(pair, IB_WR_RDMA_WRITE, end->dma, 8, key) ?:
	       refused(pair, IB_WR_RDMA_READ, end->dma, 8, key);
}

static int dma_mr_cannot_be_invalidated(struct pair *pair)
{
	u32 key = pair->server.end.pd->local_dma_lkey;

	return invalidation_is_refused(pair, key) ?:
	       invalidate(&pair->server, key, IB_WC_MW_BIND_ERR) ?: pair_connect(pair) ?:
	       dma_mr_carries_data(pair);
}

static int dma_mr_of_another_pd(struct pair *pair)
{
	return send(&pair->client, end_sge(&pair->server.end, 0, 8), IB_WC_LOC_PROT_ERR);
}

static int scattered_pages(struct pair *pair)
{
	return reg_usual(&pair->server, ALL_ACCESS) ?: check_region(pair, pieces, PIECES);
}

static int large_pages(struct pair *pair)
{
	static const struct piece large[] = { { SZ_32K + 5000, SZ_16K - 5000 }, { 0, 30000 } };
	struct side *server = &pair->server;

	return expect(map(server, large, 2, SZ_16K) == 2) ?:
	       reg(server, server->mr, ALL_ACCESS, IB_WC_SUCCESS) ?: check_region(pair, large, 2);
}

/* NFS puts a request's number in the upper half. */
static int chosen_iova(struct pair *pair)
{
	struct side *server = &pair->server;
	int err = map_usual(server);

	server->mr->iova = 0x1234ULL << 32 | lower_32_bits(server->mr->iova);
	return err ?: reg(server, server->mr, ALL_ACCESS, IB_WC_SUCCESS) ?:
	       check_region(pair, pieces, PIECES);
}

static int as_lkey(struct pair *pair)
{
	struct side *server = &pair->server, *client = &pair->client;
	u8 *data = client->end.buffer;
	int err;

	pattern_fill(data, LENGTH, 4);
	err = reg_usual(server, IB_ACCESS_LOCAL_WRITE) ?: receive(server, region_sge(server)) ?:
	      send(client, end_sge(&client->end, 0, LENGTH), IB_WC_SUCCESS) ?:
	      waiter_wait(&server->received, IB_WC_SUCCESS);

	return err ?: receive(client, end_sge(&client->end, SZ_32K, LENGTH)) ?:
	       send(server, region_sge(server), IB_WC_SUCCESS) ?:
	       waiter_wait(&client->received, IB_WC_SUCCESS) ?:
	       expect(pattern_matches(data + SZ_32K, LENGTH, 4)) ?:
	       take(server, pieces, PIECES, data) ?:
	       invalidate(server, server->mr->lkey, IB_WC_SUCCESS) ?:
	       send(server, region_sge(server), IB_WC_LOC_PROT_ERR);
}

static int mapping_is_not_registering(struct pair *pair)
{
	return map_usual(&pair->server) ?: key_is_refused(pair, pair->server.mr->rkey);
}

static int bounds(struct pair *pair)
{
	const struct ib_mr *mr = pair->server.mr;

	return reg_usual(&pair->server, ALL_ACCESS) ?:
	       refused(pair, IB_WR_RDMA_WRITE, mr->iova - 1, 2, mr->rkey) ?:
	       refused(pair, IB_WR_RDMA_WRITE, mr->iova, LENGTH + 1, mr->rkey) ?:
	       refused(pair, IB_WR_RDMA_READ, mr->iova + LENGTH, 1, mr->rkey);
}

static int rights(struct pair *pair)
{
	struct side *server = &pair->server;
	const struct ib_mr *mr = server->mr;

	return reg_usual(server, IB_ACCESS_REMOTE_READ) ?:
	       refused(pair, IB_WR_RDMA_WRITE, mr->iova, 8, mr->rkey) ?:
	       invalidate(server, mr->rkey, IB_WC_SUCCESS) ?:
	       reg_usual(server, ALL_ACCESS & ~IB_ACCESS_REMOTE_READ) ?:
	       refused(pair, IB_WR_RDMA_READ, mr->iova, 8, mr->rkey);
}

/* The refusal leaves the first registration as it was. */
static int registering_twice(struct pair *pair)
{
	struct side *server = &pair->server;

	return reg_usual(server, ALL_ACCESS) ?: reg(server, server->mr, 0, IB_WC_MW_BIND_ERR) ?:
	       pair_connect(pair) ?: check_region(pair, pieces, PIECES);
}

static int longer_than_mapped(struct pair *pair)
{
	struct side *server = &pair->server;
	int err = map_usual(server);

	server->mr->length = PIECES * PAGE - SKIPPED + 1;
	return err ?: reg(server, server->mr, ALL_ACCESS, IB_WC_MW_BIND_ERR) ?:
	       pair_connect(pair) ?: key_is_refused(pair, server->mr->rkey);
}

static int mr_of_another_pd(struct pair *pair)
{
	struct side *server = &pair->server;

	return map_usual(server) ?: reg(&pair->client, server->mr, ALL_ACCESS, IB_WC_MW_BIND_ERR) ?:
	       pair_connect(pair) ?: reg_usual(server, ALL_ACCESS) ?:
	       invalidate(&pair->client, server->mr->rkey, IB_WC_MW_BIND_ERR) ?:
	       pair_connect(pair) ?: check_region(pair, pieces, PIECES);
}

static int mapping_stops_early(struct pair *pair)
{
	static const struct piece gap[] = { { 0, PAGE - 1 }, { 2 * PAGE, PAGE } };
	static const struct piece full[] = { { 0, SIDE_MR_PAGES * PAGE }, { SZ_32K, PAGE } };
	struct side *server = &pair->server;

	return expect(map(server, gap, 2, PAGE) == 1 && server->mr->length == gap[0].length) ?:
	       expect(map(server, full, 2, PAGE) == 1 && server->mr->length == full[0].length) ?:
	       reg(server, server->mr, ALL_ACCESS, IB_WC_SUCCESS) ?: check_region(pair, full, 1);
}

static int allocation_limits(struct pair *pair)
{
	struct ib_pd *pd = pair->server.end.pd;
	u32 most = pd->device->attrs.max_fast_reg_page_list_len;
	struct ib_mr *mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, most);

	return PTR_ERR_OR_ZERO(mr) ?: ib_dereg_mr(mr) ?:
	       expect(ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, most + 1) == ERR_PTR(-EINVAL)) ?:
	       expect(ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, 0) == ERR_PTR(-EINVAL)) ?:
	       expect(ib_alloc_mr(pd, IB_MR_TYPE_SG_GAPS, 1) == ERR_PTR(-EOPNOTSUPP));
}

static int local_invalidation(struct pair *pair)
{
	struct side *server = &pair->server;

	return scattered_pages(pair) ?: invalidate(server, server->mr->rkey, IB_WC_SUCCESS) ?:
	       key_is_refused(pair, server->mr->rkey) ?: scattered_pages(pair);
}

static int remote_invalidation(struct pair *pair)
{
	const struct ib_wc *wc = &pair->server.received.wc;
	u32 rkey = pair->server.mr->rkey;

	return scattered_pages(pair) ?: send_invalidate(pair, rkey, IB_WC_SUCCESS) ?:
	       waiter_wait(&pair->server.received, IB_WC_SUCCESS) ?:
	       expect(wc->wc_flags & IB_WC_WITH_INVALIDATE && wc->ex.invalidate_rkey == rkey) ?:
	       key_is_refused(pair, rkey) ?: invalidation_is_refused(pair, rkey) ?:
	       scattered_pages(pair);
}

static int remote_invalidation_of_a_local_mr(struct pair *pair)
{
	return reg_usual(&pair->server, IB_ACCESS_LOCAL_WRITE) ?:
	       invalidation_is_refused(pair, pair->server.mr->rkey);
}

/* As rdma_rw does it: map and choose a key first, then post both requests together. */
static int reuse_with_a_new_key(struct pair *pair)
{
	static const struct piece other = { SZ_32K + 1, 2 * PAGE };
	struct side *server = &pair->server;
	u32 old_key = server->mr->rkey;
	struct ib_send_wr first = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = old_key };
	struct ib_reg_wr second;
	int err = scattered_pages(pair) ?: expect(map(server, &other, 1, PAGE) == 1);

	ib_update_fast_reg_key(server->mr, ib_inc_rkey(old_key));
	second = registration(server->mr, ALL_ACCESS);
	second.wr.wr_cqe = waiter_arm(&server->end.sent);
	second.wr.send_flags = IB_SEND_SIGNALED;
	first.next = &second.wr;

	return err ?: ib_post_send(server->qp, &first, NULL) ?:
	       waiter_wait(&server->end.sent, IB_WC_SUCCESS) ?:
	       key_is_refused(pair, old_key) ?: invalidation_is_refused(pair, old_key) ?:
	       check_region(pair, &other, 1);
}

static int deregistering_while_valid(struct pair *pair)
{
	struct side *server = &pair->server;
	u32 rkey = server->mr->rkey;
	int err = scattered_pages(pair);
	u64 iova = server->mr->iova;

	ib_dereg_mr(server->mr);
	server->mr = NULL;
	return err ?: refused(pair, IB_WR_RDMA_WRITE, iova, 8, rkey);
}

/* Draining flushes both queues, and a registration posted afterwards does nothing. */
static int flushed_registration(struct pair *pair)
{
	struct side *server = &pair->server;
	struct ib_send_wr stuck = { .opcode = IB_WR_SEND };
	struct ib_reg_wr wr;
	int err = map_usual(server) ?: receive(server, end_sge(&server->end, 0, 8)) ?:
		  end_post(&server->end, server->qp, &stuck);

	if (err)
		return err;
	ib_drain_qp(server->qp);
	wr = registration(server->mr, ALL_ACCESS);
	return expect(completion_done(&server->end.sent.done)) ?:
	       expect(completion_done(&server->received.done)) ?:
	       waiter_wait(&server->received, IB_WC_WR_FLUSH_ERR) ?:
	       end_execute(&server->end, server->qp, &wr.wr, IB_WC_WR_FLUSH_ERR) ?:
	       pair_connect(pair) ?: key_is_refused(pair, server->mr->rkey);
}

static const struct test_case cases[] = {
	CASE(dma_mr_carries_data),
	CASE(dma_mr_is_never_remote),
	CASE(dma_mr_cannot_be_invalidated),
	CASE(dma_mr_of_another_pd),
	CASE(scattered_pages),
	CASE(large_pages),
	CASE(chosen_iova),
	CASE(as_lkey),
	CASE(mapping_is_not_registering),
	CASE(bounds),
	CASE(rights),
	CASE(registering_twice),
	CASE(longer_than_mapped),
	CASE(mr_of_another_pd),
	CASE(mapping_stops_early),
	CASE(allocation_limits),
	CASE(local_invalidation),
	CASE(remote_invalidation),
	CASE(remote_invalidation_of_a_local_mr),
	CASE(reuse_with_a_new_key),
	CASE(deregistering_while_valid),
	CASE(flushed_registration),
};

int test_regions(void)
{
	return run_cases(cases, ARRAY_SIZE(cases));
}
