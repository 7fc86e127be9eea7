// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each of the checker's findings, beside the nearest correct program, which must have none. */
#include "watch.h"

#include <sys/wait.h>

#define SIGNALED	IBV_SEND_SIGNALED
#define DATAGRAM	(UD | UD_EX | RDM)
#define RELIABLE	(RC | XRC | RC_EX | XRC_EX)
#define CONNECTED	(RELIABLE | UC | UC_EX)
#define ALL		(CONNECTED | DATAGRAM | RC_SRQ | UD_SRQ)

static void send_and_wait(uint32_t length)
{
	send_with(0, length, SIGNALED);
	expect_success(&p.client, 0);
	expect_success(&p.server, 0);
}

static void send_queue_full(void)
{
	struct request r;

	options.depth = 4;
	begin();
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < 4; i++)
			send_with(i * KIB, 8, i == 3 || options.type == IBV_QPT_DRIVER ? SIGNALED : 0);
		for (int i = 0; i < 4; i++)
			next_completion(&p.server);
		for (int i = 0; round < 2 && i < (options.type == IBV_QPT_DRIVER ? 4 : 1); i++)
			next_completion(&p.client);
	}
	expect_findings("");

	/* The device has finished all four, but their completion has not been polled. */
	r = request(&p.client, IBV_WR_SEND, 0, 8);
	check_eq(try_post(&p.client, &r), ENOMEM);
	expect_findings("send-queue-full");
}

