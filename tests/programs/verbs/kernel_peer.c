// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The user-space peer of examples/kernel, whose module must be loaded. */
#include "lib/test.h"

#include <sys/ioctl.h>

#include "../../../examples/kernel/protocol.h"

/* Two ends make one node: the client has the initiator, the server the target. */
static struct pair node;
static struct ibv_srq *srqs[EXAMPLE_SRQS];
static struct example_address kernel;
static int example;

static void kernel_step(enum example_step which)
{
	step("the kernel's step %d", which);
	ok(ioctl(example, EXAMPLE_RUN_STEP, which));
}

static uint8_t *slot(const struct end *end, enum example_slot number)
{
	return end->buffer + number * EXAMPLE_SLOT;
}

static void make_message(uint8_t *message, uint32_t seed)
{
	for (uint32_t i = 0; i < EXAMPLE_LENGTH; i++)
		message[i] = example_byte(seed, i);
}

static void check_message(const uint8_t *actual, uint32_t seed)
{
	uint8_t expected[EXAMPLE_SLOT] = {};

	make_message(expected, seed);
	ok(memcmp(actual, expected, sizeof(expected)));
}

static void open_node(void)
{
	end_open(&node.client, "CLIENT");
	end_open(&node.server, "CLIENT");
	end_add_qp(&node.client, IBV_QPT_XRC_SEND);
	end_add_qp(&node.server, IBV_QPT_XRC_RECV);
	memset(node.client.buffer, 0, options.size);
	memset(node.server.buffer, 0, options.size);
	make_message(slot(&node.server, EXAMPLE_READABLE), EXAMPLE_READABLE);

	for (int i = 0; i < EXAMPLE_SRQS; i++) {
		if (i)
			node.server.srq = create_srq(&node.server);
		srqs[i] = node.server.srq;
		post_receive(&node.server, (EXAMPLE_RECEIVED + i) * EXAMPLE_SLOT, EXAMPLE_SLOT);
	}
}

static void connect_nodes(void)
{
	struct address peer = { .buffer = kernel.buffer, .rkey = kernel.rkey };
	struct example_address own = {
		.buffer = (uintptr_t)node.server.buffer,
		.rkey = node.server.mr->rkey,
		.initiator = node.client.qp->qp_num,
		.target = node.server.qp->qp_num,
	};

	memcpy(own.gid, &node.server.gid, sizeof(own.gid));
	for (int i = 0; i < EXAMPLE_SRQS; i++)
		ok(ibv_get_srq_num(srqs[i], &own.srqs[i]));
	ok(ioctl(example, EXAMPLE_CONNECT, &own));

	memcpy(&peer.gid, kernel.gid, sizeof(peer.gid));
	peer.qpn = kernel.target;
	end_connect(&node.client, peer);
	peer.qpn = kernel.initiator;
	end_connect(&node.server, peer);
}

static void check_arrivals(void)
{
	for (int i = 0; i < EXAMPLE_SRQS; i++) {
		struct ibv_wc wc = expect_success(&node.server,
						  (EXAMPLE_RECEIVED + i) * EXAMPLE_SLOT);

		check_eq(wc.byte_len, EXAMPLE_LENGTH);
		check_eq(wc.qp_num, node.server.qp->qp_num);
	}
	for (int i = EXAMPLE_RECEIVED; i <= EXAMPLE_READABLE; i++)
		check_message(slot(&node.server, i), i);
	check_eq(*(uint64_t *)slot(&node.server, EXAMPLE_COUNTER), EXAMPLE_SWAPPED);
}

static void transfer_slot(enum ibv_wr_opcode opcode, enum example_slot number, int srq)
{
	if (opcode != IBV_WR_RDMA_READ)
		make_message(slot(&node.client, number), number);
	node.client.peer.srqn = kernel.srqs[srq];
	submit(&node.client, opcode, number * EXAMPLE_SLOT, EXAMPLE_LENGTH);
	expect_success(&node.client, number * EXAMPLE_SLOT);
	check_message(slot(&node.client, number), number);
}

static void atomic(enum ibv_wr_opcode opcode, uint64_t expected_old)
{
	struct request r = request(&node.client, opcode, EXAMPLE_COUNTER * EXAMPLE_SLOT, 8);

	r.wr.wr.atomic.compare_add = EXAMPLE_ADDED;
	r.wr.wr.atomic.swap = EXAMPLE_SWAPPED;
	post(&node.client, &r);
	expect_success(&node.client, EXAMPLE_COUNTER * EXAMPLE_SLOT);
	check_eq(*(uint64_t *)slot(&node.client, EXAMPLE_COUNTER), expected_old);
}

static void send_everything(void)
{
	for (int i = 0; i < EXAMPLE_SRQS; i++)
		transfer_slot(IBV_WR_SEND, EXAMPLE_RECEIVED + i, i);
	transfer_slot(IBV_WR_RDMA_WRITE, EXAMPLE_WRITTEN, 0);
	transfer_slot(IBV_WR_RDMA_READ, EXAMPLE_READABLE, 1);
	atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 0);
	atomic(IBV_WR_ATOMIC_CMP_AND_SWP, EXAMPLE_ADDED);
}

static void misaddress_both_ways(void)
{
	kernel_step(EXAMPLE_MISADDRESS);
	expect_event(&node.server, IBV_EVENT_QP_ACCESS_ERR, node.server.qp);
	expect_failed(&node.server);

	node.client.peer.srqn = 0;
	submit(&node.client, IBV_WR_SEND, 0, 8);
	expect_error(&node.client, 0, IBV_WC_REM_INV_RD_REQ_ERR, SXRC_REASON_REMOTE_SRQ);
	kernel_step(EXAMPLE_EXPECT_EVENTS);
}

int main(void)
{
	options.type = IBV_QPT_XRC_SEND;
	options.mtu = IBV_MTU_1024;
	options.psn = EXAMPLE_PSN;

	example = open("/dev/sxrc_xrc_example", O_RDWR);
	check(example >= 0);
	ok(ioctl(example, EXAMPLE_GET_ADDRESS, &kernel));
	open_node();
	connect_nodes();

	kernel_step(EXAMPLE_HAND_OVER);
	kernel_step(EXAMPLE_SEND);
	check_arrivals();
	send_everything();
	kernel_step(EXAMPLE_CHECK);
	kernel_step(EXAMPLE_DRAIN);
	connect_nodes();
	misaddress_both_ways();
	return 0;
}
