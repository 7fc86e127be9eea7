// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/module.h>

#include "pair.h"

static char *server_device, *client_device;
static int server_gid, client_gid;

module_param(server_device, charp, 0444);
module_param(client_device, charp, 0444);
module_param(server_gid, int, 0444);
module_param(client_gid, int, 0444);

struct ib_qp *create_qp(struct ib_pd *pd, struct ib_cq *cq, u32 depth)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap.max_send_wr = depth,
		.cap.max_recv_wr = depth,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
	};

	return ib_create_qp(pd, &attr);
}

static int side_open(struct side *side, const char *device, int gid_index)
{
	int err = device ? end_open(&side->end, device, gid_index) : -EINVAL;

	if (err)
		return err;
	side->qp = create_qp(side->end.pd, side->end.cq, END_DEPTH);
	side->mr = ib_alloc_mr(side->end.pd, IB_MR_TYPE_MEM_REG, SIDE_MR_PAGES);
	return PTR_ERR_OR_ZERO(side->qp) ?: PTR_ERR_OR_ZERO(side->mr);
}

static void side_close(struct side *side)
{
	if (!IS_ERR_OR_NULL(side->qp))
		ib_destroy_qp(side->qp);
	if (!IS_ERR_OR_NULL(side->mr))
		ib_dereg_mr(side->mr);
	end_close(&side->end);
}

int pair_connect(struct pair *pair)
{
	struct side *client = &pair->client, *server = &pair->server;

	return end_connect(&client->end, client->qp, &server->end.gid, server->qp->qp_num) ?:
	       end_connect(&server->end, server->qp, &client->end.gid, client->qp->qp_num);
}

static int run_case(const struct test_case *test)
{
	struct pair *pair = kzalloc(sizeof(*pair), GFP_KERNEL);
	int err;

	if (!pair)
		return -ENOMEM;

	err = side_open(&pair->client, client_device, client_gid) ?:
	      side_open(&pair->server, server_device, server_gid) ?:
	      pair_connect(pair) ?: test->run(pair);
	side_close(&pair->client);
	side_close(&pair->server);
	kfree(pair);
	return err;
}

int run_cases(const struct test_case *cases, size_t count)
{
	size_t passed = 0;

	for (const struct test_case *test = cases; test < cases + count; test++) {
		int err = run_case(test);

		if (err)
			pr_err(KBUILD_MODNAME ": %s failed: %d\n", test->name, err);
		else
			passed++;
	}
	pr_info(KBUILD_MODNAME ": %zu of %zu cases passed\n", passed, count);
	return passed == count ? 0 : -EIO;
}