/* sxrc itself would round the queue up to 8. */
static void deeper_than_asked(void)
{
	struct request r;

	options.depth = 5;
	begin();
	check_eq(query_qp(p.client.qp).cap.max_send_wr, 5);
	for (int i = 0; i < 5; i++)
		post_with(IBV_WR_RDMA_WRITE, 0, 8, 0);
	expect_findings("");
	r = request(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	check_eq(try_post(&p.client, &r), ENOMEM);
	expect_findings("send-queue-full");
	expect_text("full of unsignalled ones");
}

static void receive_queue_full(void)
{
	struct ibv_sge sge;

	options.depth = 2;
	begin();
	send_with(0, 8, SIGNALED);
	post_receive(&p.server, KIB, KIB);
	expect_success(&p.client, 0);
	expect_findings("");

	sge = sge_at(&p.server, 2 * KIB, KIB);
	check_eq(try_receive(&p.server, 0, &sge, 1), ENOMEM);
	expect_findings("receive-queue-full");
	expect_success(&p.server, 0);
	ok(try_receive(&p.server, 0, &sge, 1));
}

static void srq_resized(void)
{
	struct ibv_srq_attr attr = { .max_wr = 3 };

	options.depth = 2;
	begin();
	post_receive(&p.server, 0, KIB);
	ok(ibv_modify_srq(p.server.srq, &attr, IBV_SRQ_MAX_WR));
	ok(ibv_query_srq(p.server.srq, &attr));
	check_eq(attr.max_wr, 3);
	post_receive(&p.server, KIB, KIB);
	post_receive(&p.server, 2 * KIB, KIB);
	expect_findings("");
	check_eq(try_receive(&p.server, 0, NULL, 0), ENOMEM);
	expect_findings("receive-queue-full");
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_success(&p.server, 0);
}

static void cq_overrun_by_sends(void)
{
	options.cqe = 3;
	begin();
	check_eq(p.client.cq->cqe, 3);
	for (int i = 0; i < 3; i++)
		submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	post_with(IBV_WR_RDMA_WRITE, 0, 8, 0);
	expect_findings("");
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	expect_findings("cq-overrun");
}

static void cq_overrun_by_receives(void)
{
	options.cqe = 3;
	begin();
	for (int i = 0; i < 4; i++) {
		send_with(i * KIB, 8, SIGNALED);
		expect_success(&p.client, i * KIB);
	}
	expect_findings("");
	expect_success(&p.server, 0);
	expect_findings("cq-overrun");
}

static void inline_not_requested(void)
{
	options.inline_size = 10;
	begin();
	send_with(0, 10, IBV_SEND_INLINE);
	/* The buffer of an inline request is free at once. */
	fill(p.client.buffer, 10, 1);
	expect_success(&p.server, 0);
	expect_findings("");
	send_with(0, 11, IBV_SEND_INLINE);
	expect_findings("inline-not-requested");
}

static void sges_not_requested(void)
{
	options.sges = 0;
	begin();
	post_receive(&p.server, 0, KIB);
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_findings("sges-not-requested sges-not-requested");
}

static void opcode_not_requested(void)
{
	struct ibv_qp_init_attr_ex attr;

	begin();
	attr = qp_init_attr(&p.client, options.type);
	attr.send_ops_flags = IBV_QP_EX_WITH_SEND;
	ok(ibv_destroy_qp(p.client.qp));
	p.client.qp = must(ibv_create_qp_ex(p.client.context, &attr));
	pair_connect(&p);
	send_with(0, 8, 0);
	expect_findings("");
	submit(&p.client, IBV_WR_SEND_WITH_IMM, 0, 8);
	expect_findings("opcode-not-requested");
}

static void field_not_requested(void)
{
	begin();
	submit(&p.client, IBV_WR_RDMA_READ, 0, 8);
	wait_for(!ibv_start_poll(p.client.cq_ex, &(struct ibv_poll_cq_attr) {}));
	check_eq(ibv_wc_read_byte_len(p.client.cq_ex), 8);
	expect_findings("");
	ibv_wc_read_completion_ts(p.client.cq_ex);
	expect_findings("field-not-requested");
	expect_text("IBV_WC_EX_WITH_COMPLETION_TIMESTAMP.");
}

static void zero_length_sge(void)
{
	struct request r;

	begin();
	post_receive(&p.server, 0, KIB);
	r = request(&p.client, IBV_WR_SEND, 0, 0);
	r.wr.num_sge = 0;
	post(&p.client, &r);
	expect_findings("");
	send_with(0, 0, 0);
	expect_findings("zero-length-sge");
}

static void buffer_modified(void)
{
	begin();
	send_with(0, 100, SIGNALED);
	p.client.buffer[100]++;
	expect_success(&p.client, 0);
	p.client.buffer[99]++;
	expect_findings("");

	send_with(0, 100, SIGNALED);
	p.client.buffer[99]++;
	expect_success(&p.client, 0);
	expect_findings("buffer-modified");
}

/* This one needs no provocation: the device has long finished. */
static void buffer_modified_late(void)
{
	begin();
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 100);
	p.server.buffer[0] = 0;
	wait_for(__atomic_load_n(p.server.buffer, __ATOMIC_RELAXED) == BLANK);
	p.client.buffer[0]++;
	expect_success(&p.client, 0);
	expect_findings("buffer-modified");
}

/* One buffer for request and reply, refilled as soon as the reply is there. */
static void reply_returns_buffer(void)
{
	begin();
	for (int i = 0; i < 12; i++) {
		fill(p.client.buffer, 100, i);
		post_receive(&p.client, 0, 100);
		send_with(0, 100, SIGNALED);
		while (next_completion(&p.server).opcode != IBV_WC_RECV)
			continue;
		fill(p.server.buffer + KIB, 100, ~i);
		submit(&p.server, IBV_WR_SEND, KIB, 100);
		while (next_completion(&p.client).opcode != IBV_WC_RECV)
			continue;
		verify(p.client.buffer, 100, ~i);
	}
	expect_findings("");
}

static void fetch_then(enum ibv_wr_opcode first, size_t local, size_t remote, unsigned int flags)
{
	struct request r = request(&p.client, IBV_WR_RDMA_WRITE, local, 8);

	r.wr.wr.rdma.remote_addr = p.client.peer.buffer + remote;
	r.wr.send_flags |= flags;
	submit(&p.client, first, 0, 8);
	post(&p.client, &r);
	expect_success(&p.client, 0);
	expect_success(&p.client, local);
}

