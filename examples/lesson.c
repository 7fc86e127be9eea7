// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The traffic of the lessons in docs/lessons/: little enough to fit on a page. */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <infiniband/sxrcdv.h>

#include "common.h"
#include "lesson_cm.h"

#define PORT		1
#define BUFFER_SIZE	8192
#define DEPTH		4
#define REMOTE_RIGHTS	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)

/* What one program has: the lessons play all the parts themselves. */
struct party {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_xrcd *xrcd;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
};

static const char *device_name;
static enum ibv_mtu path_mtu = IBV_MTU_1024;
static uint8_t ack_timeout = 14;	/* 67 ms */
static uint8_t retries = 7;
static uint8_t rnr_retries = 7;	/* which means for ever */

static struct party new_party(void)
{
	struct party p = { .context = open_device(device_name) };

	p.pd = NEED(ibv_alloc_pd(p.context));
	p.cq = NEED(ibv_create_cq(p.context, 2 * DEPTH, NULL, NULL, 0));
	p.mr = alloc_buffer(p.pd, BUFFER_SIZE);
	return p;
}

static void create_qp(struct party *p, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = type,
		.send_cq = p->cq,
		.recv_cq = p->cq,
		.cap = { .max_send_wr = DEPTH, .max_recv_wr = DEPTH,
			 .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
		.comp_mask = type == IBV_QPT_XRC_RECV ? IBV_QP_INIT_ATTR_XRCD : IBV_QP_INIT_ATTR_PD,
		.pd = p->pd,
		.xrcd = p->xrcd,
	};

	p->qp = NEED(ibv_create_qp_ex(p->context, &attr));
}

static void connect_to(struct ibv_qp *qp, const struct ibv_qp *peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = PORT,
		.qp_access_flags = REMOTE_RIGHTS,
		.dest_qp_num = peer->qp_num,
		.path_mtu = path_mtu,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = 31,	/* 492 ms */
		.timeout = ack_timeout,
		.retry_cnt = retries,
		.rnr_retry = rnr_retries,
		.ah_attr = { .is_global = 1, .port_num = PORT, .grh.hop_limit = 64 },
	};
	int responder = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	int gid_index = choose_gid(qp->context, PORT);

	attr.ah_attr.grh.sgid_index = gid_index;
	if (ibv_query_gid(qp->context, PORT, gid_index, &attr.ah_attr.grh.dgid))
		err(EXIT_FAILURE, "cannot read the GID");

	CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX |
			    IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			    IBV_QP_RQ_PSN | (qp->qp_type == IBV_QPT_XRC_SEND ? 0 : responder)));
	if (qp->qp_type == IBV_QPT_XRC_RECV)
		return;
	attr.qp_state = IBV_QPS_RTS;
	CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
			    IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

static void connect_parties(struct party *a, struct party *b)
{
	create_qp(a, b->xrcd ? IBV_QPT_XRC_SEND : IBV_QPT_RC);
	create_qp(b, b->xrcd ? IBV_QPT_XRC_RECV : IBV_QPT_RC);
	connect_to(a->qp, b->qp);
	connect_to(b->qp, a->qp);
}

static void post_receive(const struct party *p)
{
	struct ibv_sge sge = { (uintptr_t)p->mr->addr, BUFFER_SIZE, p->mr->lkey };
	struct ibv_recv_wr wr = { .sg_list = &sge, .num_sge = 1 }, *bad;

	CHECK(p->srq ? ibv_post_srq_recv(p->srq, &wr, &bad) : ibv_post_recv(p->qp, &wr, &bad));
}

static void post(const struct party *p, struct ibv_send_wr wr, uint32_t length)
{
	struct ibv_sge sge = { (uintptr_t)p->mr->addr, length, p->mr->lkey };
	struct ibv_send_wr *bad;

	fill_pattern(p->mr->addr, length, length);
	wr.sg_list = &sge;
	wr.num_sge = 1;
	CHECK(ibv_post_send(p->qp, &wr, &bad));
}

static void post_send(const struct party *from, const struct party *to, uint32_t length)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND };

	if (to->srq)
		CHECK(ibv_get_srq_num(to->srq, &wr.qp_type.xrc.remote_srqn));
	post(from, wr, length);
}

static void await(const struct party *p, enum ibv_wc_status expected)
{
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(p->cq, 1, &wc)))
		usleep(100);
	if (count < 0)
		errx(EXIT_FAILURE, "cannot poll the CQ");
	if (wc.status != expected)
		errx(EXIT_FAILURE, "a request ended in '%s', not in '%s'",
		     ibv_wc_status_str(wc.status), ibv_wc_status_str(expected));
}

static void await_message(const struct party *from, const struct party *to, uint32_t length)
{
	await(from, IBV_WC_SUCCESS);
	await(to, IBV_WC_SUCCESS);
	check_pattern(to->mr->addr, length, length);
}

