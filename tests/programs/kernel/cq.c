// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Polling a CQ while its QP goes away. */
#include <linux/kthread.h>

#include "pair.h"

#define DEPTH	2048
#define ROUNDS	20

struct poller {
	struct ib_cq *cq;
	struct completion busy;
	unsigned int orphans;	/* completions without a QP */
};

static int poll_until_stopped(void *data)
{
	struct poller *poller = data;
	struct ib_wc wc;

	while (!kthread_should_stop()) {
		if (ib_poll_cq(poller->cq, 1, &wc) > 0) {
			poller->orphans += !wc.qp;
			complete(&poller->busy);
		}
		cond_resched();
	}
	return 0;
}

/* Fills the CQ, by having a queue of receives flushed. */
static int flush_receives(struct end *end, struct ib_qp *qp, u32 peer_qpn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	int err = end_connect(end, qp, &end->gid, peer_qpn);
	struct ib_recv_wr wr = {};

	for (int i = 0; i < DEPTH && !err; i++)
		err = ib_post_recv(qp, &wr, NULL);
	return err ?: ib_modify_qp(qp, &attr, IB_QP_STATE);
}

static int destroy_under_poller(struct side *side, struct ib_cq *cq)
{
	struct ib_qp *qp = create_qp(side->end.pd, cq, DEPTH);
	struct poller poller = { .cq = cq };
	struct task_struct *thread;
	struct ib_wc wc;
	int err;

	if (IS_ERR(qp))
		return PTR_ERR(qp);

	init_completion(&poller.busy);
	err = flush_receives(&side->end, qp, side->qp->qp_num);
	thread = err ? ERR_PTR(err) : kthread_run(poll_until_stopped, &poller, "sxrc_test");
	err = PTR_ERR_OR_ZERO(thread) ?:
	      expect(wait_for_completion_timeout(&poller.busy, END_PATIENCE));
	ib_destroy_qp(qp);
	if (!IS_ERR(thread))
		kthread_stop(thread);
	return err ?: expect(!poller.orphans) ?: expect(!ib_poll_cq(cq, 1, &wc));
}

/* Kernel users follow wc->qp without checking it. */
static int every_completion_has_its_qp(struct pair *pair)
{
	struct ib_cq_init_attr attr = { .cqe = DEPTH };
	struct ib_cq *cq = ib_create_cq(pair->server.end.device, NULL, NULL, NULL, &attr);
	int err = PTR_ERR_OR_ZERO(cq);

	for (int round = 0; round < ROUNDS && !err; round++)
		err = destroy_under_poller(&pair->server, cq);
	if (!IS_ERR(cq))
		ib_destroy_cq(cq);
	return err;
}

static const struct test_case cases[] = {
	CASE(every_completion_has_its_qp),
};

int test_completions(void)
{
	return run_cases(cases, ARRAY_SIZE(cases));
}
