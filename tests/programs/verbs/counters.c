// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Each counter, driven to an exact value. Every check covers all counters: those
 * that it does not name must not have moved. The ends need different devices.
 */
#include "lib/test.h"

static const char *const roles[] = { "CLIENT", "SERVER" };
static struct counters baseline[2];

static void expect_at(int end, const char *counts)
{
	struct counters now;

	read_counters(roles[end], &now);
	for (size_t i = 0; i < now.count; i++) {
		const char *name = baseline[end].names[i];
		uint64_t before = baseline[end].values[i];
		uint64_t expected = find_number(counts, name) ? number_after(counts, name) : 0;

		step("%s's %s", roles[end], name);
		if (now.values[i] < before + expected) {
			wait_for(counter(roles[end], name) >= before + expected);
			read_counters(roles[end], &now);
		}
		check_eq(now.values[i] - before, expected);
		baseline[end].values[i] += expected;
	}
}

/* Each text is a list of names and increments since the last check. */
static void expect_counts(const char *client, const char *server)
{
	expect_at(0, client);
	expect_at(1, server);
}

static void open_counted(struct pair *p)
{
	pair_open(p);
	for (int end = 0; end < 2; end++)
		read_counters(roles[end], &baseline[end]);
}

/* A packet has 12 bytes of BTH and 4 of ICRC, and an ACK 4 of AETH. */
static void sends_and_writes(void)
{
	struct pair p;

	open_counted(&p);
	transfer(&p, IBV_WR_SEND, 101);
	transfer(&p, IBV_WR_RDMA_WRITE, 100);
	transfer(&p, IBV_WR_RDMA_WRITE_WITH_IMM, 0);
	expect_counts("tx_packets 3 tx_bytes 288 rx_packets 3 rx_bytes 60",
		      "rx_packets 3 rx_bytes 288 tx_packets 3 tx_bytes 60 rx_send_requests 1 rx_write_requests 2");
}

static void reads_and_atomics(void)
{
	struct pair p;

	options.mtu = IBV_MTU_1024;
	open_counted(&p);
	transfer(&p, IBV_WR_RDMA_READ, 3000);
	submit(&p.client, IBV_WR_ATOMIC_CMP_AND_SWP, 0, 8);
	expect_success(&p.client, 0);
	expect_counts("tx_packets 2 tx_bytes 84 rx_packets 4 rx_bytes 3084",
		      "rx_packets 2 rx_bytes 84 tx_packets 4 tx_bytes 3084 rx_read_requests 1 rx_atomic_requests 1");
}

static void receiver_not_ready(void)
{
	struct pair p;

	options.rnr_retry = 2;
	open_counted(&p);
	submit(&p.client, IBV_WR_SEND, 0, 0);
	expect_failed(&p.client);
	expect_counts("tx_packets 3 tx_bytes 48 rx_packets 3 rx_bytes 60 retransmitted_packets 2 rnr_nak_retry_err 3 req_rnr_retries_exceeded 1 req_cqe_error 1",
		      "rx_packets 3 rx_bytes 48 tx_packets 3 tx_bytes 60 out_of_buffer 3");
}

static void silent_peer(void)
{
	struct pair p;

	options.retry_cnt = 0;
	options.timeout = 14;
	open_counted(&p);
	ok(ibv_destroy_qp(p.server.qp));
	submit(&p.client, IBV_WR_SEND, 0, 0);
	expect_failed(&p.client);
	expect_counts("tx_packets 1 tx_bytes 16 local_ack_timeout_err 1 req_transport_retries_exceeded 1 req_cqe_error 1",
		      "drop_no_qp 1");
}

static void flushes(void)
{
	struct pair p;

	open_counted(&p);
	set_state(p.client.qp, IBV_QPS_ERR);
	for (int i = 0; i < 3; i++)
		submit(&p.client, IBV_WR_SEND, 0, 0);
	for (int i = 0; i < 2; i++)
		post_receive(&p.client, 0, 0);
	expect_counts("req_cqe_error 3 req_cqe_flush_error 3 resp_cqe_error 2 resp_cqe_flush_error 2",
		      "");
}

static void remote_errors(void)
{
	struct pair p;

	open_counted(&p);
	post_receive(&p.server, 0, 3);
	submit(&p.client, IBV_WR_SEND, 0, 4);
	expect_failed(&p.client);
	expect_counts("tx_packets 1 tx_bytes 24 rx_packets 1 rx_bytes 20 req_cqe_error 1 req_remote_invalid_request 1",
		      "rx_packets 1 rx_bytes 24 tx_packets 1 tx_bytes 20 resp_cqe_error 1 resp_local_length_error 1");

	pair_connect(&p);
	p.client.peer.rkey ^= 1;
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 4);
	expect_failed(&p.client);
	expect_counts("tx_packets 1 tx_bytes 40 rx_packets 1 rx_bytes 20 req_cqe_error 1 req_remote_access_errors 1",
		      "rx_packets 1 rx_bytes 40 tx_packets 1 tx_bytes 20 resp_remote_access_errors 1");

	pair_connect(&p);
	p.client.peer.srqn ^= 0x800000;
	submit(&p.client, IBV_WR_SEND, 0, 0);
	expect_failed(&p.client);
	expect_counts("tx_packets 1 tx_bytes 20 rx_packets 1 rx_bytes 20 req_cqe_error 1 req_xrc_srq_errors 1",
		      "rx_packets 1 rx_bytes 20 tx_packets 1 tx_bytes 20 resp_xrc_srq_errors 1");
}

