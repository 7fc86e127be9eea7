// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* No message, receive or completion is lost in silence. */
#include "lib/test.h"

#include <sys/resource.h>

#define SLOT 64

static void overrun_is_not_acknowledged(void)
{
	struct request sends[30];
	struct ibv_wc wc;
	int succeeded = 0;
	struct pair p;

	end_open(&p.client, "CLIENT");
	options.cqe = 4;
	end_open(&p.server, "SERVER");
	end_add_qp(&p.client, options.type);
	end_add_qp(&p.server, is_xrc() ? IBV_QPT_XRC_RECV : options.type);
	pair_connect(&p);

	for (size_t i = 0; i < ARRAY_SIZE(sends); i++) {
		post_receive(&p.server, i * SLOT, SLOT);
		sends[i] = request(&p.client, IBV_WR_SEND, i * SLOT, 8);
		sends[i].wr.sg_list = &sends[i].sge;
		sends[i].wr.num_sge = 1;
		sends[i].wr.next = i + 1 < ARRAY_SIZE(sends) ? &sends[i + 1].wr : NULL;
	}
	ok(ibv_post_send(p.client.qp, &sends[0].wr, &(struct ibv_send_wr *){ NULL }));
	for (size_t i = 0; i < ARRAY_SIZE(sends); i++)
		succeeded += next_completion(&p.client).status == IBV_WC_SUCCESS;

	check_eq(succeeded, p.server.cq->cqe);
	expect_event(&p.server, IBV_EVENT_CQ_ERR, p.server.cq);
	expect_event(&p.server, IBV_EVENT_QP_FATAL, p.server.qp);
	for (int i = 0; i < succeeded; i++)
		check_eq(next_completion(&p.server).status, IBV_WC_SUCCESS);
	check(ibv_poll_cq(p.server.cq, 1, &wc) < 0);
}

/* A new pair of QPs must find the receive with ID 0 still in the SRQ. */
static void another_qp_gets_the_receive(struct pair *p)
{
	end_add_qp(&p->server, options.type);
	pair_connect(p);
	fill(p->client.buffer, 8, 1);
	submit(&p->client, IBV_WR_SEND, 0, 8);
	check_eq(expect_success(&p->server, 0).qp_num, p->server.qp->qp_num);
	verify(p->server.buffer + header_size(&p->server), 8, 1);
	expect_success(&p->client, 0);
}

static void oversized_datagram(void)
{
	uint64_t before = counter("SERVER", "resp_local_length_error");
	struct pair p;

	options.srq = true;
	pair_open(&p);
	post_receive(&p.server, 0, SLOT);
	submit(&p.client, IBV_WR_SEND, 0, SLOT + 1);
	next_completion(&p.client);
	wait_for(counter("SERVER", "resp_local_length_error") > before);
	another_qp_gets_the_receive(&p);
}

/* The server gets the first packet of a SEND, and never the second. */
static void begin_message(struct pair *p)
{
	struct sxrcdv_fault_attr drop = { .action = SXRCDV_FAULT_DROP, .opcode = "SEND_LAST" };
	uint64_t before = counter("SERVER", "drop_fault");

	options.srq = true;
	options.mtu = IBV_MTU_256;
	pair_open(p);
	enter_namespace("SERVER");
	ok(sxrcdv_add_fault(p->server.context, &drop, NULL));
	post_receive(&p->server, 0, 512);
	submit(&p->client, IBV_WR_SEND, 0, 512);
	wait_for(counter("SERVER", "drop_fault") > before);
	if (is_reliable())
		set_state(p->client.qp, IBV_QPS_RESET);
	else
		expect_success(&p->client, 0);
	ok(sxrcdv_flush_faults(p->server.context));
}

static void gap_in_a_message(void)
{
	struct pair p;

	begin_message(&p);
	submit(&p.client, IBV_WR_RDMA_WRITE, 1024, 8);
	expect_error(&p.server, 0, IBV_WC_REM_INV_REQ_ERR, SXRC_REASON_OPCODE_SEQUENCE);
	expect_success(&p.client, 1024);
	transfer(&p, IBV_WR_SEND, 512);
	pair_close(&p);
}

static void destroyed_in_a_message(void)
{
	struct pair p;

	begin_message(&p);
	ok(ibv_destroy_qp(p.server.qp));
	another_qp_gets_the_receive(&p);
	pair_close(&p);
}

static void reset_in_a_message(void)
{
	struct pair p;

	begin_message(&p);
	set_state(p.server.qp, IBV_QPS_RESET);
	another_qp_gets_the_receive(&p);
}

