// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * check_trackers NAME: bugs from public trackers that showed on one adapter and not on
 * another, each cut down to its cause. The status is 0 if the program gets away with it.
 */
#include "watch.h"

/* ROCm/mori 424: bnxt_re refuses inline data that the QP did not ask for. */
static bool inline_unasked(void)
{
	options.inline_size = 0;
	pair_open(&p);
	send_with(0, 16, IBV_SEND_INLINE | IBV_SEND_SIGNALED);
	return !next_completion(&p.client).status;
}

/* uiuc-hpc/lci 33: mlx4 takes a scatter entry of length 0 for 2 GiB, and mlx5 does not. */
static bool empty_message(void)
{
	pair_open(&p);
	send_with(0, 0, IBV_SEND_SIGNALED);
	return !next_completion(&p.client).status;
}

/* uccl-project/uccl 267: a queue of 16 overflows on one cluster, before it is polled. */
static bool shallow_queue(void)
{
	struct request r;

	options.depth = 16;
	pair_open(&p);
	r = request(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	for (int i = 0; i < 20; i++, usleep(2000))
		if (try_post(&p.client, &r))
			return false;
	return true;
}

/* openucx/ucx 9746: each end takes its own adapter's max_rd_atomic, and ConnectX-7's is 64. */
static bool own_read_depth(void)
{
	pair_open(&p);
	options.rd_atomic = 64;
	end_connect(&p.client, end_address(&p.server));
	submit(&p.client, IBV_WR_RDMA_READ, 0, 8);
	return !next_completion(&p.client).status;
}

/* ofiwg/libfabric 4848: a flushed receive has its opcode on hfi1, and not on mlx5. */
static bool opcode_of_flush(void)
{
	pair_open(&p);
	post_receive(&p.server, 0, 8);
	set_state(p.server.qp, IBV_QPS_ERR);
	return next_completion(&p.server).opcode & IBV_WC_RECV;
}

/* linux-rdma/rdma-core 148: qedr did not set byte_len for a SEND. */
static bool length_of_send(void)
{
	pair_open(&p);
	send_with(0, 8, IBV_SEND_SIGNALED);
	return next_completion(&p.client).byte_len == 8;
}

/* linux-rdma/perftest 110: 220 bytes of inline data are more than qedr has. */
static bool inline_too_large(void)
{
	options.inline_size = 220;
	end_open(&p.client, "CLIENT");
	return try_create_qp(&p.client, IBV_QPT_RC);
}

/* jcxue/RDMA-Tutorial 6: ConnectX-5 has no room for a QP of max_qp_wr requests. */
static bool deepest_queue(void)
{
	struct ibv_device_attr attr;

	end_open(&p.client, "CLIENT");
	ok(ibv_query_device(p.client.context, &attr));
	options.depth = attr.max_qp_wr;
	options.sges = 1;
	options.inline_size = 0;
	return try_create_qp(&p.client, IBV_QPT_RC);
}

/* spdk/spdk 1747: a Chelsio adapter cannot resize a CQ. */
static bool resizes_cq(void)
{
	end_open(&p.client, "CLIENT");
	return !ibv_resize_cq(p.client.cq, 2 * options.cqe);
}

/* ofiwg/libfabric 6428: i40iw sent only the first piece of inline data. */
static bool inline_in_pieces(void)
{
	struct ibv_sge pieces[2];
	struct request r;

	pair_open(&p);
	pieces[0] = sge_at(&p.client, 0, 8);
	pieces[1] = sge_at(&p.client, KIB, 8);
	r = request(&p.client, IBV_WR_SEND, 0, 0);
	r.wr.send_flags = IBV_SEND_INLINE;
	r.wr.sg_list = pieces;
	r.wr.num_sge = 2;
	post_receive(&p.server, 0, 16);
	post(&p.client, &r);
	return next_completion(&p.server).byte_len == 16;
}

static const struct mistake mistakes[] = {
	MISTAKE(inline_unasked),
	MISTAKE(empty_message),
	MISTAKE(shallow_queue),
	MISTAKE(own_read_depth),
	MISTAKE(opcode_of_flush),
	MISTAKE(length_of_send),
	MISTAKE(inline_too_large),
	MISTAKE(deepest_queue),
	MISTAKE(resizes_cq),
	MISTAKE(inline_in_pieces),
};

int main(int argc, char **argv)
{
	return run_mistake(mistakes, ARRAY_SIZE(mistakes), argc, argv);
}
