// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests that fail: their statuses, their order, and memory left untouched. */
#include "lib/test.h"

enum flaw { UNKNOWN_KEY, OTHER_PD, NO_RIGHTS, BEFORE_START, PAST_END, WRAPPING, FLAWS };

#define AT 4096

/* A key and an address for @length bytes at AT, which have the flaw. */
static struct ibv_sge flawed(struct end *end, enum flaw flaw, uint32_t length, int needed)
{
	struct ibv_pd *pd = flaw == OTHER_PD ? must(ibv_alloc_pd(end->context)) : end->pd;
	int access = flaw == NO_RIGHTS ? ALL_ACCESS & ~needed : ALL_ACCESS;
	uint8_t *start = end->buffer + AT;
	struct ibv_sge sge = { (uintptr_t)start, length, 0 };
	struct ibv_mr *mr;

	if (!(access & IBV_ACCESS_LOCAL_WRITE))
		access = 0;
	mr = must(ibv_reg_mr(pd, start + (flaw == BEFORE_START), length - (flaw == PAST_END),
			     access));
	sge.lkey = needed & ALL_REMOTE ? mr->rkey : mr->lkey;
	if (flaw == UNKNOWN_KEY)
		ok(ibv_dereg_mr(mr));
	if (flaw == WRAPPING)
		sge.addr = -8;
	return sge;
}

static enum sxrc_reason local_reason(enum flaw flaw)
{
	return SXRC_REASON_LKEY_UNKNOWN + (flaw < BEFORE_START ? flaw : BEFORE_START);
}

static void expect_untouched(struct pair *p)
{
	verify_blank(p->server.buffer, options.size);
	expect_no_completion(&p->server);
}

static void local_key(struct pair *p, enum ibv_wr_opcode opcode, enum flaw flaw)
{
	struct request r = request(&p->client, opcode, AT, 8);

	step("opcode %d, flaw %d", opcode, flaw);
	r.sge = flawed(&p->client, flaw, 8, IBV_ACCESS_LOCAL_WRITE);
	post(&p->client, &r);
	expect_error(&p->client, AT, IBV_WC_LOC_PROT_ERR, local_reason(flaw));
	expect_failed(&p->client);
	check_eq(query_qp(p->server.qp).qp_state, IBV_QPS_RTS);
	pair_connect(p);
}

static void local_protection(void)
{
	struct pair p;

	pair_open(&p);
	fill(p.client.buffer, options.size, 1);
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		if (flaw != NO_RIGHTS)
			local_key(&p, flaw % 2 ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, flaw);
		local_key(&p, IBV_WR_RDMA_READ, flaw);
	}
	expect_untouched(&p);
	local_key(&p, IBV_WR_ATOMIC_FETCH_AND_ADD, NO_RIGHTS);
	verify(p.client.buffer, options.size, 1);
}

static void remote_key(struct pair *p, enum ibv_wr_opcode opcode, int needed, enum flaw flaw)
{
	uint32_t length = needed == IBV_ACCESS_REMOTE_ATOMIC ? 8 : 10000;
	struct ibv_sge target = flawed(&p->server, flaw, length, needed);

	step("opcode %d, flaw %d", opcode, flaw);
	p->client.peer.buffer = target.addr;
	p->client.peer.rkey = target.lkey;
	submit(&p->client, opcode, 0, length);
	expect_error(&p->client, 0, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
	expect_event(&p->server, IBV_EVENT_QP_ACCESS_ERR, p->server.qp);
	expect_failed(&p->client);
	expect_failed(&p->server);
	pair_connect(p);
}

static void remote_protection(void)
{
	struct pair p;

	pair_open(&p);
	fill(p.client.buffer, options.size, 1);
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		remote_key(&p, IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE, flaw);
		remote_key(&p, IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ, flaw);
		remote_key(&p, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_ACCESS_REMOTE_ATOMIC, flaw);
	}
	expect_untouched(&p);
	verify(p.client.buffer, options.size, 1);
}

