// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the kernel's users assume of the three posting verbs. */
#include <linux/iopoll.h>

#include "pair.h"

#define LONG_CHAIN	32768
#define ROUNDS		4

/* RDS panics if a post that succeeds has touched bad_wr. */
static int sends_set_bad_wr_only_on_failure(struct pair *pair)
{
	struct side *client = &pair->client;
	struct ib_rdma_wr last = { .wr.opcode = IB_WR_RDMA_WRITE };
	struct ib_rdma_wr first = {
		.wr.next = &last.wr,
		.wr.wr_cqe = waiter_arm(&client->end.sent),
		.wr.opcode = IB_WR_RDMA_WRITE,
	};
	const struct ib_send_wr *bad = NULL;

	if (expect(!ib_post_send(client->qp, &first.wr, &bad)) || expect(!bad))
		return -EIO;

	/* NFS goes on to wait for the requests before the one that is refused. */
	first.wr.send_flags = IB_SEND_SIGNALED;
	last.wr.opcode = IB_WR_MASKED_ATOMIC_FETCH_AND_ADD;
	return expect(ib_post_send(client->qp, &first.wr, &bad) == -EOPNOTSUPP) ?:
	       expect(bad == &last.wr) ?: waiter_wait(&client->end.sent, IB_WC_SUCCESS);
}

static int post_receives(struct ib_qp *qp, struct ib_srq *srq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad)
{
	return srq ? ib_post_srq_recv(srq, wr, bad) : ib_post_recv(qp, wr, bad);
}

/* The queue, @srq's or else @qp's, is empty and has END_DEPTH entries. */
static int overfill(struct ib_qp *qp, struct ib_srq *srq)
{
	struct ib_recv_wr wr[END_DEPTH - 1] = {};
	const struct ib_recv_wr *bad = NULL;

	for (int i = 1; i < ARRAY_SIZE(wr); i++)
		wr[i - 1].next = &wr[i];
	return expect(!post_receives(qp, srq, wr, &bad)) ?: expect(!bad) ?:
	       expect(post_receives(qp, srq, wr, &bad) == -ENOMEM) ?: expect(bad == &wr[1]) ?:
	       expect(post_receives(qp, srq, wr, &bad) == -ENOMEM) ?: expect(bad == &wr[0]);
}

static int receives_set_bad_wr_only_on_failure(struct pair *pair)
{
	return overfill(pair->server.qp, NULL);
}

static int shared_receives_set_bad_wr_only_on_failure(struct pair *pair)
{
	struct ib_srq_init_attr attr = { .attr = { .max_wr = END_DEPTH, .max_sge = 1 } };
	struct ib_srq *srq = ib_create_srq(pair->server.end.pd, &attr);
	int err;

	if (IS_ERR(srq))
		return PTR_ERR(srq);
	err = overfill(NULL, srq);
	ib_destroy_srq(srq);
	return err;
}

static int a_qp_in_reset_refuses_the_first_request(struct pair *pair)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };
	struct ib_send_wr send = { .opcode = IB_WR_SEND };
	const struct ib_send_wr *bad_send = NULL;
	const struct ib_recv_wr *bad_recv = NULL;
	struct ib_qp *qp = pair->client.qp;
	struct ib_recv_wr recv = {};

	return ib_modify_qp(qp, &attr, IB_QP_STATE) ?:
	       expect(ib_post_send(qp, &send, &bad_send) == -EINVAL && bad_send == &send) ?:
	       expect(ib_post_recv(qp, &recv, &bad_recv) == -EINVAL && bad_recv == &recv);
}

/* rtrs's heartbeat: a WRITE with no data and no key, for a receive with no buffer. */
static int an_immediate_needs_no_memory(struct pair *pair)
{
	struct waiter *received = &pair->server.received;
	struct ib_recv_wr recv = { .wr_cqe = waiter_arm(received) };
	struct ib_rdma_wr write = {
		.wr.opcode = IB_WR_RDMA_WRITE_WITH_IMM,
		.wr.ex.imm_data = cpu_to_be32(7),
	};

	return ib_post_recv(pair->server.qp, &recv, NULL) ?:
	       end_execute(&pair->client.end, pair->client.qp, &write.wr, IB_WC_SUCCESS) ?:
	       waiter_wait(received, IB_WC_SUCCESS) ?:
	       expect(received->wc.opcode == IB_WC_RECV_RDMA_WITH_IMM) ?:
	       expect(received->wc.ex.imm_data == write.wr.ex.imm_data);
}

