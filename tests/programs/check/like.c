// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a program sees under each profile. A case is named for the one that it needs. */
#include "watch.h"

static struct ibv_device_attr device(void)
{
	struct ibv_device_attr attr;

	ok(ibv_query_device(p.client.context, &attr));
	return attr;
}

static struct ibv_qp_cap granted(enum ibv_qp_type type, uint32_t depth, uint32_t inline_size)
{
	options.depth = depth;
	options.sges = 1;
	options.inline_size = inline_size;
	return query_qp(create_qp(&p.client, type)).cap;
}

static void wrong_srq_is_invalid_request(void)
{
	options.type = IBV_QPT_XRC_SEND;
	pair_open(&p);
	p.client.peer.srqn++;
	submit(&p.client, IBV_WR_SEND, 0, 8);
	check_eq(next_completion(&p.client).status, IBV_WC_REM_INV_REQ_ERR);
}

static void connectx3(void)
{
	watch();
	wrong_srq_is_invalid_request();
	check_eq(device().max_qp_wr, 16351);
	check_eq(p.client.cq->cqe, 511);
	check_eq(granted(IBV_QPT_RC, 16, 0).max_inline_data, 28);
	check_eq(granted(IBV_QPT_RC, 16, 0).max_send_wr, 31);
	check_eq(granted(IBV_QPT_RC, 500, 0).max_recv_wr, 512);
	options.extended = true;
	refused(try_create_qp(&p.client, IBV_QPT_RC), EOPNOTSUPP);
	findings();
	expect_text("x3, the device lacks the ibv_wr_*() calls");
}

static void connectx5(void)
{
	struct ibv_qp_attr attr = { .max_rd_atomic = 17 };

	begin();
	check_eq(granted(IBV_QPT_RC, 10, 0).max_inline_data, 60);
	check_eq(granted(IBV_QPT_RC, 10, 0).max_send_wr, 16);
	check_eq(granted(IBV_QPT_RC, 10, 61).max_inline_data, 124);
	check_eq(granted(IBV_QPT_RC, 8192, 0).max_send_wr, 8192);
	options.depth = 8193;
	refused(try_create_qp(&p.client, IBV_QPT_RC), EINVAL);
	check_eq(ibv_modify_qp(p.client.qp, &attr, IBV_QP_MAX_QP_RD_ATOMIC), EINVAL);
	refused(try_create_qp(&p.client, IBV_QPT_DRIVER), EOPNOTSUPP);

	/* What the adapter grants unasked is no finding. */
	options.depth = 16;
	pair_open(&p);
	send_with(0, 60, IBV_SEND_INLINE);
	expect_success(&p.server, 0);
	expect_findings("");
	expect_text("max_rd_atomic is 17, and may be 16 at most");
	wrong_srq_is_invalid_request();
}

static void expect_little(void)
{
	struct ibv_xrcd_init_attr domain = { IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT };

	begin();
	transfer(&p, IBV_WR_RDMA_READ, 8);
	check_eq(device().max_sge, 4);
	check(!(device().device_cap_flags & IBV_DEVICE_XRC));
	refused(ibv_open_xrcd(p.client.context, &domain), EOPNOTSUPP);
	refused(ibv_alloc_mw(p.client.pd, IBV_MW_TYPE_1), EOPNOTSUPP);
	refused(try_create_qp(&p.client, IBV_QPT_UD), EOPNOTSUPP);
	check_eq(ibv_resize_cq(p.client.cq, 1000), EOPNOTSUPP);
	check_eq(granted(IBV_QPT_RC, 10, 128).max_send_wr, 10);
	options.inline_size = 129;
	refused(try_create_qp(&p.client, IBV_QPT_RC), EINVAL);
	options.inline_size = 0;
	options.depth = 8193;
}

static void qedr(void)
{
	expect_little();
	create_qp(&p.client, IBV_QPT_RC);
}

static void portable(void)
{
	struct ibv_device_attr_ex attr;

	expect_little();
	refused(try_create_qp(&p.client, IBV_QPT_RC), EINVAL);
	check_eq(device().max_qp_rd_atom, 16);

	ok(ibv_query_device_ex(p.client.context, NULL, &attr));
	check(!attr.odp_caps.general_caps && !attr.xrc_odp_caps && !attr.max_dm_size);
	refused(ibv_reg_mr(p.client.pd, p.client.buffer, 1, IBV_ACCESS_ON_DEMAND), EOPNOTSUPP);
	refused(ibv_alloc_dm(p.client.context, &(struct ibv_alloc_dm_attr) { .length = 4 }), EOPNOTSUPP);
}

/* A listing of sxrc's own, with max_qp 2, max_cq 2 and no atomics. */
static void pasted(void)
{
	struct request r;

	begin();
	refused(try_create_qp(&p.client, IBV_QPT_RC), ENOMEM);
	refused(ibv_create_cq(p.client.context, 1, NULL, NULL, 0), ENOMEM);
	check_eq(device().atomic_cap, IBV_ATOMIC_NONE);
	r = request(&p.client, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
	check_eq(try_post(&p.client, &r), EINVAL);
	end_replace_qp(&p.client, IBV_QPT_RC);
}

static const struct test_case cases[] = {
	CASE(connectx3, 0),
	CASE(connectx5, 0),
	CASE(qedr, 0),
	CASE(portable, 0),
	CASE(pasted, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
