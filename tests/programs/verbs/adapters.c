// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Where the specification is silent or lenient, and adapters agree. */
#include "lib/test.h"

static void empty_region(void)
{
	struct ibv_mr *empty;
	struct request r;
	struct pair p;

	pair_open(&p);
	empty = must(ibv_reg_mr(p.server.pd, p.server.buffer, 0, ALL_ACCESS));
	ok(ibv_rereg_mr(empty, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, p.server.buffer, 8, 0));
	p.client.peer.rkey = empty->rkey;
	transfer(&p, IBV_WR_RDMA_WRITE, 8);
	ok(ibv_dereg_mr(empty));

	empty = must(ibv_reg_mr(p.server.pd, NULL, 0, 0));
	ok(ibv_rereg_mr(empty, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ALL_ACCESS));
	p.client.peer.rkey = empty->rkey;
	transfer(&p, IBV_WR_RDMA_READ, 0);
	r = request(&p.client, IBV_WR_RDMA_READ, 0, 1);
	r.wr.wr.rdma.remote_addr = 0;
	post(&p.client, &r);
	expect_error(&p.client, 0, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
	ok(ibv_dereg_mr(empty));
}

static void high_bits_of_a_qp_number(void)
{
	struct address server;
	struct pair p;

	pair_open(&p);
	server = end_address(&p.server);
	server.qpn |= 0xde000000;
	end_connect(&p.client, server);
	post_receive(&p.server, 0, 100);
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_success(&p.client, 0);
	expect_success(&p.server, 0);
	pair_close(&p);
}

static void immediate_with_bad_key(void)
{
	struct pair p;

	pair_open(&p);
	p.client.peer.rkey ^= 1;
	post_receive(&p.server, 0, 0);
	submit(&p.client, IBV_WR_RDMA_WRITE_WITH_IMM, 0, 8);
	expect_error(&p.client, 0, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
	expect_error(&p.server, 0, IBV_WC_LOC_ACCESS_ERR, SXRC_REASON_RKEY_UNKNOWN);
	verify_blank(p.server.buffer, options.size);
}

static void alignment_before_the_key(void)
{
	struct pair p;

	pair_open(&p);
	p.client.peer.rkey ^= 1;
	p.client.peer.buffer++;
	submit(&p.client, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
	expect_error(&p.client, 0, IBV_WC_REM_INV_REQ_ERR, SXRC_REASON_REMOTE_INVALID);
}

static void destroy_within_a_poll(void)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 16,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED,
	};
	struct ibv_qp *qps[2];
	struct ibv_cq_ex *cq;
	struct end end;

	end_open(&end, "SERVER");
	cq = must(ibv_create_cq_ex(end.context, &attr));
	end.cq = ibv_cq_ex_to_cq(cq);
	for (size_t i = 0; i < ARRAY_SIZE(qps); i++) {
		end_add_qp(&end, IBV_QPT_RC);
		qps[i] = end.qp;
		end_advance(&end, IBV_QPS_INIT);
		post_receive(&end, 2 * i, 1);
		post_receive(&end, 2 * i + 1, 1);
		set_state(end.qp, IBV_QPS_ERR);
	}

	/* A deadlock would outlast the test. */
	alarm(patience() / 1000);
	ok(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}));
	check_eq(cq->wr_id, 0);
	ok(ibv_destroy_qp(qps[0]));
	for (uint64_t wr_id = 2; wr_id < 4; wr_id++) {
		ok(ibv_next_poll(cq));
		check_eq(cq->wr_id, wr_id);
	}
	check_eq(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
}

static const struct test_case cases[] = {
	CASE(empty_region, RC),
	CASE(high_bits_of_a_qp_number, RC | XRC | UD | RDM),
	CASE(immediate_with_bad_key, RC | XRC),
	CASE(alignment_before_the_key, RC),
	CASE(destroy_within_a_poll, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