/* An XRC target's owner hears of it too: the receive may be someone else's. */
static void expect_receive_failure(struct pair *p, enum ibv_event_type event)
{
	if (is_xrc())
		expect_event(&p->server, event, p->server.qp);
	expect_failed(&p->server);
	expect_failed(&p->client);
}

static void receive_protection(void)
{
	struct pair p;

	pair_open(&p);
	fill(p.client.buffer, 100, 1);
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		struct ibv_sge sge = flawed(&p.server, flaw, 100, IBV_ACCESS_LOCAL_WRITE);

		step("flaw %d", flaw);
		ok(try_receive(&p.server, 5, &sge, 1));
		submit(&p.client, IBV_WR_SEND, 0, 100);
		expect_error(&p.server, 5, IBV_WC_LOC_PROT_ERR, local_reason(flaw));
		expect_error(&p.client, 0, IBV_WC_REM_OP_ERR, SXRC_REASON_REMOTE_OPERATION);
		expect_receive_failure(&p, IBV_EVENT_QP_FATAL);
		pair_connect(&p);
	}
	expect_untouched(&p);
}

static void receive_too_small(void)
{
	struct pair p;

	pair_open(&p);
	fill(p.client.buffer, 5001, 1);
	post_receive(&p.server, 0, 5000);
	post_receive(&p.server, 8000, 6000);
	submit(&p.client, IBV_WR_SEND, 0, 5001);
	expect_error(&p.server, 0, IBV_WC_LOC_LEN_ERR, SXRC_REASON_RECEIVE_TOO_SMALL);
	expect_error(&p.client, 0, IBV_WC_REM_INV_REQ_ERR, SXRC_REASON_REMOTE_INVALID);
	expect_receive_failure(&p, IBV_EVENT_QP_REQ_ERR);
	verify_blank(p.server.buffer + 5000, options.size - 5000);

	/* A QP's own receives are flushed; an SRQ keeps its. */
	if (p.server.srq) {
		pair_connect(&p);
		submit(&p.client, IBV_WR_SEND, 0, 5001);
		expect_success(&p.client, 0);
		expect_success(&p.server, 8000);
		verify(p.server.buffer + 8000, 5001, 1);
	} else {
		expect_flush(&p.server, 8000);
	}
	pair_close(&p);
}

static void expect_invalid(struct pair *p, enum ibv_wr_opcode opcode, size_t offset)
{
	step("opcode %d", opcode);
	pair_connect(p);
	submit(&p->client, opcode, offset, 8);
	expect_error(&p->client, offset, IBV_WC_REM_INV_REQ_ERR, SXRC_REASON_REMOTE_INVALID);
	expect_event(&p->server, IBV_EVENT_QP_REQ_ERR, p->server.qp);
	expect_failed(&p->server);
	expect_untouched(p);
}

static void invalid_at_responder(void)
{
	struct pair p;

	pair_open(&p);
	fill(p.client.buffer, 64, 1);
	expect_invalid(&p, IBV_WR_ATOMIC_FETCH_AND_ADD, 4);
	options.access = ALL_REMOTE & ~IBV_ACCESS_REMOTE_WRITE;
	expect_invalid(&p, IBV_WR_RDMA_WRITE, 0);
	options.access = ALL_REMOTE & ~IBV_ACCESS_REMOTE_READ;
	expect_invalid(&p, IBV_WR_RDMA_READ, 0);
	options.access = ALL_REMOTE & ~IBV_ACCESS_REMOTE_ATOMIC;
	expect_invalid(&p, IBV_WR_ATOMIC_FETCH_AND_ADD, 0);
	options.access = ALL_REMOTE;
	options.rd_atomic = 0;
	expect_invalid(&p, IBV_WR_RDMA_READ, 0);
	verify(p.client.buffer, 64, 1);
	pair_close(&p);
}

