// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each fault rule and injection, by its effect on a program and on the counters. */
#include "../verbs/lib/test.h"

#define SLOT 128

static struct pair p;

/* A counter of either end, and its value when the watch began. */
struct watch {
	const char *role, *name;
	uint64_t start;
};

static struct watch watch(const char *role, const char *name)
{
	return (struct watch) { role, name, counter(role, name) };
}

static uint64_t growth(struct watch w)
{
	return counter(w.role, w.name) - w.start;
}

/* An earlier case that failed may have left rules behind. */
static void begin(void)
{
	options.mtu = IBV_MTU_1024;
	pair_open(&p);
	enter_namespace("CLIENT");
	ok(sxrcdv_flush_faults(p.client.context));
	enter_namespace("SERVER");
	ok(sxrcdv_flush_faults(p.server.context));
}

static uint32_t add_at(struct end *end, struct sxrcdv_fault_attr attr)
{
	uint32_t rule;

	attr.qp_num = end->qp->qp_num;
	enter_namespace(end->role);
	ok(sxrcdv_add_fault(end->context, &attr, &rule));
	enter_namespace("SERVER");
	return rule;
}

#define add(what, ...) \
	add_at(&p.server, (struct sxrcdv_fault_attr) { .action = SXRCDV_FAULT_##what, __VA_ARGS__ })

static struct sxrcdv_fault_counts counts(uint32_t rule)
{
	struct sxrcdv_fault_counts result;

	ok(sxrcdv_query_fault(p.server.context, rule, &result, sizeof(result)));
	return result;
}

/* The datagrams go in one list, and each has its number as its immediate. */
static void send_datagrams(uint32_t count)
{
	struct request requests[64];
	struct ibv_send_wr *bad;

	for (uint32_t i = 0; i < count; i++) {
		post_receive(&p.server, i * SLOT, SLOT);
		requests[i] = request(&p.client, IBV_WR_SEND_WITH_IMM, i * SLOT, 8);
		requests[i].wr.sg_list = &requests[i].sge;
		requests[i].wr.imm_data = htonl(i);
		requests[i].wr.next = i + 1 < count ? &requests[i + 1].wr : NULL;
	}
	ok(ibv_post_send(p.client.qp, &requests[0].wr, &bad));
	for (uint32_t i = 0; i < count; i++)
		expect_success(&p.client, i * SLOT);
}

static uint32_t next_datagram(void)
{
	struct ibv_wc wc = next_completion(&p.server);

	check_eq(wc.status, IBV_WC_SUCCESS);
	return ntohl(wc.imm_data);
}

static void expect_datagrams(const char *order)
{
	for (; *order; order++)
		check_eq(next_datagram(), *order - '0');
}

static void lose_second_packet(enum sxrcdv_fault_action action, const char *counter_name)
{
	struct watch lost = watch("SERVER", counter_name), naks = watch("CLIENT", "packet_seq_err");
	uint32_t rule;

	begin();
	rule = add_at(&p.server, (struct sxrcdv_fault_attr) { .action = action, .nth = 2 });
	transfer(&p, IBV_WR_SEND, 4000);
	check_eq(counts(rule).hits, 1);
	check(counts(rule).matched >= 4 + 3);
	check_eq(growth(lost), 1);
	check_eq(growth(naks), 1);
	pair_close(&p);
}

static void drop(void)
{
	lose_second_packet(SXRCDV_FAULT_DROP, "drop_fault");
}

static void corrupt(void)
{
	lose_second_packet(SXRCDV_FAULT_CORRUPT, "drop_icrc");
}

/* The SEND arrives, and its sender never knows. */
static void drop_every_ack(void)
{
	struct watch timeouts = watch("CLIENT", "local_ack_timeout_err");

	options.timeout = 12;
	options.retry_cnt = 2;
	begin();
	add_at(&p.client, (struct sxrcdv_fault_attr) { .action = SXRCDV_FAULT_DROP, .opcode = "ack" });
	post_receive(&p.server, 0, SLOT);
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_success(&p.server, 0);
	expect_error(&p.client, 0, IBV_WC_RETRY_EXC_ERR, SXRC_REASON_RETRY_EXCEEDED);
	check_eq(growth(timeouts), 3);
}

static void delay(void)
{
	struct watch arrived = watch("SERVER", "rx_packets");
	uint64_t began;

	begin();
	add(DELAY, .delay_ms = 300, .nth = 1);
	add(DELAY, .delay_ms = 150, .nth = 2);
	began = now_ms();
	send_datagrams(3);
	expect_datagrams("210");
	check(now_ms() - began >= 300);
	check_eq(growth(arrived), 3);
	pair_close(&p);
}

static void flush_delivers(void)
{
	struct watch arrived = watch("SERVER", "rx_packets");
	uint32_t rule;

	begin();
	rule = add(DELAY, .delay_ms = 60000);
	send_datagrams(3);
	wait_for(counts(rule).hits == 3);
	check_eq(growth(arrived), 0);
	ok(sxrcdv_flush_faults(p.server.context));
	expect_datagrams("012");

	/* These stay held when their QP goes, and perhaps when the device does. */
	rule = add(DELAY, .delay_ms = 60000);
	send_datagrams(3);
	wait_for(counts(rule).hits == 3);
	pair_close(&p);
}

/* Have a rule hold back @messages of 256 packets each. */
static void hold_back(unsigned int messages)
{
	uint32_t rule;

	options.size = 256 * KIB;
	begin();
	rule = add(DELAY, .delay_ms = 60000);
	for (unsigned int i = 1; i <= messages; i++) {
		submit(&p.client, IBV_WR_RDMA_WRITE, 0, 256 * KIB);
		expect_success(&p.client, 0);
		wait_for(counts(rule).hits == i * 256);
	}
}

static void holding_is_bounded(void)
{
	struct watch dropped = watch("SERVER", "drop_fault");

	hold_back(40);
	check(growth(dropped) > 0);
	check(growth(dropped) < 40 * 256 - 4000);
	pair_close(&p);
}

/* A flush releases all at once, which is more than the QP's inbox takes. */
static void inbox_is_bounded(void)
{
	struct watch dropped = watch("SERVER", "drop_inbox_full");
	struct watch arrived = watch("SERVER", "rx_packets");

	hold_back(15);
	ok(sxrcdv_flush_faults(p.server.context));
	check(growth(dropped) > 0);
	wait_for(growth(arrived) + growth(dropped) >= 15 * 256);
	check_eq(growth(dropped), 15 * 256 - growth(arrived));
	pair_close(&p);
}

static void duplicate(void)
{
	struct watch repeats = watch("SERVER", "duplicate_request");

	begin();
	add(DUPLICATE, .opcode = "SEND");
	if (is_reliable()) {
		post_receive(&p.server, 0, 4000);
		post_receive(&p.server, 4000, 4000);
		submit(&p.client, IBV_WR_SEND, 0, 3000);
		expect_success(&p.client, 0);
		expect_success(&p.server, 0);
		check_eq(growth(repeats), 3);
	} else {
		post_receive(&p.server, 4000, SLOT);
		send_datagrams(1);
		expect_datagrams("00");
	}
	pair_close(&p);
}

static void reorder(void)
{
	struct watch gaps = watch("SERVER", "out_of_sequence");

	begin();
	if (is_reliable()) {
		add(REORDER, .opcode = "WRITE_MIDDLE", .nth = 1);
		transfer(&p, IBV_WR_RDMA_WRITE, 4000);
		check(growth(gaps) >= 1);
	} else {
		add(REORDER, .nth = 1);
		send_datagrams(2);
		expect_datagrams("10");
		/* Nothing overtakes this one, and it arrives all the same. */
		add(REORDER);
		send_datagrams(1);
		expect_datagrams("0");
	}
	pair_close(&p);
}

static void rnr(void)
{
	struct watch naks = watch("CLIENT", "rnr_nak_retry_err");
	uint32_t rule;

	options.rnr_retry = 2;
	begin();
	rule = add(RNR, .nth = 1);
	transfer(&p, IBV_WR_RDMA_WRITE, 3000);
	check_eq(counts(rule).matched, 0);
	transfer(&p, IBV_WR_SEND, 3000);
	check_eq(growth(naks), 1);

	add(RNR);
	post_receive(&p.server, 0, SLOT);
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_error(&p.client, 0, IBV_WC_RNR_RETRY_EXC_ERR, SXRC_REASON_RNR_EXCEEDED);
	check_eq(growth(naks), 1 + 3);
}

static void nak(void)
{
	static const struct {
		enum sxrcdv_nak code;
		enum ibv_wc_status status;
		enum sxrc_reason reason;
		const char *counter;
	} naks[] = {
		{ SXRCDV_NAK_SEQUENCE, IBV_WC_SUCCESS, SXRC_OK, "packet_seq_err" },
		{ SXRCDV_NAK_INVALID, IBV_WC_REM_INV_REQ_ERR, SXRC_REASON_REMOTE_INVALID,
		  "req_remote_invalid_request" },
		{ SXRCDV_NAK_ACCESS, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS,
		  "req_remote_access_errors" },
		{ SXRCDV_NAK_OPERATION, IBV_WC_REM_OP_ERR, SXRC_REASON_REMOTE_OPERATION,
		  "req_cqe_error" },
		{ SXRCDV_NAK_INVALID_RD, IBV_WC_REM_INV_RD_REQ_ERR, SXRC_REASON_REMOTE_SRQ,
		  "req_xrc_srq_errors" },
	};

	begin();
	for (size_t i = 0; i < ARRAY_SIZE(naks); i++) {
		struct watch seen = watch("CLIENT", naks[i].counter);

		step("code %d", naks[i].code);
		add(NAK, .nak = naks[i].code, .nth = 1);
		submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
		expect_error(&p.client, 0, naks[i].status, naks[i].reason);
		check_eq(growth(seen), 1);
		if (naks[i].status) {
			expect_event(&p.server, IBV_EVENT_QP_FATAL, p.server.qp);
			expect_failed(&p.server);
			pair_connect(&p);
		}
	}
	pair_close(&p);
}

static uint64_t survivors(uint32_t seed)
{
	uint32_t rule = add(DROP, .rate_ppm = 250000, .seed = seed);
	uint64_t set = 0;

	send_datagrams(64);
	wait_for(counts(rule).matched == 64);
	for (uint64_t i = counts(rule).hits; i < 64; i++)
		set |= 1ULL << next_datagram();
	ok(sxrcdv_flush_faults(p.server.context));
	pair_connect(&p);
	return set;
}

/* Whoever runs this on several links compares what it prints. */
static void seeds(void)
{
	uint64_t first;

	begin();
	first = survivors(7);
	check(__builtin_popcountll(first) >= 36 && __builtin_popcountll(first) <= 60);
	check_eq(survivors(7), first);
	check(survivors(8) != first);
	printf("survivors %016jx\n", first);
	pair_close(&p);
}

/* Every operation stays correct under all the recoverable faults at once. */
static void storm(void)
{
	static const enum sxrcdv_fault_action actions[] = {
		SXRCDV_FAULT_DROP, SXRCDV_FAULT_DELAY, SXRCDV_FAULT_DUPLICATE, SXRCDV_FAULT_REORDER,
		SXRCDV_FAULT_CORRUPT, SXRCDV_FAULT_NAK,
	};
	uint32_t rules[ARRAY_SIZE(actions)];
	struct stream stream;

	options.timeout = 15;
	begin();
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		struct sxrcdv_fault_attr attr = {
			.action = actions[i],
			.delay_ms = actions[i] == SXRCDV_FAULT_DELAY,
			.rate_ppm = 10000,
			.seed = i,
		};

		if (actions[i] != SXRCDV_FAULT_NAK)
			add_at(&p.client, attr);
		rules[i] = add_at(&p.server, attr);
	}
	stream_init(&stream, &p, 1);
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		while (counts(rules[i]).hits < 3)
			stream_run(&stream, 20);
	pair_close(&p);
}

static void qp_error(void)
{
	struct watch flushed = watch("SERVER", "resp_cqe_flush_error");

	begin();
	post_receive(&p.server, 0, SLOT);
	ok(sxrcdv_inject(p.server.context, SXRCDV_INJECT_QP_ERROR, p.server.qp->qp_num));
	expect_event(&p.server, IBV_EVENT_QP_FATAL, p.server.qp);
	expect_flush(&p.server, 0);
	check_eq(growth(flushed), 1);
	check_eq(query_qp(p.client.qp).qp_state, IBV_QPS_RTS);
	check_eq(sxrcdv_inject(p.server.context, SXRCDV_INJECT_QP_ERROR, p.server.qp->qp_num), EINVAL);
	pair_connect(&p);
	transfer(&p, IBV_WR_SEND, 8);
	pair_close(&p);
}

/* The server's two queues complete on different CQs, and only the one named overruns. */
static void overrun(enum sxrcdv_injection injection)
{
	struct watch refused = watch("SERVER", "drop_qp_state");
	bool send = injection == SXRCDV_INJECT_SEND_CQ_OVERRUN;
	struct ibv_qp_init_attr_ex attr;
	struct ibv_cq *victim;
	struct ibv_wc wc;

	begin();
	attr = qp_init_attr(&p.server, IBV_QPT_RC);
	victim = must(ibv_create_cq(p.server.context, 16, NULL, NULL, 0));
	*(send ? &attr.send_cq : &attr.recv_cq) = victim;
	ok(ibv_destroy_qp(p.server.qp));
	p.server.qp = must(ibv_create_qp_ex(p.server.context, &attr));
	pair_connect(&p);

	ok(sxrcdv_inject(p.server.context, injection, p.server.qp->qp_num));
	expect_event(&p.server, IBV_EVENT_CQ_ERR, victim);
	check(ibv_poll_cq(victim, 1, &wc) < 0);
	post_receive(send ? &p.client : &p.server, 0, SLOT);
	submit(send ? &p.server : &p.client, IBV_WR_SEND, 0, 8);
	expect_event(&p.server, IBV_EVENT_QP_FATAL, p.server.qp);
	if (!send) {
		expect_error(&p.client, 0, IBV_WC_REM_OP_ERR, SXRC_REASON_REMOTE_OPERATION);
		return;
	}
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	wait_for(growth(refused));
}

static void send_cq_overrun(void)
{
	overrun(SXRCDV_INJECT_SEND_CQ_OVERRUN);
}

static void recv_cq_overrun(void)
{
	overrun(SXRCDV_INJECT_RECV_CQ_OVERRUN);
}

/* A request that was made while the port was down completes once it is up. */
static void port_down_and_up(void)
{
	struct watch dropped = watch("SERVER", "drop_port_down");

	options.timeout = 17;
	begin();
	ok(sxrcdv_inject(p.server.context, SXRCDV_INJECT_PORT_DOWN, 0));
	expect_event(&p.server, IBV_EVENT_PORT_ERR, NULL);
	check_eq(port_of(&p.server).state, IBV_PORT_DOWN);
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	wait_for(growth(dropped));
	expect_no_completion(&p.client);

	ok(sxrcdv_inject(p.server.context, SXRCDV_INJECT_PORT_UP, 0));
	expect_event(&p.server, IBV_EVENT_PORT_ACTIVE, NULL);
	expect_success(&p.client, 0);
}

static void device_fatal(void)
{
	struct watch flushed = watch("SERVER", "resp_cqe_flush_error");
	struct ibv_async_event event;
	bool device = false, qp = false;

	begin();
	post_receive(&p.server, 0, SLOT);
	ok(sxrcdv_inject(p.server.context, SXRCDV_INJECT_DEVICE_FATAL, 0));
	/* The core passes on a device's events from a work queue, so in either order. */
	while (!device || !qp) {
		wait_for(poll_event(&p.server, &event));
		device |= event.event_type == IBV_EVENT_DEVICE_FATAL;
		qp |= event.event_type == IBV_EVENT_QP_FATAL;
	}
	expect_flush(&p.server, 0);
	check_eq(growth(flushed), 1);
	check_eq(query_qp(p.client.qp).qp_state, is_one_device() ? IBV_QPS_ERR : IBV_QPS_RTS);
	pair_connect(&p);
	transfer(&p, IBV_WR_SEND, 8);
}

static void refusals(void)
{
	static const struct sxrcdv_fault_attr invalid[] = {
		{ .action = 0 },
		{ .action = SXRCDV_FAULT_PAGE_DELAY + 1 },
		{ .action = SXRCDV_FAULT_PAGE_DELAY },
		{ .action = SXRCDV_FAULT_PAGE_DELAY, .delay_ms = 1, .opcode = "SEND" },
		{ .action = SXRCDV_FAULT_DELAY },
		{ .action = SXRCDV_FAULT_DELAY, .delay_ms = 60001 },
		{ .action = SXRCDV_FAULT_DROP, .delay_ms = 1 },
		{ .action = SXRCDV_FAULT_DROP, .nak = SXRCDV_NAK_ACCESS },
		{ .action = SXRCDV_FAULT_NAK, .nak = SXRCDV_NAK_INVALID_RD + 1 },
		{ .action = SXRCDV_FAULT_DROP, .qp_num = 1 << 24 },
		{ .action = SXRCDV_FAULT_DROP, .opcode = "" },
		{ .action = SXRCDV_FAULT_DROP, .opcode = "SEN" },
		{ .action = SXRCDV_FAULT_DROP, .opcode = "A_NAME_THAT_IS_LONGER_THAN_ANY_OPCODE" },
		{ .action = SXRCDV_FAULT_RNR, .opcode = "READ" },
		{ .action = SXRCDV_FAULT_DROP, .nth = 1, .rate_ppm = 1 },
		{ .action = SXRCDV_FAULT_DROP, .rate_ppm = 1000001 },
		{ .action = SXRCDV_FAULT_DROP, .seed = 1 },
	};
	struct sxrcdv_fault_attr valid = { .action = SXRCDV_FAULT_DROP, .qp_num = 2 };
	struct sxrcdv_fault_counts result;
	struct ibv_context *context;
	uint32_t rule;

	begin();
	context = p.server.context;
	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++) {
		step("rule %zu", i);
		check_eq(sxrcdv_add_fault(context, &invalid[i], NULL), EINVAL);
	}
	step("others");
	for (int i = 0; i < 64; i++)
		ok(sxrcdv_add_fault(context, &valid, &rule));
	check_eq(sxrcdv_add_fault(context, &valid, NULL), ENOSPC);
	check_eq(sxrcdv_query_fault(context, rule + 1, &result, sizeof(result)), ENOENT);
	check_eq(sxrcdv_query_fault(context, 0, &result, sizeof(result)), ENOENT);
	valid.comp_mask = SXRCDV_FAULT_ATTR_VERB << 1;
	check_eq(sxrcdv_add_fault(context, &valid, NULL), EOPNOTSUPP);

	check_eq(sxrcdv_inject(context, SXRCDV_INJECT_QP_ERROR, 0), EINVAL);
	check_eq(sxrcdv_inject(context, SXRCDV_INJECT_QP_ERROR, 1), EINVAL);
	check_eq(sxrcdv_inject(context, SXRCDV_INJECT_QP_ERROR, 2), ENOENT);
	check_eq(sxrcdv_inject(context, SXRCDV_INJECT_PORT_DOWN, p.server.qp->qp_num), EINVAL);
	check_eq(sxrcdv_inject(context, SXRCDV_INJECT_RECV_CQ_OVERRUN, p.server.qp->qp_num), EINVAL);
	check_eq(sxrcdv_inject(context, SXRCDV_INJECT_DEVICE_FATAL + 1, 0), EINVAL);
	if (!is_one_device())
		check_eq(sxrcdv_flush_faults(p.client.context), ENODEV);

	ok(seteuid(65534));
	check_eq(sxrcdv_flush_faults(context), EPERM);
	check_eq(sxrcdv_inject(context, SXRCDV_INJECT_PORT_DOWN, 0), EPERM);
	ok(sxrcdv_query_fault(context, rule, &result, sizeof(result)));
}

static const struct test_case cases[] = {
	CASE(drop, RC | XRC),
	CASE(corrupt, RC),
	CASE(drop_every_ack, RC),
	CASE(delay, UD),
	CASE(holding_is_bounded, UC),
	CASE(inbox_is_bounded, UC),
	CASE(duplicate, RC | UD),
	CASE(reorder, RC | UD),
	CASE(rnr, RC | XRC),
	CASE(nak, RC),
	CASE(seeds, UD),
	CASE(storm, RC | XRC),
	CASE(qp_error, RC),
	CASE(send_cq_overrun, RC),
	CASE(recv_cq_overrun, RC),
	CASE(port_down_and_up, RC),
	CASE(device_fatal, RC),
	CASE(refusals, XRC),
	CASE(flush_delivers, UD),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
