// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * One XRC connection that delivers to two processes.
 *
 *                                        .--> SRQ of receiver 0
 *   sender: initiator QP ==> target QP --+
 *                                        '--> SRQ of receiver 1
 *
 * With RC, the sender would need a connection to each process. With XRC it has
 * one to the receivers' XRC domain, and each message names the SRQ it is for.
 * All three processes use one device here; between hosts only the GID differs.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define PORT		1
#define RECEIVERS	2
#define MESSAGES	8		/* for each receiver */
#define MESSAGE_SIZE	16384

/* What each process opens for itself. */
struct process {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *buffer;
};

/* What the sender knows about a receiver. */
struct receiver {
	pid_t pid;
	int socket;
	uint32_t srq_number;
};

static void open_process(struct process *self, const char *device)
{
	self->context = open_device(device);
	self->pd = NEED(ibv_alloc_pd(self->context));
	self->cq = NEED(ibv_create_cq(self->context, MESSAGES, NULL, NULL, 0));
	self->buffer = alloc_buffer(self->pd, MESSAGES * MESSAGE_SIZE);
}

static void close_process(struct process *self)
{
	free_buffer(self->buffer);
	CHECK(ibv_destroy_cq(self->cq));
	CHECK(ibv_dealloc_pd(self->pd));
	CHECK(ibv_close_device(self->context));
}

static void *message_data(const struct process *self, int message)
{
	return (char *)self->buffer->addr + message * MESSAGE_SIZE;
}

static struct ibv_sge message_sge(const struct process *self, int message)
{
	return (struct ibv_sge){
		.addr = (uintptr_t)message_data(self, message),
		.length = MESSAGE_SIZE,
		.lkey = self->buffer->lkey,
	};
}

static void await_completion(struct process *self, struct ibv_wc *wc)
{
	int count;

	while (!(count = ibv_poll_cq(self->cq, 1, wc)))
		sched_yield();
	if (count < 0)
		errx(EXIT_FAILURE, "cannot poll the CQ");
	check_completion(wc);
}

/* Takes either end to RTR, as for RC. That is all that a target needs. */
static void connect_qp(struct ibv_qp *qp, uint32_t peer_qp_number)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = PORT,
		.dest_qp_num = peer_qp_number,
		.min_rnr_timer = 12,
		.ah_attr = {
			.grh.sgid_index = choose_gid(qp->context, PORT),
			.grh.hop_limit = 64,
			.is_global = 1,
			.port_num = PORT,
		},
	};
	struct ibv_port_attr port;

	CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX |
			    IBV_QP_ACCESS_FLAGS));

	CHECK(ibv_query_port(qp->context, PORT, &port));
	if (ibv_query_gid(qp->context, PORT, attr.ah_attr.grh.sgid_index, &attr.ah_attr.grh.dgid))
		err(EXIT_FAILURE, "cannot read the GID");
	attr.qp_state = IBV_QPS_RTR;
	attr.path_mtu = port.active_mtu;
	CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
			    IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MIN_RNR_TIMER |
			    IBV_QP_MAX_DEST_RD_ATOMIC));
}

/* Processes that pass the same file get the same domain. */
static struct ibv_xrcd *join_domain(struct process *self, int file)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = file,
		.oflags = O_CREAT,
	};

	return NEED(ibv_open_xrcd(self->context, &attr));
}

/* An XRC SRQ has its own PD and CQ, since the target QP has neither. */
static struct ibv_srq *create_srq(struct process *self, struct ibv_xrcd *domain)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = MESSAGES, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_XRCD |
			     IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.xrcd = domain,
		.pd = self->pd,
		.cq = self->cq,
	};
	struct ibv_srq *srq = NEED(ibv_create_srq_ex(self->context, &attr));

	for (int message = 0; message < MESSAGES; message++) {
		struct ibv_sge sge = message_sge(self, message);
		struct ibv_recv_wr wr = { .wr_id = message, .sg_list = &sge, .num_sge = 1 };
		struct ibv_recv_wr *bad;

		CHECK(ibv_post_srq_recv(srq, &wr, &bad));
	}
	return srq;
}

/* The target has no queues. It belongs to the domain, and serves all its SRQs. */
static struct ibv_qp *create_target(struct process *self, struct ibv_xrcd *domain, int socket)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = domain,
	};
	struct ibv_qp *target = NEED(ibv_create_qp_ex(self->context, &attr));
	uint32_t initiator_number;

	hear(socket, &initiator_number, sizeof(initiator_number));
	connect_qp(target, initiator_number);
	tell(socket, &target->qp_num, sizeof(target->qp_num));
	return target;
}

