// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests that name a remote SRQ, and checking what they did. */
#include "node.h"

/* The one difference from RC: the wrapper, and the flag that announces it. */
static int post(struct xrc_node *node, struct sxrc_xrc_wr *request, u32 length)
{
	struct ib_sge sge = end_sge(&node->end, EXAMPLE_LOCAL * EXAMPLE_SLOT, length);

	request->wr.send_flags |= SXRC_SEND_XRC;
	request->wr.sg_list = &sge;
	request->wr.num_sge = 1;
	return end_post(&node->end, node->initiator, &request->wr);
}

static int execute(struct xrc_node *node, struct sxrc_xrc_wr *request, u32 length)
{
	return post(node, request, length) ?: waiter_wait(&node->end.sent, IB_WC_SUCCESS);
}

static bool holds_message(const u8 *slot, u32 seed)
{
	return pattern_matches(slot, EXAMPLE_LENGTH, seed) &&
	       !memchr_inv(slot + EXAMPLE_LENGTH, 0, EXAMPLE_SLOT - EXAMPLE_LENGTH);
}

static int send_to(struct xrc_node *node, int srq)
{
	struct sxrc_xrc_wr request = { .srqn = node->peer.srqs[srq], .wr.opcode = IB_WR_SEND };

	pattern_fill(node_slot(node, EXAMPLE_LOCAL), EXAMPLE_LENGTH, EXAMPLE_RECEIVED + srq);
	return execute(node, &request, EXAMPLE_LENGTH);
}

/* These consume no receive, but still name an SRQ: the rkey must be of its PD. */
static int rdma(struct xrc_node *node, enum ib_wr_opcode opcode, enum example_slot slot)
{
	struct sxrc_xrc_wr request = {
		.srqn = node->peer.srqs[0],
		.rdma = {
			.wr.opcode = opcode,
			.remote_addr = node->peer.buffer + slot * EXAMPLE_SLOT,
			.rkey = node->peer.rkey,
		},
	};

	return execute(node, &request, EXAMPLE_LENGTH);
}

static int atomic(struct xrc_node *node, enum ib_wr_opcode opcode, u64 expected_old)
{
	struct sxrc_xrc_wr request = {
		.srqn = node->peer.srqs[1],
		.atomic = {
			.wr.opcode = opcode,
			.remote_addr = node->peer.buffer + EXAMPLE_COUNTER * EXAMPLE_SLOT,
			.rkey = node->peer.rkey,
			.compare_add = EXAMPLE_ADDED,
			.swap = EXAMPLE_SWAPPED,
		},
	};

	return execute(node, &request, sizeof(u64)) ?:
	       expect(*(u64 *)node_slot(node, EXAMPLE_LOCAL) == expected_old);
}

/* What a target and an initiator refuse at once. */
static int check_refusals(struct xrc_node *node)
{
	struct ib_send_wr unwrapped = { .opcode = IB_WR_SEND };
	struct ib_qp *target = node->handles[1].qp;
	struct ib_recv_wr receive = {};

	return expect(ib_post_send(node->initiator, &unwrapped, NULL) == -EINVAL) ?:
	       expect(ib_post_recv(node->initiator, &receive, NULL) == -EINVAL) ?:
	       expect(ib_post_send(target, &unwrapped, NULL) == -EINVAL) ?:
	       expect(ib_post_recv(target, &receive, NULL) == -EINVAL);
}

int node_send(struct xrc_node *node)
{
	u8 *local = node_slot(node, EXAMPLE_LOCAL);
	int err = check_refusals(node);

	for (int i = 0; i < EXAMPLE_SRQS && !err; i++)
		err = send_to(node, i);
	if (err)
		return err;

	pattern_fill(local, EXAMPLE_LENGTH, EXAMPLE_WRITTEN);
	return rdma(node, IB_WR_RDMA_WRITE, EXAMPLE_WRITTEN) ?:
	       rdma(node, IB_WR_RDMA_READ, EXAMPLE_READABLE) ?:
	       expect(holds_message(local, EXAMPLE_READABLE)) ?:
	       atomic(node, IB_WR_ATOMIC_FETCH_AND_ADD, 0) ?:
	       atomic(node, IB_WR_ATOMIC_CMP_AND_SWP, EXAMPLE_ADDED);
}

static int check_received(struct xrc_node *node, int srq)
{
	const struct ib_wc *wc = &node->received[srq].wc;

	return waiter_wait(&node->received[srq], IB_WC_SUCCESS) ?:
	       expect(wc->opcode == IB_WC_RECV && wc->byte_len == EXAMPLE_LENGTH) ?:
	       expect(wc->src_qp == node->srqs[srq]->ext.xrc.srq_num) ?:
	       expect(wc->qp == node->handles[1].qp->real_qp) ?:
	       expect(holds_message(node_slot(node, EXAMPLE_RECEIVED + srq),
				    EXAMPLE_RECEIVED + srq));
}

int node_check(struct xrc_node *node)
{
	const u64 *counter = (u64 *)node_slot(node, EXAMPLE_COUNTER);
	int err = 0;

	for (int i = 0; i < EXAMPLE_SRQS && !err; i++)
		err = check_received(node, i);
	return err ?:
	       expect(holds_message(node_slot(node, EXAMPLE_WRITTEN), EXAMPLE_WRITTEN)) ?:
	       expect(holds_message(node_slot(node, EXAMPLE_READABLE), EXAMPLE_READABLE)) ?:
	       expect(*counter == EXAMPLE_SWAPPED) ?:
	       expect(!memchr_inv(counter + 1, 0, EXAMPLE_SLOT - sizeof(*counter)));
}

/* The peer's one receive is used up, so this SEND would be retried for ever. */
int node_drain(struct xrc_node *node)
{
	struct sxrc_xrc_wr request = { .srqn = node->peer.srqs[0], .wr.opcode = IB_WR_SEND };
	int err = post(node, &request, EXAMPLE_LENGTH);

	if (err)
		return err;
	ib_drain_qp(node->initiator);
	return expect(completion_done(&node->end.sent.done)) ?:
	       waiter_wait(&node->end.sent, IB_WC_WR_FLUSH_ERR);
}

/* No SRQ has the number 0. The mistake costs the connection: both QPs fail. */
int node_misaddress(struct xrc_node *node)
{
	struct sxrc_xrc_wr request = { .srqn = 0, .wr.opcode = IB_WR_SEND };

	return post(node, &request, EXAMPLE_LENGTH) ?:
	       waiter_wait(&node->end.sent, IB_WC_REM_INV_RD_REQ_ERR);
}