/* The server's answers go to a QP that is gone. */
static void open_with_forged_client(struct pair *p)
{
	open_counted(p);
	ok(ibv_destroy_qp(p->client.qp));
}

static void inject_send(struct pair *p, uint32_t nth)
{
	struct packet packet = request_to(p, OP_SEND_ONLY, nth);

	inject(&packet);
}

static void inject_answer(struct pair *p, uint32_t aeth, uint32_t nth)
{
	struct packet packet = packet_to(p, OP_ACK, nth);

	packet_add32(&packet, aeth);
	inject(&packet);
}

/* A gap is counted, and answered, only once. */
static void sequence_at_responder(void)
{
	struct pair p;

	open_with_forged_client(&p);
	inject_send(&p, 1);
	inject_send(&p, 2);
	expect_counts("drop_no_qp 1",
		      "rx_packets 2 rx_bytes 32 tx_packets 1 tx_bytes 20 out_of_sequence 1");
	inject_send(&p, -1);
	expect_counts("drop_no_qp 1",
		      "rx_packets 1 rx_bytes 16 tx_packets 1 tx_bytes 20 duplicate_request 1");
}

/* With no time-out, nothing is sent again unless a response asks for it. */
static void sequence_at_requester(void)
{
	struct pair p;

	options.timeout = 0;
	open_with_forged_client(&p);
	submit(&p.server, IBV_WR_SEND, 0, 0);
	submit(&p.server, IBV_WR_RDMA_READ, 1, 0);
	expect_counts("drop_no_qp 2", "tx_packets 2 tx_bytes 48");
	inject_answer(&p, AETH_NAK_PSN, 0);
	expect_counts("drop_no_qp 2",
		      "rx_packets 1 rx_bytes 20 tx_packets 2 tx_bytes 48 retransmitted_packets 2 packet_seq_err 1");
	inject_answer(&p, AETH_ACK, 1);
	expect_counts("drop_no_qp 1",
		      "rx_packets 1 rx_bytes 20 tx_packets 1 tx_bytes 32 retransmitted_packets 1 implied_nak_seq_err 1");
}

/* After a loss, eight early probes precede the time-out. */
static void probes(void)
{
	struct pair p;

	options.timeout = 25;
	open_with_forged_client(&p);
	submit(&p.server, IBV_WR_SEND, 0, 0);
	expect_counts("drop_no_qp 1", "tx_packets 1 tx_bytes 16");
	inject_answer(&p, AETH_NAK_PSN, 0);
	expect_counts("drop_no_qp 9",
		      "rx_packets 1 rx_bytes 20 tx_packets 9 tx_bytes 144 retransmitted_packets 9 packet_seq_err 1 roce_adp_retrans 8");
}

static void send_datagram(struct pair *p, uint32_t length)
{
	submit(&p->client, IBV_WR_SEND, 0, length);
	expect_success(&p->client, 0);
}

/* This leaves the client without its address, so it comes last. */
static void transmit_drops(void)
{
	const char *server = end_setting("SERVER", "ADDR"), *link = end_setting("CLIENT", "IF");
	struct pair p;

	open_counted(&p);
	shell_at("CLIENT", "ip route add %s dev %s mtu lock 1000", server, link);
	send_datagram(&p, 2000);
	shell_at("CLIENT", "ip route delete %s", server);
	expect_counts("tx_packets 1 tx_bytes 2024 drop_mtu 1", "");

	shell_at("CLIENT", "ip link set %s down", link);
	send_datagram(&p, 0);
	shell_at("CLIENT", "ip link set %s up", link);
	expect_counts("tx_packets 1 tx_bytes 24 drop_port_down 1", "");

	wait_for(port_of(&p.client).state == IBV_PORT_ACTIVE);
	shell_at("CLIENT", "ip address flush dev %s", link);
	send_datagram(&p, 0);
	expect_counts("tx_packets 1 tx_bytes 24 drop_no_route 1", "");
}

static const struct test_case cases[] = {
	CASE(sends_and_writes, RC),
	CASE(reads_and_atomics, XRC),
	CASE(receiver_not_ready, RC),
	CASE(silent_peer, RC),
	CASE(flushes, RC),
	CASE(remote_errors, XRC),
	CASE(sequence_at_responder, RC),
	CASE(sequence_at_requester, RC),
	CASE(probes, RC),
	CASE(transmit_drops, UD),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
