// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The classic mistakes. Each case makes one, and checks that "sxrc why" gives
 * the reason that only this mistake has, with the right numbers. The ends are
 * on two devices.
 */
#include "../verbs/lib/test.h"

#include <stdarg.h>

static struct pair p;

static void begin(void)
{
	options.timeout = 13;
	options.retry_cnt = 1;
	options.rnr_retry = 1;
	pair_open(&p);
}

static __attribute__((format(printf, 3, 4)))
void expect_why(const struct end *end, uint32_t qpn, const char *format, ...)
{
	char wanted[256];
	const char *said;
	va_list args;

	va_start(args, format);
	vsnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);

	enter_namespace(end->role);
	said = shell("exec sxrc why %s qp %u", end_setting(end->role, "DEV"), qpn);
	if (!strstr(said, wanted))
		fail("sxrc why said\n%sand not\n%s", said, wanted);
	fputs(said, stdout);
}

#define client_says(reason, text, ...) \
	expect_why(&p.client, p.client.qp->qp_num, reason ": QP %u " text, p.client.qp->qp_num, \
		   ##__VA_ARGS__)
#define server_says(reason, text, ...) \
	expect_why(&p.server, p.server.qp->qp_num, reason ": QP %u " text, p.server.qp->qp_num, \
		   ##__VA_ARGS__)

static void expect_status(enum ibv_wc_status status)
{
	check_eq(next_completion(&p.client).status, status);
}

static void write_ends_in(enum ibv_wc_status status)
{
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	expect_status(status);
}

static void wrong_qp_number(void)
{
	struct address peer;

	begin();
	peer = end_address(&p.server);
	peer.qpn += 1000;
	end_connect(&p.client, peer);
	write_ends_in(IBV_WC_RETRY_EXC_ERR);
	expect_why(&p.server, peer.qpn, "was dropped: there is no such QP");
	client_says("retry-exceeded", "gave up on a WRITE after 1 retries: QP %u at", peer.qpn);
}

/* The server was given its own GID for the client's. */
static void wrong_gid(void)
{
	struct address peer;

	begin();
	peer = end_address(&p.client);
	peer.gid = p.server.gid;
	end_connect(&p.server, peer);
	write_ends_in(IBV_WC_RETRY_EXC_ERR);
	server_says("wrong-gid", "dropped a packet (RC_WRITE_ONLY) from ::ffff:%s to ::ffff:%s",
		    getenv("CLIENT_ADDR"), getenv("SERVER_ADDR"));
}

static void psn_ahead(void)
{
	begin();
	options.psn += 5;
	end_connect(&p.client, end_address(&p.server));
	write_ends_in(IBV_WC_RETRY_EXC_ERR);
	server_says("psn-ahead", "got PSN %u but expected %u: its rq_psn is not the peer's sq_psn",
		    options.psn, options.psn - 5);
}

static void psn_behind(void)
{
	begin();
	options.psn -= 5;
	end_connect(&p.client, end_address(&p.server));
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	next_completion(&p.client);
	server_says("psn-behind", "took PSN %u for a duplicate and ignored it: it expects %u",
		    options.psn, options.psn + 5);
}

static void peer_not_ready(void)
{
	begin();
	set_state(p.server.qp, IBV_QPS_RESET);
	end_advance(&p.server, IBV_QPS_INIT);
	write_ends_in(IBV_WC_RETRY_EXC_ERR);
	server_says("qp-not-ready", "dropped a packet (RC_WRITE_ONLY): it has not been moved to RTR");
}

static void qp_lacks_permission(void)
{
	options.access = IBV_ACCESS_REMOTE_READ;
	begin();
	write_ends_in(IBV_WC_REM_INV_REQ_ERR);
	server_says("qp-no-permission", "refused a WRITE: its qp_access_flags lack REMOTE_WRITE");
}

static void mr_lacks_permission(void)
{
	begin();
	p.client.peer.rkey = must(ibv_reg_mr(p.server.pd, p.server.buffer, 4096,
					     IBV_ACCESS_REMOTE_READ))->rkey;
	write_ends_in(IBV_WC_REM_ACCESS_ERR);
	server_says("rkey-no-permission", "refused a WRITE of 8 bytes at %p: rkey %#x lacks REMOTE_WRITE",
		    p.server.buffer, p.client.peer.rkey);
}

static void stale_rkey(void)
{
	begin();
	ok(ibv_dereg_mr(p.server.mr));
	write_ends_in(IBV_WC_REM_ACCESS_ERR);
	server_says("rkey-unknown", "refused a WRITE of 8 bytes at %p: rkey %#x is not a valid key",
		    p.server.buffer, p.client.peer.rkey);
}

static void write_past_the_end(void)
{
	begin();
	p.client.peer.buffer += options.size - 3072;
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 4096);
	expect_status(IBV_WC_REM_ACCESS_ERR);
	server_says("rkey-out-of-bounds",
		    "refused a WRITE of 4096 bytes at %#jx: rkey %#x ends 1024 bytes earlier",
		    p.client.peer.buffer, p.client.peer.rkey);
}

static void lkey_of_another_pd(void)
{
	begin();
	p.client.mr = must(ibv_reg_mr(must(ibv_alloc_pd(p.client.context)), p.client.buffer, 64, 0));
	write_ends_in(IBV_WC_LOC_PROT_ERR);
	client_says("lkey-wrong-pd", "refused a local read of 8 bytes at %p: lkey %#x belongs to another PD",
		    p.client.buffer, p.client.mr->lkey);
}

static void no_receive(void)
{
	begin();
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_status(IBV_WC_RNR_RETRY_EXC_ERR);
	server_says("no-receive", "could not take a SEND: no receive is posted");
	client_says("rnr-retry-exceeded", "gave up on a SEND after 1 RNR retries");
}

/* There is no room for the GRH. */
static void receive_too_small(void)
{
	begin();
	post_receive(&p.server, 0, 100);
	submit(&p.client, IBV_WR_SEND, 0, 100);
	wait_for(counter("SERVER", "resp_local_length_error"));
	server_says("receive-too-small", "refused a SEND that needs at least 140 bytes: the receive holds 100");
}

static void mtu_too_large(void)
{
	options.mtu = IBV_MTU_4096;
	begin();
	shell_at("CLIENT", "ip link set %s mtu 1500", getenv("CLIENT_IF"));
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 4096);
	expect_status(IBV_WC_LOC_LEN_ERR);
	shell_at("CLIENT", "ip link set %s mtu 9000", getenv("CLIENT_IF"));
	client_says("mtu-exceeded", "cannot send a WRITE of 4096 bytes with path MTU 4096: the port's MTU is 1024");
}

