// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Round trips over a reliable datagram QP, with the options of ibv_ud_pingpong.
 *
 * Only the client takes its peer's address from TCP. The server learns where to
 * reply from the first completion, as a server with many clients would.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <infiniband/sxrcdv.h>

#include "common.h"
#include "rdm_options.h"

#define QKEY 0x11111111

/* What the ends tell each other over TCP. Numbers are in network order. */
struct greeting {
	union ibv_gid gid;
	uint32_t qp_number;
	uint32_t size;
	uint32_t iterations;
};

struct endpoint {
	struct options options;
	struct ibv_context *context;
	struct ibv_comp_channel *channel;	/* with --events */
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *outgoing;
	struct ibv_mr *incoming;	/* shared: one message is under way at a time */
	union ibv_gid gid;

	struct ibv_ah *peer;
	uint32_t peer_qp_number;
	int sent;			/* completions so far */
	int received;
};

static void print_address(const char *which, uint32_t qp_number, const union ibv_gid *gid)
{
	char text[INET6_ADDRSTRLEN];

	printf("  %-15s QPN 0x%06x, GID %s\n", which, qp_number,
	       inet_ntop(AF_INET6, gid, text, sizeof(text)));
}

static void post_receive(struct endpoint *self)
{
	/* Unlike UD, there is no GRH to leave room for. */
	struct ibv_sge sge = {
		.addr = (uintptr_t)self->incoming->addr,
		.length = self->options.size,
		.lkey = self->incoming->lkey,
	};
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	CHECK(ibv_post_recv(self->qp, &wr, &bad));
}

/* The states and their attributes are those of UD. */
static void create_qp(struct endpoint *self)
{
	struct sxrcdv_qp_init_attr dv_attr = { .driver_qp_type = SXRCDV_QPT_RDM };
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_DRIVER,
		.send_cq = self->cq,
		.recv_cq = self->cq,
		.cap = {
			.max_send_wr = 1,
			.max_recv_wr = self->options.rx_depth,
			.max_send_sge = 1,
			.max_recv_sge = 1,
		},
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = self->pd,
	};
	struct ibv_qp_attr attr = { .port_num = self->options.port, .qkey = QKEY };

	self->qp = NEED(sxrcdv_create_qp(self->context, &init, &dv_attr));
	attr.qp_state = IBV_QPS_INIT;
	CHECK(ibv_modify_qp(self->qp, &attr,
			    IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY));
	attr.qp_state = IBV_QPS_RTR;
	CHECK(ibv_modify_qp(self->qp, &attr, IBV_QP_STATE));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(ibv_modify_qp(self->qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN));

	for (int i = 0; i < self->options.rx_depth; i++)
		post_receive(self);
}

static void open_port(struct endpoint *self)
{
	struct options *options = &self->options;
	struct ibv_gid_entry entry;
	struct ibv_port_attr port;

	self->context = open_device(options->device);
	CHECK(ibv_query_port(self->context, options->port, &port));
	if (options->size > 128 << port.active_mtu)
		errx(EXIT_FAILURE, "a message must fit the port's MTU, %d bytes",
		     128 << port.active_mtu);

	if (options->gid_index < 0)
		options->gid_index = choose_gid(self->context, options->port);
	if (ibv_query_gid_ex(self->context, options->port, options->gid_index, &entry, 0))
		errx(EXIT_FAILURE, "the port has no GID %d", options->gid_index);
	self->gid = entry.gid;
}

static void open_endpoint(struct endpoint *self)
{
	open_port(self);
	if (self->options.events)
		self->channel = NEED(ibv_create_comp_channel(self->context));
	self->cq = NEED(ibv_create_cq(self->context, self->options.rx_depth + 1, NULL,
				      self->channel, 0));
	if (self->channel)
		CHECK(ibv_req_notify_cq(self->cq, 0));
	self->pd = NEED(ibv_alloc_pd(self->context));
	self->outgoing = alloc_buffer(self->pd, self->options.size ?: 1);
	self->incoming = alloc_buffer(self->pd, self->options.size ?: 1);
	create_qp(self);
	print_address("local address:", self->qp->qp_num, &self->gid);
}

static void close_endpoint(struct endpoint *self)
{
	CHECK(ibv_destroy_qp(self->qp));
	CHECK(ibv_destroy_ah(self->peer));
	free_buffer(self->incoming);
	free_buffer(self->outgoing);
	CHECK(ibv_dealloc_pd(self->pd));
	CHECK(ibv_destroy_cq(self->cq));
	if (self->channel)
		CHECK(ibv_destroy_comp_channel(self->channel));
	CHECK(ibv_close_device(self->context));
}