static void run_receiver(const char *device, int index, int domain_file, int socket)
{
	struct ibv_qp *target = NULL;
	struct ibv_xrcd *domain;
	struct process self;
	struct ibv_srq *srq;
	uint32_t srq_number;
	struct ibv_wc wc;
	char turn;

	open_process(&self, device);
	domain = join_domain(&self, domain_file);
	srq = create_srq(&self, domain);
	CHECK(ibv_get_srq_num(srq, &srq_number));
	tell(socket, &srq_number, sizeof(srq_number));
	if (index == 0)
		target = create_target(&self, domain, socket);

	/* The device needs no help to receive. Waiting keeps the output in order. */
	hear(socket, &turn, sizeof(turn));
	for (int i = 0; i < MESSAGES; i++) {
		await_completion(&self, &wc);
		if (wc.byte_len != MESSAGE_SIZE)
			errx(EXIT_FAILURE, "a message has %u bytes", wc.byte_len);
		check_pattern(message_data(&self, wc.wr_id), MESSAGE_SIZE, index * MESSAGES + i);
	}
	printf("process %d: %d messages in SRQ %u through target QP %u, every byte correct\n",
	       getpid(), MESSAGES, srq_number, wc.qp_num);

	if (target)
		CHECK(ibv_destroy_qp(target));
	CHECK(ibv_destroy_srq(srq));
	CHECK(ibv_close_xrcd(domain));
	close_process(&self);
}

/* The initiator only sends: it has no receive queue. */
static struct ibv_qp *create_initiator(struct process *self, int socket)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_XRC_SEND,
		.send_cq = self->cq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
	};
	struct ibv_qp_attr rts = {
		.qp_state = IBV_QPS_RTS,
		.timeout = 16,
		.retry_cnt = 7,
		.rnr_retry = 6,
	};
	struct ibv_qp *initiator = NEED(ibv_create_qp(self->pd, &attr));
	uint32_t target_number;

	tell(socket, &initiator->qp_num, sizeof(initiator->qp_num));
	hear(socket, &target_number, sizeof(target_number));
	connect_qp(initiator, target_number);
	CHECK(ibv_modify_qp(initiator, &rts, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
			    IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
	printf("%s: one XRC connection, from initiator QP %u to target QP %u\n",
	       ibv_get_device_name(self->context->device), initiator->qp_num, target_number);
	return initiator;
}

static void send_message(struct process *self, struct ibv_qp *initiator, uint32_t srq_number)
{
	struct ibv_sge sge = message_sge(self, 0);
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
		.qp_type.xrc.remote_srqn = srq_number,	/* the one thing that RC lacks */
	};
	struct ibv_wc wc;

	CHECK(ibv_post_send(initiator, &wr, &bad));
	await_completion(self, &wc);
}

static void run_sender(const char *device, struct receiver *receivers)
{
	struct ibv_qp *initiator;
	struct process self;

	for (int i = 0; i < RECEIVERS; i++)
		hear(receivers[i].socket, &receivers[i].srq_number, sizeof(uint32_t));
	open_process(&self, device);
	initiator = create_initiator(&self, receivers[0].socket);

	for (int message = 0; message < MESSAGES; message++) {
		for (int i = 0; i < RECEIVERS; i++) {
			fill_pattern(message_data(&self, 0), MESSAGE_SIZE, i * MESSAGES + message);
			send_message(&self, initiator, receivers[i].srq_number);
		}
	}
	printf("process %d: sent %d messages of %d bytes, to SRQs %u and %u in turn\n",
	       getpid(), RECEIVERS * MESSAGES, MESSAGE_SIZE, receivers[0].srq_number,
	       receivers[1].srq_number);

	CHECK(ibv_destroy_qp(initiator));
	close_process(&self);
}

static void start_receiver(struct receiver *receiver, const char *device, int index,
			   int domain_file)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		err(EXIT_FAILURE, "socketpair");
	receiver->pid = fork();
	if (receiver->pid < 0)
		err(EXIT_FAILURE, "fork");
	if (!receiver->pid) {
		close(sockets[0]);
		run_receiver(device, index, domain_file, sockets[1]);
		exit(EXIT_SUCCESS);
	}
	close(sockets[1]);
	receiver->socket = sockets[0];
}

static void finish_receiver(struct receiver *receiver)
{
	int status;

	tell(receiver->socket, "", 1);
	if (waitpid(receiver->pid, &status, 0) < 0 || status)
		errx(EXIT_FAILURE, "a receiver failed");
}

int main(int argc, char **argv)
{
	struct receiver receivers[RECEIVERS];
	const char *device = argv[1];
	FILE *domain_file;

	if (argc > 2 || (device && device[0] == '-')) {
		bool help = !strcmp(device, "-h") || !strcmp(device, "--help");

		fprintf(help ? stdout : stderr, "Usage: sxrc_xrc_demo [DEVICE]\n");
		return help ? EXIT_SUCCESS : 2;
	}
	/* If there is no device, say so once and not from every process. */
	CHECK(ibv_close_device(open_device(device)));

	setvbuf(stdout, NULL, _IOLBF, 0);
	domain_file = NEED(tmpfile());
	for (int i = 0; i < RECEIVERS; i++)
		start_receiver(&receivers[i], device, i, fileno(domain_file));
	run_sender(device, receivers);
	for (int i = 0; i < RECEIVERS; i++)
		finish_receiver(&receivers[i]);

	printf("OK: one connection delivered to %d processes\n", RECEIVERS);
	return EXIT_SUCCESS;
}