/* Of one list, the fourth fails. Those before it succeed, and the rest flush. */
static void fail_in_list(bool remotely)
{
	const size_t size = 9000;
	struct request list[7];
	struct pair p;

	pair_open(&p);
	fill(p.client.buffer, 7 * size, 1);
	for (size_t i = 0; i < 7; i++) {
		list[i] = request(&p.client, IBV_WR_RDMA_WRITE, i * size, size);
		list[i].wr.sg_list = &list[i].sge;
		list[i].wr.next = i < 6 ? &list[i + 1].wr : NULL;
		list[i].wr.send_flags = i == 0 || i == 2 ? IBV_SEND_SIGNALED : 0;
	}
	if (remotely)
		list[3].wr.wr.rdma.rkey ^= 1;
	else
		list[3].sge.lkey ^= 1;
	post(&p.client, list);

	expect_success(&p.client, 0);
	expect_success(&p.client, 2 * size);
	if (remotely)
		expect_error(&p.client, 3 * size, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
	else
		expect_error(&p.client, 3 * size, IBV_WC_LOC_PROT_ERR, SXRC_REASON_LKEY_UNKNOWN);
	for (size_t i = 4; i < 7; i++)
		expect_flush(&p.client, i * size);
	submit(&p.client, IBV_WR_RDMA_WRITE, 7 * size, size);
	expect_flush(&p.client, 7 * size);
	expect_no_completion(&p.client);
	verify(p.server.buffer, 3 * size, 1);
	verify_blank(p.server.buffer + 3 * size, options.size - 3 * size);
}

static void first_failure_local(void)
{
	fail_in_list(false);
}

static void first_failure_remote(void)
{
	fail_in_list(true);
}

/* A READ that was accepted is answered, although the next request fails. */
static void read_before_failure(void)
{
	struct request read, write;
	struct pair p;

	pair_open(&p);
	fill(p.server.buffer, 200000, 1);
	read = request(&p.client, IBV_WR_RDMA_READ, 0, 200000);
	write = request(&p.client, IBV_WR_RDMA_WRITE, 200000, 8);
	write.wr.sg_list = &write.sge;
	write.wr.wr.rdma.rkey ^= 1;
	read.wr.next = &write.wr;
	post(&p.client, &read);
	expect_success(&p.client, 0);
	expect_error(&p.client, 200000, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
	verify(p.client.buffer, 200000, 1);
}

static void flush_receives(void)
{
	struct pair p;

	pair_open(&p);
	for (size_t i = 0; i < 5; i++)
		post_receive(&p.server, i, 1);
	set_state(p.server.qp, IBV_QPS_ERR);
	for (size_t i = 0; i < 5; i++)
		expect_flush(&p.server, i);
	post_receive(&p.server, 5, 1);
	expect_flush(&p.server, 5);

	/* RESET discards receives and unpolled completions alike. */
	post_receive(&p.server, 6, 1);
	settle();
	pair_connect(&p);
	post_receive(&p.server, 7, 1);
	pair_connect(&p);
	transfer(&p, IBV_WR_SEND, 100);
	pair_close(&p);
}

static void rnr_limits(void)
{
	struct pair p;

	options.min_rnr_timer = 1;
	pair_open(&p);
	for (options.rnr_retry = 0; options.rnr_retry < 7; options.rnr_retry += 3) {
		uint64_t before = counter("SERVER", "out_of_buffer");

		pair_connect(&p);
		submit(&p.client, IBV_WR_SEND, 0, 10);
		expect_error(&p.client, 0, IBV_WC_RNR_RETRY_EXC_ERR, SXRC_REASON_RNR_EXCEEDED);
		check_eq(counter("SERVER", "out_of_buffer") - before, options.rnr_retry + 1);
		expect_failed(&p.client);
		check_eq(query_qp(p.server.qp).qp_state, IBV_QPS_RTS);
	}
	pair_close(&p);
}

/* Seven is endless, spends no retry_cnt, and keeps the responder's timer. */
static void rnr_endless(void)
{
	uint64_t began, before = counter("CLIENT", "rnr_nak_retry_err");
	struct pair p;

	options.retry_cnt = 0;
	options.min_rnr_timer = 18;	/* 5.12 ms */
	pair_open(&p);
	fill(p.client.buffer, 20000, 1);
	began = now_ms();
	submit(&p.client, IBV_WR_RDMA_WRITE_WITH_IMM, 0, 20000);
	wait_for(counter("CLIENT", "rnr_nak_retry_err") - before > 20);
	check(now_ms() - began >= 100);
	expect_no_completion(&p.client);

	post_receive(&p.server, 0, 0);
	expect_success(&p.client, 0);
	check_eq(expect_success(&p.server, 0).byte_len, 20000);
	verify(p.server.buffer, 20000, 1);
	pair_close(&p);
}

/* Its doorbell finds the QP unable to take it, and no time-out comes to the rescue. */
static void posted_during_rnr_delay(void)
{
	struct pair p;

	options.timeout = 0;
	options.min_rnr_timer = 28;	/* 164 ms */
	pair_open(&p);
	/* Two packets, so that the one that follows the delay leaves the ring unread. */
	submit(&p.client, IBV_WR_SEND, 0, 5000);
	submit(&p.client, IBV_WR_SEND, 5000, 5000);
	for (int i = 0; i < 2; i++)
		post_receive(&p.server, 5000 * i, 5000);
	for (int i = 0; i < 2; i++) {
		expect_success(&p.client, 5000 * i);
		expect_success(&p.server, 5000 * i);
	}
	pair_close(&p);
}

/* Even seven retries come to an end. */
static void retry_limits(void)
{
	static const uint8_t limits[] = { 0, 2, 7 };
	struct pair p;

	options.timeout = 12;	/* 16.8 ms */
	pair_open(&p);
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		uint64_t began, before = counter("CLIENT", "local_ack_timeout_err");

		options.retry_cnt = limits[i];
		pair_connect(&p);
		set_state(p.server.qp, IBV_QPS_RESET);
		began = now_ms();
		submit(&p.client, IBV_WR_RDMA_WRITE, 0, 10);
		submit(&p.client, IBV_WR_RDMA_READ, 10, 10);
		expect_error(&p.client, 0, IBV_WC_RETRY_EXC_ERR, SXRC_REASON_RETRY_EXCEEDED);
		expect_flush(&p.client, 10);
		check(now_ms() - began >= 16U * (limits[i] + 1));
		check_eq(counter("CLIENT", "local_ack_timeout_err") - before, limits[i] + 1);
	}
	pair_close(&p);
}

static void late_responder(void)
{
	struct pair p;

	options.timeout = 16;
	pair_open(&p);
	set_state(p.server.qp, IBV_QPS_RESET);
	fill(p.client.buffer, 9000, 1);
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 9000);
	settle();
	end_connect(&p.server, p.server.peer);
	expect_success(&p.client, 0);
	verify(p.server.buffer, 9000, 1);
}

static const struct test_case cases[] = {
	CASE(local_protection, RC | XRC),
	CASE(remote_protection, RC | XRC),
	CASE(receive_protection, RC | XRC | RC_SRQ),
	CASE(receive_too_small, RC | XRC_EX | RC_SRQ),
	CASE(invalid_at_responder, RC | XRC),
	CASE(first_failure_local, RC | XRC_EX),
	CASE(first_failure_remote, RC_EX | XRC),
	CASE(read_before_failure, RC | XRC),
	CASE(flush_receives, RC | UC | UD),
	CASE(rnr_limits, RC | XRC),
	CASE(rnr_endless, RC | XRC),
	CASE(posted_during_rnr_delay, RC),
	CASE(retry_limits, RC | XRC),
	CASE(late_responder, RC | XRC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
