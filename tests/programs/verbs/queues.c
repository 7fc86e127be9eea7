// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues, shared receive queues, and the events of those and of QPs. */
#include "lib/test.h"

#include <time.h>

static bool take_notification(struct end *end)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(end->channel, &cq, &context))
		return false;
	check(cq == end->cq);
	ibv_ack_cq_events(cq, 1);
	return true;
}

static void send_one(struct pair *p, enum ibv_wr_opcode opcode, unsigned int flags, bool notifies)
{
	struct request r = request(&p->client, opcode, 0, p->client.ah ? 100 : 9000);

	r.wr.send_flags |= flags;
	post_receive(&p->server, 0, 9000);
	post(&p->client, &r);
	expect_success(&p->client, 0);
	expect_success(&p->server, 0);
	if (notifies)
		wait_for(take_notification(&p->server));
	else
		settle();
	check(!take_notification(&p->server));
}

static void notifications(void)
{
	struct pair p;

	pair_open(&p);
	ok(ibv_req_notify_cq(p.server.cq, 0));
	send_one(&p, IBV_WR_SEND, 0, true);
	send_one(&p, IBV_WR_SEND, IBV_SEND_SOLICITED, false);

	ok(ibv_req_notify_cq(p.server.cq, 1));
	send_one(&p, IBV_WR_SEND, 0, false);
	send_one(&p, p.client.ah ? IBV_WR_SEND : IBV_WR_RDMA_WRITE_WITH_IMM, IBV_SEND_SOLICITED,
		 true);

	/* The wider request wins. */
	ok(ibv_req_notify_cq(p.server.cq, 0));
	ok(ibv_req_notify_cq(p.server.cq, 1));
	send_one(&p, IBV_WR_SEND, 0, true);

	/* An error counts as solicited. */
	ok(ibv_req_notify_cq(p.client.cq, 1));
	set_state(p.client.qp, IBV_QPS_ERR);
	submit(&p.client, IBV_WR_SEND, 0, 1);
	wait_for(take_notification(&p.client));
	expect_flush(&p.client, 0);
	pair_close(&p);
}

static void write_and_wait(struct pair *p, int first, int count)
{
	for (int i = first; i < first + count; i++) {
		p->client.buffer[i] = 0;
		submit(&p->client, IBV_WR_RDMA_WRITE, i, 1);
		wait_for(!__atomic_load_n(&p->server.buffer[i], __ATOMIC_ACQUIRE));
	}
	settle();
}

/* A full CQ is fine. One more entry fails it and its QP, and loses none before. */
static void cq_overrun(void)
{
	struct ibv_wc wc;
	struct pair p;

	options.cqe = 4;
	pair_open(&p);
	write_and_wait(&p, 0, p.client.cq->cqe);
	expect_no_event(&p.client);
	write_and_wait(&p, p.client.cq->cqe, 1);
	expect_event(&p.client, IBV_EVENT_CQ_ERR, p.client.cq);
	expect_event(&p.client, IBV_EVENT_QP_FATAL, p.client.qp);
	expect_failed(&p.client);
	for (int i = 0; i < p.client.cq->cqe; i++)
		expect_success(&p.client, i);
	check(ibv_poll_cq(p.client.cq, 1, &wc) < 0);
}

static void cq_resize(void)
{
	struct pair p;

	options.cqe = 8;
	pair_open(&p);
	for (int i = 0; i < 5; i++)
		transfer_at(&p.client, &p.server, IBV_WR_RDMA_WRITE, 1000, 1);
	write_and_wait(&p, 0, 6);
	check_eq(ibv_resize_cq(p.client.cq, 2), EINVAL);
	ok(ibv_req_notify_cq(p.client.cq, 0));
	ok(ibv_resize_cq(p.client.cq, 40));
	check(p.client.cq->cqe >= 40);
	write_and_wait(&p, 6, 34);
	check(take_notification(&p.client));
	for (int i = 0; i < 37; i++)
		expect_success(&p.client, i);
	ok(ibv_resize_cq(p.client.cq, 3));
	check(p.client.cq->cqe < 40);
	for (int i = 37; i < 40; i++)
		expect_success(&p.client, i);
	pair_close(&p);
}

