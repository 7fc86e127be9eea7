// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Page faults, one situation at a time. The models have them at random. */
#include "script.h"

static const u8 opcodes[] = {
	SXRC_WR_SEND, SXRC_WR_WRITE, SXRC_WR_WRITE_IMM, SXRC_WR_READ, SXRC_WR_FETCH_ADD,
};

static void faults_take(u64 delay)
{
	paging = (struct paging) { .on = true, .least_delay = delay, .most_delay = delay };
}

/* Both ends fault, since all of a new region is absent. */
static void try_each_operation(struct pair p)
{
	for (u32 i = 0; i < ARRAY_SIZE(opcodes); i++) {
		u64 faults_a = COUNTER(p.a, PAGE_FAULTS), faults_b = COUNTER(p.b, PAGE_FAULTS);

		post_receive(p.b, 3 * MTU);
		post(p, opcodes[i], opcodes[i] == SXRC_WR_FETCH_ADD ? 8 : 3 * MTU);
		EXPECT_OK(&p.a->cq);
		CHECK(COUNTER(p.a, PAGE_FAULTS) > faults_a && COUNTER(p.b, PAGE_FAULTS) > faults_b);
	}
}

DIRECTED(short_faults_cost_no_retry)
{
	struct pair p = pair_new(chance(50) ? SXRC_RC : SXRC_XRC, MTU);

	p.a->e.attr.retry_cnt = 0;
	p.a->e.attr.rnr_retry = 0;
	faults_take(500 * US);
	try_each_operation(p);
	CHECK_EQ(COUNTER(p.a, RETRANSMITTED), 0);
}

DIRECTED(long_faults_bring_rnr_naks_and_no_time_out)
{
	struct pair p = pair_new(chance(50) ? SXRC_RC : SXRC_XRC, MTU);

	p.a->e.attr.retry_cnt = 0;
	faults_take(2 * SECONDS);
	try_each_operation(p);
	CHECK(COUNTER(p.a, RNR_NAK));
	expect_text(p.b, SXRC_REASON_PAGE_ABSENT, "taking long");
}

/* Its first packet is present, so the READ is accepted before it faults. */
DIRECTED(a_long_fault_within_a_read)
{
	struct pair p = pair_new(SXRC_RC, MTU);
	struct sxrc_send_wqe wqe = request(p, SXRC_WR_READ, 32 * MTU);
	struct region *remote = region_find(wqe.rkey);
	struct buffer local;

	memset(remote->page_states, PAGE_READABLE, 4);
	p.a->e.attr.retry_cnt = 0;
	faults_take(2 * SECONDS);
	local = post_wqe(p.a, wqe, 32 * MTU);
	EXPECT_OK(&p.a->cq);
	expect_text(p.b, SXRC_REASON_PAGE_ABSENT, "could not answer a READ");
	buffer_expect(&local, remote->shadow, 32 * MTU);
	regions_check();
}

DIRECTED(a_stale_read_does_not_keep_answers_back)
{
	struct pair p = pair_new(SXRC_RC, MTU);
	struct sxrc_packet read = forge(p, SXRC_READ_REQUEST, 0);
	struct sxrc_send_wqe wqe = request(p, SXRC_WR_READ, 8);

	read.rkey = wqe.rkey;
	read.va = wqe.addr;
	read.dma_length = 8;
	post_wqe(p.a, wqe, 8);
	EXPECT_OK(&p.a->cq);

	faults_take(50 * SECONDS);
	inject(p, read);
	post(p, SXRC_WR_WRITE, 0);
	EXPECT_OK(&p.a->cq);
	CHECK(p.b->fault.region);
}

DIRECTED(a_long_fault_at_a_reliable_datagram_qp)
{
	struct pair p = pair_new(SXRC_RDM, MTU);

	faults_take(200 * MS);
	exchange(p, MTU);
	CHECK(COUNTER(p.b, PAGE_REFUSALS));
}

DIRECTED(unmapped_remote_memory)
{
	struct pair p = pair_new(SXRC_RC, MTU);
	struct sxrc_send_wqe wqe = request(p, opcodes[random_between(1, 4)], 8);

	faults_take(MS);
	region_find(wqe.rkey)->unmapped = true;
	post_receive(p.b, 8);
	post_wqe(p.a, wqe, 8);
	EXPECT(&p.a->cq, REMOTE_ACCESS, REM_ACCESS_ERR);
	expect_text(p.b, SXRC_REASON_RKEY_UNMAPPED,
		    wqe.opcode == SXRC_WR_READ ? "no readable page" : "no writable page");
	regions_check();
}

DIRECTED(unmapped_local_memory)
{
	struct pair p = pair_new(SXRC_RC, MTU);

	faults_take(MS);
	post(p, chance(50) ? SXRC_WR_WRITE : SXRC_WR_READ, 8).region->unmapped = true;
	EXPECT(&p.a->cq, LKEY_UNMAPPED, LOC_PROT_ERR);
	regions_check();
}

DIRECTED(a_failed_qp_keeps_no_packets)
{
	struct pair p = pair_new(SXRC_RC, MTU);

	faults_take(SECONDS);
	inject(p, forge(p, SXRC_WRITE_ONLY, 8));
	inject(p, forge(p, SXRC_WRITE_ONLY, 8));
	CHECK_EQ(p.b->held, 2);
	qp_set_state(p.b, IB_QPS_ERR);
	CHECK_EQ(p.b->held, 0);
	run_for(2 * SECONDS);
	regions_check();
}