/* The module can make the larger rings, but the program has no room to map them. */
static void failed_resize(void)
{
	struct ibv_srq_attr attr = { .max_wr = 100000, .srq_limit = 2 };
	struct rlimit limit;
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, SLOT);
	post_receive(&p.server, SLOT, SLOT);
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_success(&p.client, 0);

	ok(getrlimit(RLIMIT_AS, &limit));
	limit.rlim_cur = atol(read_text("/proc/self/statm")) * getpagesize() + MIB;
	ok(setrlimit(RLIMIT_AS, &limit));
	check_eq(ibv_resize_cq(p.server.cq, 100000), ENOMEM);
	check_eq(ibv_modify_srq(p.server.srq, &attr, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT), ENOMEM);

	check_eq(p.server.cq->cqe, options.cqe);
	ok(ibv_query_srq(p.server.srq, &attr));
	check_eq(attr.max_wr, options.depth);
	check_eq(attr.srq_limit, 0);
	submit(&p.client, IBV_WR_SEND, SLOT, 8);
	expect_success(&p.client, SLOT);
	expect_success(&p.server, 0);
	expect_success(&p.server, SLOT);
	transfer(&p, IBV_WR_SEND, 100);
	pair_close(&p);
}

#define SENDERS		16
#define REPOSTS		2000
#define REPOST_US	3333

/* This lasts longer than a sender waits for a receiver that is stuck. */
static void slow_receiver(void)
{
	struct ibv_qp *senders[SENDERS];
	unsigned int served[SENDERS] = {};
	struct ibv_wc wc;
	struct pair p;

	pair_open(&p);
	for (int i = 0; i < SENDERS; i++) {
		end_add_qp(&p.client, options.type);
		end_connect(&p.client, end_address(&p.server));
		senders[i] = p.client.qp;
		post_receive(&p.server, 0, SLOT);
		submit(&p.client, IBV_WR_SEND, i, 8);
	}

	for (int i = 0; i < REPOSTS; i++) {
		usleep(REPOST_US);
		check_eq(next_completion(&p.server).status, IBV_WC_SUCCESS);
		post_receive(&p.server, 0, SLOT);
		while (poll_one(&p.client, &wc)) {
			check_eq(wc.status, IBV_WC_SUCCESS);
			served[wc.wr_id]++;
			p.client.qp = senders[wc.wr_id];
			submit(&p.client, IBV_WR_SEND, wc.wr_id, 8);
		}
	}
	for (int i = 0; i < SENDERS; i++)
		check(served[i] > REPOSTS / SENDERS / 8);
}

/* The WRITE fails the server, which by then has sent its one answer into the void. */
static void lose_response_before_refusal(struct pair *p, enum ibv_wr_opcode opcode)
{
	struct sxrcdv_fault_attr drop = {
		.action = SXRCDV_FAULT_DROP,
		.opcode = opcode == IBV_WR_RDMA_READ ? "READ_RESPONSE" : "ATOMIC_ACK",
		.nth = 1,
	};
	struct request first, bad;

	/* There is no time-out, so only the peers' own words can end this. */
	options.timeout = 0;
	pair_open(p);
	enter_namespace("CLIENT");
	ok(sxrcdv_add_fault(p->client.context, &drop, NULL));
	first = request(&p->client, opcode, 0, 8);
	bad = request(&p->client, IBV_WR_RDMA_WRITE, 8, 8);
	bad.wr.wr.rdma.rkey ^= 1;
	post(&p->client, &first);
	post(&p->client, &bad);
}

static void read_lost_before_refusal(void)
{
	struct pair p;

	lose_response_before_refusal(&p, IBV_WR_RDMA_READ);
	expect_error(&p.client, 0, IBV_WC_REM_OP_ERR, SXRC_REASON_REMOTE_OPERATION);
	expect_error(&p.client, 8, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
	ok(sxrcdv_flush_faults(p.client.context));
}

static void atomic_lost_before_refusal(void)
{
	struct pair p;

	lose_response_before_refusal(&p, IBV_WR_ATOMIC_FETCH_AND_ADD);
	expect_success(&p.client, 0);
	check_eq(*(uint64_t *)p.server.buffer, *(uint64_t *)p.client.buffer + 1);
	expect_error(&p.client, 8, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
	ok(sxrcdv_flush_faults(p.client.context));
}

/* Without a time-out, a packet that came early is sent again only if a NAK asks. */
static void reordered_packets(void)
{
	struct sxrcdv_fault_attr swap = { .action = SXRCDV_FAULT_REORDER, .nth = 2 };
	struct pair p;

	options.timeout = 0;
	options.mtu = IBV_MTU_256;
	pair_open(&p);
	enter_namespace("SERVER");
	swap.qp_num = p.server.qp->qp_num;
	for (uint32_t packets = 3; packets < 8; packets++) {
		ok(sxrcdv_add_fault(p.server.context, &swap, NULL));
		transfer(&p, IBV_WR_RDMA_WRITE, packets * 256);
		ok(sxrcdv_flush_faults(p.server.context));
	}
}

static const struct test_case cases[] = {
	CASE(overrun_is_not_acknowledged, RC | RC_SRQ | XRC | RDM),
	CASE(oversized_datagram, UD | RDM),
	CASE(gap_in_a_message, UC),
	CASE(destroyed_in_a_message, RC | UC),
	CASE(reset_in_a_message, RC | UC),
	CASE(failed_resize, RC_SRQ | XRC),
	CASE(slow_receiver, RDM),
	CASE(read_lost_before_refusal, RC | XRC),
	CASE(atomic_lost_before_refusal, RC | XRC),
	CASE(reordered_packets, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