static void resize_under_traffic(void)
{
	struct stream stream;
	struct pair p;

	pair_open(&p);
	stream_init(&stream, &p, 1);
	for (int i = 0; i < 12; i++) {
		struct ibv_srq_attr attr = { .max_wr = 16 << i % 3 };

		check(stream_continue(&stream, 8));
		ok(ibv_resize_cq(p.client.cq, 16 << i % 4));
		ok(ibv_resize_cq(p.server.cq, 16 << i % 5));
		ok(ibv_modify_srq(p.server.srq, &attr, IBV_SRQ_MAX_WR));
	}
	stream_run(&stream, 8);
	pair_close(&p);
}

static uint64_t device_clock(struct end *end)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	ok(ibv_query_rt_values_ex(end->context, &values));
	return values.raw_clock.tv_sec * 1000000000ULL + values.raw_clock.tv_nsec;
}

/* The time is that of the completion, not that of the poll. */
static void timestamps(void)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 8,
		.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
	};
	struct ibv_poll_cq_attr poll_attr = {};
	struct ibv_device_attr_ex device;
	uint64_t before, after, stamp;
	struct ibv_cq_ex *cq;
	struct pair p;

	pair_open(&p);
	ok(ibv_query_device_ex(p.client.context, NULL, &device));
	check_eq(device.hca_core_clock, 1000000);
	check_eq(device.completion_timestamp_mask, UINT64_MAX);
	cq = must(ibv_create_cq_ex(p.client.context, &attr));
	p.client.cq = ibv_cq_ex_to_cq(cq);
	end_add_qp(&p.client, options.type);
	pair_connect(&p);

	before = device_clock(&p.client);
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 1);
	submit(&p.client, IBV_WR_RDMA_WRITE, 1, 1);
	wait_for(!ibv_start_poll(cq, &poll_attr));
	after = device_clock(&p.client);
	stamp = ibv_wc_read_completion_ts(cq);
	check(before <= stamp && stamp <= after);
	settle();
	check_eq(ibv_wc_read_completion_ts(cq), stamp);
	check(labs(time(NULL) - (time_t)(ibv_wc_read_completion_wallclock_ns(cq) / 1000000000)) <
	      (time_t)patience() / 1000);
	wait_for(!ibv_next_poll(cq));
	check_eq(cq->wr_id, 1);
	check(ibv_wc_read_completion_ts(cq) >= stamp);
	ibv_end_poll(cq);
}

/* Several connections draw on one SRQ, in the order of posting. */
static void srq_sharing(void)
{
	struct pair pairs[3];

	pair_open(&pairs[0]);
	for (int i = 1; i < 3; i++) {
		pairs[i] = pairs[0];
		end_add_qp(&pairs[i].client, options.type);
		end_add_qp(&pairs[i].server, pairs[0].server.qp->qp_type);
		pair_connect(&pairs[i]);
	}
	for (int i = 0; i < 9; i++)
		post_receive(&pairs[0].server, 10000 * i, 10000);
	for (int i = 0; i < 9; i++) {
		struct pair *p = &pairs[i % 3];

		fill(p->client.buffer, 9000 + i, i);
		submit(&p->client, IBV_WR_SEND, 0, 9000 + i);
		expect_success(&p->client, 0);
		check_eq(expect_success(&p->server, 10000 * i).qp_num, p->server.qp->qp_num);
		verify(p->server.buffer + 10000 * i, 9000 + i, i);
	}
}

static struct ibv_srq_attr query_srq(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	ok(ibv_query_srq(srq, &attr));
	return attr;
}

static void consume_receives(struct pair *p, int first, int count)
{
	for (int i = first; i < first + count; i++) {
		submit(&p->client, IBV_WR_SEND, 0, 1);
		expect_success(&p->client, 0);
		expect_success(&p->server, i);
	}
}