/* Entry 0 of either array is posted alone, to set the QP going, and then the rest. */
struct chain {
	bool running;
	bool posting;
	struct ib_send_wr sends[LONG_CHAIN];
	struct ib_recv_wr receives[LONG_CHAIN];
};

/*
 * Entry 0's completion keeps the QP running on its CPU until the rest is being
 * posted. The next completion spoils the last request, as freeing it might.
 */
static void notified(struct ib_cq *cq, void *context)
{
	struct chain *chain = context;
	bool posting;

	if (chain->running) {
		WRITE_ONCE(chain->sends[LONG_CHAIN - 1].send_flags, -1);
		WRITE_ONCE(chain->receives[LONG_CHAIN - 1].num_sge, -1);
		return;
	}
	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	WRITE_ONCE(chain->running, true);
	readx_poll_timeout_atomic(READ_ONCE, chain->posting, posting, posting, 1, 50000);
	udelay(500);
}

static int post_from(struct ib_qp *qp, struct chain *chain, bool send, int first)
{
	return send ? ib_post_send(qp, &chain->sends[first], NULL) :
		      ib_post_recv(qp, &chain->receives[first], NULL);
}

static int flush_chain(struct ib_qp *qp, struct chain *chain, bool send)
{
	u64 patience = jiffies_to_usecs(END_PATIENCE);
	struct ib_wc wc;
	int err, seen;

	memset(chain, 0, sizeof(*chain));
	for (int i = 2; i < LONG_CHAIN; i++) {
		chain->sends[i - 1].next = &chain->sends[i];
		chain->receives[i - 1].next = &chain->receives[i];
	}

	ib_req_notify_cq(qp->send_cq, IB_CQ_NEXT_COMP);
	err = post_from(qp, chain, send, 0) ?:
	      readx_poll_timeout(READ_ONCE, chain->running, seen, seen, 100, patience);
	WRITE_ONCE(chain->posting, true);
	err = err ?: expect(!post_from(qp, chain, send, 1));
	for (int i = 0; i < LONG_CHAIN && !err; i++)
		err = read_poll_timeout(ib_poll_cq, seen, seen, 100, patience, false,
					qp->send_cq, 1, &wc);
	return err;
}

static int flush_chains(struct side *side, struct ib_cq *cq, struct chain *chain)
{
	struct ib_qp *qp = create_qp(side->end.pd, cq, LONG_CHAIN);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	int err;

	if (IS_ERR(qp))
		return PTR_ERR(qp);

	err = end_connect(&side->end, qp, &side->end.gid, side->qp->qp_num) ?:
	      ib_modify_qp(qp, &attr, IB_QP_STATE);
	for (int round = 0; round < ROUNDS && !err; round++)
		err = flush_chain(qp, chain, true) ?: flush_chain(qp, chain, false);
	ib_destroy_qp(qp);
	return err;
}

/* Storage targets keep their requests in memory that a completion frees. */
static int a_chain_is_read_before_it_starts(struct pair *pair)
{
	struct chain *chain = kvmalloc(sizeof(*chain), GFP_KERNEL);
	struct ib_cq_init_attr attr = { .cqe = LONG_CHAIN };
	struct ib_cq *cq;
	int err;

	if (!chain)
		return -ENOMEM;

	cq = ib_create_cq(pair->server.end.device, notified, NULL, chain, &attr);
	err = PTR_ERR_OR_ZERO(cq) ?: flush_chains(&pair->server, cq, chain);
	if (!IS_ERR(cq))
		ib_destroy_cq(cq);
	kvfree(chain);
	return err;
}

static const struct test_case cases[] = {
	CASE(sends_set_bad_wr_only_on_failure),
	CASE(receives_set_bad_wr_only_on_failure),
	CASE(shared_receives_set_bad_wr_only_on_failure),
	CASE(a_qp_in_reset_refuses_the_first_request),
	CASE(an_immediate_needs_no_memory),
	CASE(a_chain_is_read_before_it_starts),
};

int test_posting(void)
{
	return run_cases(cases, ARRAY_SIZE(cases));
}