static void mtus_differ(void)
{
	begin();
	options.mtu = IBV_MTU_1024;
	end_connect(&p.server, end_address(&p.client));
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 4096);
	expect_status(IBV_WC_REM_INV_REQ_ERR);
	server_says("bad-packet-length", "refused a WRITE packet of 4096 bytes: its own path MTU is 1024");
}

static void wrong_qkey(void)
{
	struct request r;
	uint64_t before = counter("SERVER", "drop_qkey");

	begin();
	r = request(&p.client, IBV_WR_SEND, 0, 8);
	r.wr.wr.ud.remote_qkey = 5;
	post(&p.client, &r);
	wait_for(counter("SERVER", "drop_qkey") > before);
	server_says("wrong-qkey", "dropped a datagram from QP %u with Q_Key 0x5: its own is %#x",
		    p.client.qp->qp_num, QKEY);
}

static void wrong_srq_number(void)
{
	begin();
	p.client.peer.srqn += 1000;
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_status(IBV_WC_REM_INV_RD_REQ_ERR);
	server_says("srq-unknown", "refused a request for SRQ %u, which does not exist",
		    p.client.peer.srqn);
}

static const struct test_case cases[] = {
	CASE(wrong_qp_number, RC),
	CASE(wrong_gid, RC),
	CASE(psn_ahead, RC),
	CASE(psn_behind, RC),
	CASE(peer_not_ready, RC),
	CASE(qp_lacks_permission, RC),
	CASE(mr_lacks_permission, RC),
	CASE(stale_rkey, RC),
	CASE(write_past_the_end, RC),
	CASE(lkey_of_another_pd, RC),
	CASE(no_receive, RC),
	CASE(receive_too_small, UD),
	CASE(mtu_too_large, RC),
	CASE(mtus_differ, RC),
	CASE(wrong_qkey, UD),
	CASE(wrong_srq_number, XRC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