static void set_peer(struct endpoint *self, uint32_t qp_number, const union ibv_gid *gid,
		     int local_gid_index)
{
	/* With the default service level, sxrcdv_create_ah_from_source() would do. */
	struct ibv_ah_attr attr = {
		.grh = { .dgid = *gid, .sgid_index = local_gid_index, .hop_limit = 64 },
		.sl = self->options.service_level,
		.is_global = 1,
		.port_num = self->options.port,
	};

	self->peer = NEED(ibv_create_ah(self->pd, &attr));
	self->peer_qp_number = qp_number;
	print_address("remote address:", qp_number, gid);
}

static void greet(struct endpoint *self, int socket)
{
	struct greeting theirs, ours = {
		.gid = self->gid,
		.qp_number = htobe32(self->qp->qp_num),
		.size = htobe32(self->options.size),
		.iterations = htobe32(self->options.iterations),
	};

	tell(socket, &ours, sizeof(ours));
	hear(socket, &theirs, sizeof(theirs));
	if (theirs.size != ours.size || theirs.iterations != ours.iterations)
		errx(EXIT_FAILURE, "both ends need the same --size and --iters");
	if (self->options.server)
		set_peer(self, be32toh(theirs.qp_number), &theirs.gid, self->options.gid_index);
}

static void post_send(struct endpoint *self)
{
	struct ibv_sge sge = {
		.addr = (uintptr_t)self->outgoing->addr,
		.length = self->options.size,
		.lkey = self->outgoing->lkey,
	};
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_SEND,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.ud = { self->peer, self->peer_qp_number, QKEY },
	};

	/* Always filled, since the peer may be checking even if we are not. */
	fill_pattern(self->outgoing->addr, sge.length, self->sent);
	CHECK(ibv_post_send(self->qp, &wr, &bad));
}

static void handle_receive(struct endpoint *self, const struct ibv_wc *wc,
			   const struct sxrcdv_source *source)
{
	if (!self->peer)
		set_peer(self, wc->src_qp, &source->gid, source->local_gid_index);
	if (wc->byte_len != (uint32_t)self->options.size)
		errx(EXIT_FAILURE, "a message has %u bytes", wc->byte_len);
	if (self->options.check)
		check_pattern(self->incoming->addr, wc->byte_len, self->received);
	self->received++;
	post_receive(self);
}

static void await_event(struct endpoint *self)
{
	struct ibv_cq *cq;
	void *cq_context;

	if (ibv_get_cq_event(self->channel, &cq, &cq_context))
		err(EXIT_FAILURE, "cannot read a CQ event");
	ibv_ack_cq_events(cq, 1);
	CHECK(ibv_req_notify_cq(cq, 0));
}

/* A reply can overtake the completion of the send that caused it, so count both. */
static void await_completions(struct endpoint *self, int sent, int received)
{
	while (self->sent < sent || self->received < received) {
		struct sxrcdv_source source;
		struct ibv_wc wc;
		int count = sxrcdv_poll_cq(self->cq, 1, &wc, &source);

		if (count < 0)
			check(-count, "cannot poll the CQ");
		if (!count) {
			if (self->channel)
				await_event(self);
			continue;
		}
		check_completion(&wc);
		if (wc.opcode == IBV_WC_RECV)
			handle_receive(self, &wc, &source);
		else
			self->sent++;
	}
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void run(struct endpoint *self)
{
	const struct options *options = &self->options;
	long long bytes = 2LL * options->size * options->iterations;
	double start = now(), seconds;

	for (int i = 0; i < options->iterations; i++) {
		await_completions(self, i, options->server ? i : i + 1);
		post_send(self);
	}
	await_completions(self, options->iterations, options->iterations);

	seconds = now() - start;
	printf("%lld bytes in %.2f seconds = %.2f Mbit/sec\n", bytes, seconds,
	       bytes * 8 / seconds / 1e6);
	printf("%d iters in %.2f seconds = %.2f usec/iter\n", options->iterations, seconds,
	       seconds * 1e6 / options->iterations);
}

int main(int argc, char **argv)
{
	struct endpoint self = {};
	char done = 0;
	int socket;

	parse_options(&self.options, argc, argv);
	open_endpoint(&self);
	socket = connect_to_peer(&self.options);
	greet(&self, socket);
	run(&self);

	/* If our last acknowledgement was lost, the peer still needs our QP. */
	tell(socket, &done, sizeof(done));
	hear(socket, &done, sizeof(done));
	close(socket);
	close_endpoint(&self);
	return EXIT_SUCCESS;
}
