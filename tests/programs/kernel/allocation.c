// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fail each allocation of a kernel user's verbs in turn. kmemleak finds what is left. */
#include <linux/sched.h>

#include "pair.h"

/* Creates one object of each kind, and destroys those that it got. */
static int create_objects(struct ib_device *device)
{
	struct ib_srq_init_attr srq_attr = { .attr = { .max_wr = END_DEPTH, .max_sge = 1 } };
	struct ib_cq *cq = ib_alloc_cq_any(device, NULL, END_DEPTH, IB_POLL_WORKQUEUE);
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	int err = PTR_ERR_OR_ZERO(cq) ?: PTR_ERR_OR_ZERO(pd);

	if (!err) {
		struct ib_mr *mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, SIDE_MR_PAGES);
		struct ib_srq *srq = ib_create_srq(pd, &srq_attr);
		struct ib_qp *qp = create_qp(pd, cq, END_DEPTH);

		err = PTR_ERR_OR_ZERO(mr) ?: PTR_ERR_OR_ZERO(srq) ?: PTR_ERR_OR_ZERO(qp);
		if (!IS_ERR(qp))
			ib_destroy_qp(qp);
		if (!IS_ERR(srq))
			ib_destroy_srq(srq);
		if (!IS_ERR(mr))
			ib_dereg_mr(mr);
	}
	if (!IS_ERR(pd))
		ib_dealloc_pd(pd);
	if (!IS_ERR(cq))
		ib_free_cq(cq);
	return err;
}

/* A target of this kind is not shared, so the core has little to allocate for it. */
static int create_target(struct ib_pd *pd)
{
	struct ib_xrcd *xrcd = ib_alloc_xrcd_user(pd->device, NULL, NULL);
	struct ib_qp_init_attr attr = { .qp_type = IB_QPT_XRC_TGT, .xrcd = xrcd };
	struct ib_qp *qp;

	if (IS_ERR(xrcd))
		return PTR_ERR(xrcd);
	qp = ib_create_qp(pd, &attr);
	if (!IS_ERR(qp))
		ib_destroy_qp(qp);
	return ib_dealloc_xrcd_user(xrcd, NULL) ?: PTR_ERR_OR_ZERO(qp);
}

static int objects(struct pair *pair)
{
	unsigned int nth = 0, failures = 0;
	bool injected;
	int err;

	do {
		/* The kernel counts down to zero at the allocation that fails. */
		current->fail_nth = ++nth;
		err = create_objects(pair->server.end.device) ?: create_target(pair->server.end.pd);
		injected = !current->fail_nth;
		current->fail_nth = 0;
		failures += !!err;
	} while (injected && (!err || err == -ENOMEM));
	return err ?: expect(failures > 10) ?: pair_connect(pair);
}

static const struct test_case cases[] = {
	CASE(objects),
};

int test_allocations(void)
{
	return run_cases(cases, ARRAY_SIZE(cases));
}