static void missing_fence(void)
{
	begin();
	fetch_then(IBV_WR_RDMA_READ, 8, 8, 0);
	fetch_then(IBV_WR_RDMA_READ, 0, 0, IBV_SEND_FENCE);
	expect_findings("");
	fetch_then(IBV_WR_ATOMIC_FETCH_AND_ADD, 7, 8, 0);
	expect_findings("missing-fence");
	expect_text("sends from the buffer of a fetch-and-add");
	fetch_then(IBV_WR_RDMA_READ, 8, 7, 0);
	expect_findings("missing-fence missing-fence");
	expect_text("changes the remote memory of a READ");
}

static void replace_page(struct end *end, size_t offset)
{
	check(mmap(end->buffer + offset, getpagesize(), PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
}

static void stale_mr(void)
{
	size_t page = getpagesize();

	begin();
	replace_page(&p.client, page);
	send_and_wait(100);
	expect_findings("");

	send_with(page - 1, 2, SIGNALED);
	expect_findings("stale-mr");
	replace_page(&p.server, 0);
	expect_success(&p.server, page - 1);
	expect_findings("stale-mr stale-mr");
}

static void unmapped_under_request(void)
{
	begin();
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	ok(munmap(p.client.buffer, getpagesize()));
	expect_success(&p.client, 0);
	expect_findings("stale-mr");
}

/* The scatter list then holds other numbers than the program's addresses. */
static void iova(void)
{
	struct request r;

	begin();
	r = request(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	r.sge.addr = 0x5010;
	r.sge.lkey = must(ibv_reg_mr_iova(p.client.pd, p.client.buffer, KIB, 0x5000, 0))->lkey;
	post(&p.client, &r);
	p.client.buffer[0x10]++;
	expect_success(&p.client, 0);
	expect_findings("buffer-modified");
}

static void mr_in_use(void)
{
	struct ibv_mr *other;

	begin();
	other = must(ibv_reg_mr(p.client.pd, p.client.buffer, KIB, 0));
	send_with(0, 8, SIGNALED);
	ok(ibv_dereg_mr(other));
	expect_findings("");
	ok(ibv_dereg_mr(p.client.mr));
	expect_findings("mr-in-use");
}

static void mr_of_receive(void)
{
	begin();
	post_receive(&p.server, 0, KIB);
	ok(ibv_dereg_mr(p.server.mr));
	expect_findings("");
	submit(&p.client, IBV_WR_SEND, 0, 8);
	check_eq(next_completion(&p.server).status, IBV_WC_LOC_PROT_ERR);
	expect_findings("mr-in-use");
	expect_text("ibv_dereg_mr");
}

static void ah_in_use(void)
{
	begin();
	send_with(0, 8, SIGNALED);
	ok(ibv_destroy_ah(create_ah(p.client.pd, path_to(&p.client, &p.server.gid))));
	expect_findings("");
	ok(ibv_destroy_ah(p.client.ah));
	expect_findings("ah-in-use");
}

static void mw_in_use(void)
{
	struct ibv_mw_bind bind = { .send_flags = SIGNALED };
	struct ibv_mw *first, *second;

	begin();
	first = must(ibv_alloc_mw(p.client.pd, IBV_MW_TYPE_1));
	second = must(ibv_alloc_mw(p.client.pd, IBV_MW_TYPE_1));
	bind.bind_info = (struct ibv_mw_bind_info) { p.client.mr, (uintptr_t)p.client.buffer, KIB,
						     IBV_ACCESS_REMOTE_READ };
	ok(ibv_bind_mw(p.client.qp, first, &bind));
	expect_success(&p.client, 0);
	ok(ibv_bind_mw(p.client.qp, second, &bind));
	ok(ibv_dealloc_mw(first));
	expect_findings("");
	ok(ibv_dealloc_mw(second));
	expect_findings("mw-in-use");
}

/* This needs provocation: only a request that is held has certainly not started. */
static void request_abandoned(void)
{
	begin();
	send_and_wait(8);
	end_replace_qp(&p.client, options.type);
	pair_connect(&p);
	expect_findings("");
	send_with(0, 8, SIGNALED);
	ok(ibv_destroy_qp(p.client.qp));
	expect_findings("request-abandoned");
}

static void device_closed(void)
{
	begin();
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	ok(ibv_close_device(p.client.context));
	expect_findings("request-abandoned");
	expect_no_completion(&p.server);
}

/* A program that says it gives up may, and the requests are flushed. */
static void moved_to_error(void)
{
	begin();
	submit(&p.client, IBV_WR_SEND, 0, 8);
	set_state(p.client.qp, IBV_QPS_ERR);
	ok(ibv_dereg_mr(p.client.mr));
	check_eq(next_completion(&p.client).status, IBV_WC_WR_FLUSH_ERR);
	ok(ibv_destroy_qp(p.client.qp));
	expect_findings("");
}

static void *acknowledge_late(void *cq)
{
	wait_for(*findings());
	ibv_ack_cq_events(cq, 1);
	return NULL;
}

static void event_not_acked(void)
{
	struct ibv_cq *cq;
	pthread_t thread;
	void *context;

	begin();
	ok(ibv_req_notify_cq(p.client.cq, 0));
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	wait_for(!ibv_get_cq_event(p.client.channel, &cq, &context));
	ok(ibv_destroy_qp(p.client.qp));
	ok(pthread_create(&thread, NULL, acknowledge_late, cq));
	ok(ibv_destroy_cq(cq));
	ok(pthread_join(thread, NULL));
	expect_findings("event-not-acked");
}

static void reconnect_server(void)
{
	end_connect(&p.server, end_address(&p.client));
}

static void psn_behind(void)
{
	begin();
	options.psn++;
	reconnect_server();
	expect_findings("");
	fill(p.client.buffer, 8, 1);
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	expect_success(&p.client, 0);
	verify_blank(p.server.buffer, 8);
	expect_findings("psn-mismatch");
	expect_text("nothing delivered");
}

/* The peer is not connected yet at the post, so this is found at the completion. */
static void psn_of_late_peer(void)
{
	begin();
	set_state(p.server.qp, IBV_QPS_RESET);
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	expect_findings("");
	options.psn++;
	reconnect_server();
	expect_success(&p.client, 0);
	expect_findings("psn-mismatch");
}

static void mtu_mismatch(void)
{
	begin();
	options.mtu = IBV_MTU_512;
	reconnect_server();
	transfer(&p, IBV_WR_SEND, 8);
	expect_findings("mtu-mismatch");
}

static void rd_atomic_mismatch(void)
{
	begin();
	options.rd_atomic--;
	reconnect_server();
	transfer(&p, IBV_WR_RDMA_WRITE, 8);
	expect_findings("");
	transfer(&p, IBV_WR_RDMA_READ, 8);
	expect_findings("rd-atomic-mismatch");
}

static void no_rd_atomic(void)
{
	options.rd_atomic = 0;
	begin();
	submit(&p.client, IBV_WR_RDMA_READ, 0, 8);
	expect_findings("rd-atomic-mismatch");
}

static void expect_send_fails(enum ibv_wc_status status, const char *names)
{
	expect_findings("");
	submit(&p.client, IBV_WR_SEND, 0, 8);
	check_eq(next_completion(&p.client).status, status);
	expect_findings(names);
}

static void xrc_target_gone(void)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_type = IBV_QPT_XRC_RECV,
	};
	struct ibv_qp *handle;

	options.retry_cnt = 0;
	options.timeout = 16;
	begin();
	attr.qp_num = p.server.qp->qp_num;
	attr.xrcd = p.server.xrcd;
	handle = must(ibv_open_qp(p.server.context, &attr));
	ok(ibv_destroy_qp(p.server.qp));
	p.server.qp = handle;
	transfer(&p, IBV_WR_SEND, 8);
	ok(ibv_destroy_qp(handle));
	expect_send_fails(IBV_WC_RETRY_EXC_ERR, "xrc-target-gone");
}

static void xrc_srq_gone(void)
{
	begin();
	send_with(0, 8, SIGNALED);
	expect_success(&p.client, 0);
	ok(ibv_destroy_srq(p.server.srq));
	expect_no_completion(&p.server);
	expect_send_fails(IBV_WC_REM_INV_RD_REQ_ERR, "xrc-srq-gone");
	ok(ibv_destroy_qp(p.server.qp));
	expect_findings("xrc-srq-gone xrc-srq-gone");
}

static void xrc_wrong_domain(void)
{
	begin();
	p.server.xrcd = open_xrcd(p.server.context, NULL);
	ok(ibv_get_srq_num(create_srq(&p.server), &p.client.peer.srqn));
	expect_send_fails(IBV_WC_REM_INV_RD_REQ_ERR, "xrc-wrong-domain");
	ok(ibv_destroy_qp(p.server.qp));
	expect_findings("xrc-wrong-domain xrc-wrong-domain");
}

/* A request that is held at a fork is sent once, and the child has a thread of its own. */
static void forks(void)
{
	pid_t child;
	int status;

	begin();
	memset(p.server.buffer, 0, 8);
	submit(&p.client, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
	child = fork();
	if (!child) {
		pair_open(&p);
		p.client.buffer[0] = 1;
		submit(&p.client, IBV_WR_RDMA_WRITE, 0, 1);
		wait_for(__atomic_load_n(p.server.buffer, __ATOMIC_RELAXED) == 1);
		exit(EXIT_SUCCESS);
	}
	check_eq(waitpid(child, &status, 0), child);
	check_eq(status, 0);
	expect_success(&p.client, 0);
	check_eq(*(uint64_t *)p.server.buffer, 1);
	expect_findings("");
}

static const struct test_case cases[] = {
	CASE(send_queue_full, ALL),
	CASE(deeper_than_asked, CONNECTED),
	CASE(receive_queue_full, ALL),
	CASE(srq_resized, RC_SRQ | XRC),
	CASE(cq_overrun_by_sends, CONNECTED),
	CASE(cq_overrun_by_receives, RELIABLE | RC_SRQ),
	CASE(inline_not_requested, ALL),
	CASE(sges_not_requested, ALL),
	CASE(opcode_not_requested, RC_EX | XRC_EX | UC_EX | UD_EX),
	CASE(field_not_requested, RC_EX),
	CASE(zero_length_sge, ALL),
	CASE(buffer_modified, ALL),
	CASE(buffer_modified_late, CONNECTED),
	CASE(reply_returns_buffer, RC | RC_EX | RC_SRQ),
	CASE(missing_fence, RELIABLE),
	CASE(stale_mr, ALL),
	CASE(unmapped_under_request, CONNECTED),
	CASE(iova, RC),
	CASE(mr_in_use, ALL),
	CASE(mr_of_receive, RELIABLE | RC_SRQ),
	CASE(ah_in_use, DATAGRAM),
	CASE(mw_in_use, RC),
	CASE(request_abandoned, ALL),
	CASE(device_closed, RC),
	CASE(moved_to_error, RELIABLE),
	CASE(event_not_acked, RC),
	CASE(psn_behind, RELIABLE),
	CASE(psn_of_late_peer, RC),
	CASE(mtu_mismatch, CONNECTED),
	CASE(rd_atomic_mismatch, RELIABLE),
	CASE(no_rd_atomic, RC),
	CASE(xrc_target_gone, XRC | XRC_EX),
	CASE(xrc_srq_gone, XRC | XRC_EX),
	CASE(xrc_wrong_domain, XRC | XRC_EX),
	CASE(forks, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