/* The event comes once, when fewer receives than the limit remain. */
static void srq_limit(void)
{
	struct ibv_srq_attr attr = { .srq_limit = 3 };
	struct pair p;

	pair_open(&p);
	for (int i = 0; i < 5; i++)
		post_receive(&p.server, i, 100);
	ok(ibv_modify_srq(p.server.srq, &attr, IBV_SRQ_LIMIT));
	consume_receives(&p, 0, 2);
	expect_no_event(&p.server);
	check_eq(query_srq(p.server.srq).srq_limit, 3);
	consume_receives(&p, 2, 1);
	expect_event(&p.server, IBV_EVENT_SRQ_LIMIT_REACHED, p.server.srq);
	check_eq(query_srq(p.server.srq).srq_limit, 0);
	consume_receives(&p, 3, 2);

	attr.srq_limit = query_srq(p.server.srq).max_wr + 1;
	check_eq(ibv_modify_srq(p.server.srq, &attr, IBV_SRQ_LIMIT), EINVAL);
	pair_close(&p);
}

static void srq_resize(void)
{
	struct ibv_srq_attr attr = { .max_wr = 2 };
	struct pair p;

	options.depth = 8;
	pair_open(&p);
	for (int i = 0; i < 3; i++)
		transfer(&p, IBV_WR_SEND, 1);
	for (int i = 0; i < 8; i++)
		post_receive(&p.server, i, 100);
	check_eq(ibv_modify_srq(p.server.srq, &attr, IBV_SRQ_MAX_WR), EINVAL);
	attr.max_wr = 30;
	ok(ibv_modify_srq(p.server.srq, &attr, IBV_SRQ_MAX_WR));
	check(query_srq(p.server.srq).max_wr >= 30);
	for (int i = 8; i < 30; i++)
		post_receive(&p.server, i, 100);
	consume_receives(&p, 0, 30);
	pair_close(&p);
}

static void last_wqe(void)
{
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, 100);
	set_state(p.server.qp, IBV_QPS_ERR);
	expect_event(&p.server, IBV_EVENT_QP_LAST_WQE_REACHED, p.server.qp);
	pair_connect(&p);
	consume_receives(&p, 0, 1);
	pair_close(&p);
}

/* A QP in RTR receives, and says once that its peer is there. */
static void communication_established(void)
{
	struct pair p;

	pair_open(&p);
	set_state(p.server.qp, IBV_QPS_RESET);
	end_advance(&p.server, IBV_QPS_INIT);
	end_advance(&p.server, IBV_QPS_RTR);
	transfer(&p, IBV_WR_SEND, 100);
	expect_event(&p.server, IBV_EVENT_COMM_EST, p.server.qp);
	transfer(&p, IBV_WR_SEND, 100);
	pair_close(&p);
}

/* What has begun finishes, and what has not waits for RTS. */
static void send_queue_drain(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	uint64_t before = counter("SERVER", "out_of_buffer");
	struct pair p;

	pair_open(&p);
	submit(&p.client, IBV_WR_SEND, 0, 1);
	wait_for(counter("SERVER", "out_of_buffer") > before);
	ok(ibv_modify_qp(p.client.qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	fill(p.client.buffer + 100, 100, 1);
	submit(&p.client, IBV_WR_RDMA_WRITE, 100, 100);
	check(query_qp(p.client.qp).sq_draining);
	expect_no_event(&p.client);

	post_receive(&p.server, 0, 1);
	expect_event(&p.client, IBV_EVENT_SQ_DRAINED, p.client.qp);
	expect_success(&p.client, 0);
	expect_success(&p.server, 0);
	check(!query_qp(p.client.qp).sq_draining);
	settle();
	verify_blank(p.server.buffer + 100, 100);

	set_state(p.client.qp, IBV_QPS_RTS);
	expect_success(&p.client, 100);
	verify(p.server.buffer + 100, 100, 1);
	pair_close(&p);
}

static const struct test_case cases[] = {
	CASE(notifications, RC | XRC_EX | UC | UD),
	CASE(cq_overrun, RC | XRC),
	CASE(cq_resize, RC | XRC_EX),
	CASE(resize_under_traffic, RC_SRQ | XRC),
	CASE(timestamps, RC | XRC),
	CASE(srq_sharing, RC_SRQ | XRC),
	CASE(srq_limit, RC_SRQ | UD_SRQ | XRC),
	CASE(srq_resize, RC_SRQ | XRC),
	CASE(last_wqe, RC_SRQ | UD_SRQ | XRC),
	CASE(communication_established, RC | XRC | UC),
	CASE(send_queue_drain, RC | XRC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
