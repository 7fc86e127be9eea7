// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Processes and objects go away under traffic. */
#include "lib/test.h"

#define LONG_MESSAGE (2 * MIB)

static void run_until_killed(void *started)
{
	struct stream stream;
	struct pair p;

	pair_open(&p);
	stream_init(&stream, &p, getpid());
	check(stream_continue(&stream, 10));
	*(atomic_bool *)started = true;
	for (;;)
		check(stream_continue(&stream, 100));
}

static void killed(void)
{
	atomic_bool *started = shared_memory(sizeof(*started));

	for (unsigned int round = 0; round < setting("ROUNDS", 1); round++) {
		pid_t victim;

		*started = false;
		victim = spawn(run_until_killed, started);
		wait_for(*started);
		usleep(round % 10 * 1000);
		kill_child(victim);
	}
}

/* Posts more than the kernel carries out within the calls. */
static void flood(struct pair *p, enum ibv_wr_opcode opcode)
{
	uint32_t length = p->client.ah ? 4000 : LONG_MESSAGE;
	struct request list[32];

	for (size_t i = 0; i < ARRAY_SIZE(list); i++) {
		list[i] = request(&p->client, opcode, 0, length);
		list[i].wr.sg_list = &list[i].sge;
		list[i].wr.next = i + 1 < ARRAY_SIZE(list) ? &list[i + 1].wr : NULL;
		if (opcode == IBV_WR_SEND)
			post_receive(&p->server, 0, LONG_MESSAGE);
	}
	post(&p->client, list);
}

static void open_flooded(struct pair *p, enum ibv_wr_opcode opcode)
{
	options.size = LONG_MESSAGE;
	/* A failed responder cannot repeat what was lost of an earlier READ. */
	options.rd_atomic = 1;
	pair_open(p);
	memset(p->client.buffer, 1, options.size);
	flood(p, opcode);
}

/* Every request completes, and none succeeds after one has failed. */
static enum ibv_wc_status first_failure(struct end *end)
{
	enum ibv_wc_status first = IBV_WC_SUCCESS;

	for (int i = 0; i < 32; i++) {
		enum ibv_wc_status status = next_completion(end).status;

		if (first)
			check_eq(status, IBV_WC_WR_FLUSH_ERR);
		first = first ?: status;
	}
	return first;
}

/* Once the verb has returned, the device leaves the memory alone. */
static void expect_released(struct end *end)
{
	blank(end->buffer, options.size);
	settle();
	verify_blank(end->buffer, options.size);
}

static void receiving_qp(void)
{
	struct pair p;

	options.timeout = 14;
	open_flooded(&p, IBV_WR_SEND);
	ok(ibv_destroy_qp(p.server.qp));
	expect_released(&p.server);
	check_eq(first_failure(&p.client), is_reliable() ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS);
}

static void sending_qp(void)
{
	struct pair p;

	open_flooded(&p, is_reliable() ? IBV_WR_RDMA_READ : IBV_WR_SEND);
	ok(ibv_destroy_qp(p.client.qp));
	ok(ibv_destroy_cq(p.client.cq));
	expect_released(&p.client);
	check_eq(query_qp(p.server.qp).qp_state, IBV_QPS_RTS);
}

static void receiving_srq(void)
{
	struct pair p;

	open_flooded(&p, IBV_WR_SEND);
	ok(ibv_destroy_srq(p.server.srq));
	ok(ibv_destroy_cq(p.server.cq));
	expect_released(&p.server);
	check_eq(first_failure(&p.client), IBV_WC_REM_INV_RD_REQ_ERR);
}

static void deregister(enum ibv_wr_opcode opcode, bool remote, enum ibv_wc_status status)
{
	struct pair p;
	struct end *end = remote ? &p.server : &p.client;

	step("opcode %d, %s region", opcode, remote ? "remote" : "local");
	open_flooded(&p, opcode);
	ok(ibv_dereg_mr(end->mr));
	expect_released(end);
	check_eq(first_failure(&p.client), status);
}

static void regions(void)
{
	deregister(IBV_WR_RDMA_WRITE, true, is_reliable() ? IBV_WC_REM_ACCESS_ERR : IBV_WC_SUCCESS);
	deregister(IBV_WR_RDMA_WRITE, false, IBV_WC_LOC_PROT_ERR);
	if (!is_reliable())
		return;
	deregister(IBV_WR_SEND, true, IBV_WC_REM_OP_ERR);
	deregister(IBV_WR_RDMA_READ, true, IBV_WC_REM_ACCESS_ERR);
	deregister(IBV_WR_RDMA_READ, false, IBV_WC_LOC_PROT_ERR);
}

static void window(void)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED };
	struct ibv_mw *mw;
	struct pair p;

	options.size = LONG_MESSAGE;
	pair_open(&p);
	mw = must(ibv_alloc_mw(p.server.pd, IBV_MW_TYPE_1));
	bind.bind_info = (struct ibv_mw_bind_info) {
		p.server.mr, (uintptr_t)p.server.buffer, options.size, ALL_REMOTE,
	};
	ok(ibv_bind_mw(p.server.qp, mw, &bind));
	expect_success(&p.server, 0);
	p.client.peer.rkey = mw->rkey;
	memset(p.client.buffer, 1, options.size);
	flood(&p, IBV_WR_RDMA_WRITE);
	ok(ibv_dealloc_mw(mw));
	expect_released(&p.server);
	check_eq(first_failure(&p.client), IBV_WC_REM_ACCESS_ERR);
}

/* SQD holds the datagrams back until their handle is gone. */
static void address_handle(void)
{
	struct pair p;

	options.size = LONG_MESSAGE;
	pair_open(&p);
	set_state(p.client.qp, IBV_QPS_SQD);
	flood(&p, IBV_WR_SEND);
	ok(ibv_destroy_ah(p.client.ah));
	set_state(p.client.qp, IBV_QPS_RTS);
	check_eq(first_failure(&p.client), IBV_WC_LOC_QP_OP_ERR);
}

/* Closing the device destroys everything at once. */
static void context(void)
{
	struct pair p;

	open_flooded(&p, IBV_WR_SEND);
	ok(ibv_close_device(p.client.context));
	ok(ibv_close_device(p.server.context));
}

static const struct test_case cases[] = {
	CASE(killed, RC | XRC | UC | UD | RDM),
	CASE(receiving_qp, RC | XRC | UC | UD),
	CASE(sending_qp, RC | XRC | UC | UD | RDM),
	CASE(receiving_srq, XRC),
	CASE(regions, RC | XRC | UC),
	CASE(window, RC),
	CASE(address_handle, UD),
	CASE(context, RC_SRQ | XRC | RDM),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