static void send_message(const struct party *from, const struct party *to, uint32_t length)
{
	post_receive(to);
	post_send(from, to, length);
	await_message(from, to, length);
}

static void lesson_send(struct party *sender)
{
	struct party receiver = new_party();

	connect_parties(sender, &receiver);
	send_message(sender, &receiver, 2500);
}

/* Returns the number of the rule. */
static uint32_t hit_nth(const struct party *p, enum sxrcdv_fault_action action, uint32_t nth)
{
	struct sxrcdv_fault_attr rule = {
		.action = action,
		.qp_num = p->qp->qp_num,
		.nth = nth,
	};
	uint32_t number;

	CHECK(sxrcdv_add_fault(p->context, &rule, &number));
	return number;
}

static void lesson_loss(struct party *sender)
{
	struct party receiver = new_party();
	uint32_t rule;

	connect_parties(sender, &receiver);
	rule = hit_nth(&receiver, SXRCDV_FAULT_DROP, 2);
	send_message(sender, &receiver, 2500);
	CHECK(sxrcdv_delete_fault(receiver.context, rule));
	rule = hit_nth(&receiver, SXRCDV_FAULT_DROP, 1);
	send_message(sender, &receiver, 100);
	CHECK(sxrcdv_delete_fault(receiver.context, rule));
}

static void lesson_rnr(struct party *sender)
{
	struct party receiver = new_party();

	connect_parties(sender, &receiver);
	post_send(sender, &receiver, 100);
	usleep(20000);
	post_receive(&receiver);
	await_message(sender, &receiver, 100);
}

static void lesson_keys(struct party *sender)
{
	struct party owner = new_party();
	struct ibv_mr *page = NEED(ibv_reg_mr(owner.pd, owner.mr->addr, 4096,
					      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma = { (uintptr_t)page->addr, page->rkey },
	};

	connect_parties(sender, &owner);
	post(sender, wr, 1000);
	await(sender, IBV_WC_SUCCESS);
	check_pattern(page->addr, 1000, 1000);

	wr.wr.rdma.remote_addr += 4096 - 900;
	post(sender, wr, 1000);
	await(sender, IBV_WC_REM_ACCESS_ERR);
}

/* Parties that open the same file are in the same XRC domain. */
static struct party new_xrc_party(FILE *domain)
{
	struct ibv_xrcd_init_attr xrcd_attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = fileno(domain),
		.oflags = O_CREAT,
	};
	struct party p = new_party();
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = DEPTH, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = p.pd,
		.xrcd = NEED(ibv_open_xrcd(p.context, &xrcd_attr)),
		.cq = p.cq,
	};

	p.xrcd = attr.xrcd;
	p.srq = NEED(ibv_create_srq_ex(p.context, &attr));
	return p;
}

static void lesson_xrc(struct party *sender)
{
	FILE *domain = NEED(tmpfile());
	struct party receivers[3];

	for (int i = 0; i < 3; i++)
		receivers[i] = new_xrc_party(domain);
	connect_parties(sender, &receivers[0]);
	for (int i = 0; i < 3; i++)
		send_message(sender, &receivers[i], 100 * (i + 1));
}

/* What the kernel does for a process that exits. */
static void leave(const struct party *p)
{
	CHECK(ibv_destroy_srq(p->srq));
	CHECK(ibv_destroy_qp(p->qp));
	CHECK(ibv_close_xrcd(p->xrcd));
}

static void lesson_share(struct party *sender)
{
	FILE *domain = NEED(tmpfile());
	struct party creator = new_xrc_party(domain), guest = new_xrc_party(domain);
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.xrcd = guest.xrcd,
		.qp_type = IBV_QPT_XRC_RECV,
	};
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND };

	retries = 0;
	connect_parties(sender, &creator);
	attr.qp_num = creator.qp->qp_num;
	guest.qp = NEED(ibv_open_qp(guest.context, &attr));
	send_message(sender, &creator, 100);

	leave(&creator);
	send_message(sender, &guest, 200);

	CHECK(ibv_get_srq_num(guest.srq, &wr.qp_type.xrc.remote_srqn));
	leave(&guest);
	post(sender, wr, 300);
	await(sender, IBV_WC_RETRY_EXC_ERR);
}

/* The word's earlier value lands in the requester's buffer, and must be @expected. */
static void do_atomic(const struct party *p, const struct ibv_mr *word, enum ibv_wr_opcode opcode,
		      uint64_t add_or_compare, uint64_t swap, uint64_t expected)
{
	struct ibv_send_wr wr = {
		.opcode = opcode,
		.wr.atomic = { (uintptr_t)word->addr, add_or_compare, swap, word->rkey },
	};

	post(p, wr, sizeof(uint64_t));
	await(p, IBV_WC_SUCCESS);
	if (*(uint64_t *)p->mr->addr != expected)
		errx(EXIT_FAILURE, "an atomic did not find %llu", (unsigned long long)expected);
}

static void lesson_read(struct party *reader)
{
	struct party owner = new_party();
	struct ibv_mr *mr = NEED(ibv_reg_mr(owner.pd, owner.mr->addr, BUFFER_SIZE,
					    IBV_ACCESS_LOCAL_WRITE | REMOTE_RIGHTS));
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_RDMA_READ,
		.wr.rdma = { (uintptr_t)mr->addr, mr->rkey },
	};
	uint64_t *word = mr->addr;

	connect_parties(reader, &owner);
	fill_pattern(mr->addr, 2500, 1);
	post(reader, wr, 2500);
	await(reader, IBV_WC_SUCCESS);
	check_pattern(reader->mr->addr, 2500, 1);

	*word = 10;
	do_atomic(reader, mr, IBV_WR_ATOMIC_FETCH_AND_ADD, 5, 0, 10);
	do_atomic(reader, mr, IBV_WR_ATOMIC_CMP_AND_SWP, 10, 99, 15);
	if (*word != 15)
		errx(EXIT_FAILURE, "the word has changed, although the comparison failed");
}

static void lesson_page(struct party *sender)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct party owner = new_party();
	struct ibv_mr *mr = NEED(ibv_reg_mr(owner.pd, page, 4096, IBV_ACCESS_ON_DEMAND |
					    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma = { (uintptr_t)page, mr->rkey },
	};

	ack_timeout = 16;	/* 268 ms: even an emulated machine's fault is short beside that */
	connect_parties(sender, &owner);
	for (uint32_t length = 100; length <= 200; length += 100) {
		post(sender, wr, length);
		await(sender, IBV_WC_SUCCESS);
		check_pattern(page, length, length);
	}

	if (munmap(page, 4096))
		err(EXIT_FAILURE, "cannot unmap the page");
	post(sender, wr, 300);
	await(sender, IBV_WC_REM_ACCESS_ERR);
}

static void lesson_cm(struct party *client)
{
	cm_connect_and_send(client->context);
}

static void lesson_reject(struct party *client)
{
	cm_connect_to_nobody(client->context);
}

static void lesson_congestion(struct party *sender)
{
	struct party receiver = new_party();
	uint32_t rule;

	ack_timeout = 18;	/* 1 s: an emulated machine is slow to send its first packets */
	connect_parties(sender, &receiver);
	rule = hit_nth(&receiver, SXRCDV_FAULT_MARK, 2);
	send_message(sender, &receiver, 2500);
	CHECK(sxrcdv_delete_fault(receiver.context, rule));
}

static void lesson_neighbour(struct party *sender)
{
	struct party neighbour = new_party();

	lesson_congestion(sender);
	lesson_send(&neighbour);
}

static _Noreturn void usage(int status)
{
	fputs("Usage: sxrc_lesson [--mtu BYTES] [--rnr-retry N] LESSON [DEVICE]\n"
	      "LESSON is send, loss, rnr, keys, xrc, share, read, cm, reject,\n"
	      "congestion, neighbour or page.\n",
	      status ? stderr : stdout);
	exit(status);
}

/* Returns the place of the option's argument among @choices. */
static int choose(const char *const *choices, const char *complaint)
{
	for (int i = 0; choices[i]; i++)
		if (!strcmp(optarg, choices[i]))
			return i;
	errx(EXIT_FAILURE, "%s", complaint);
}

static void read_options(int argc, char **argv)
{
	static const char *const mtus[] = { "256", "512", "1024", "2048", "4096", NULL };
	static const char *const counts[] = { "0", "1", "2", "3", "4", "5", "6", "7", NULL };
	static const struct option options[] = {
		{ "mtu", required_argument, NULL, 'm' },
		{ "rnr-retry", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'm')
			path_mtu = IBV_MTU_256 + choose(mtus, "--mtu takes 256, 512, 1024, 2048 or 4096");
		else if (option == 'r')
			rnr_retries = choose(counts, "--rnr-retry takes 0 to 7");
		else
			usage(option == 'h' ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	if (argc - optind != 1 && argc - optind != 2)
		usage(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(struct party *sender);
	} lessons[] = {
		{ "send", lesson_send }, { "loss", lesson_loss }, { "rnr", lesson_rnr },
		{ "keys", lesson_keys }, { "xrc", lesson_xrc }, { "share", lesson_share },
		{ "read", lesson_read }, { "cm", lesson_cm }, { "reject", lesson_reject },
		{ "congestion", lesson_congestion }, { "neighbour", lesson_neighbour },
		{ "page", lesson_page },
	};

	read_options(argc, argv);
	device_name = argv[optind + 1];
	for (size_t i = 0; i < sizeof(lessons) / sizeof(*lessons); i++) {
		struct party sender;

		if (strcmp(argv[optind], lessons[i].name))
			continue;
		sender = new_party();
		lessons[i].run(&sender);
		return EXIT_SUCCESS;
	}
	usage(EXIT_FAILURE);
}
