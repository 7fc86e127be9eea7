// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Provocation: other values in the fields of a completion that have no meaning. */
#include "check.h"
#include "cqe.h"

/* A valid opcode, as an old entry of the ring would have, but never the true one. */
static u8 other_opcode(u8 opcode, u8 dice)
{
	if (opcode & IBV_WC_RECV)
		return dice % (IBV_WC_RDMA_READ + 1);
	return IBV_WC_RECV + dice % 2;
}

static bool has_length(u8 opcode)
{
	return opcode & IBV_WC_RECV || opcode == IBV_WC_RDMA_READ || opcode == IBV_WC_COMP_SWAP ||
	       opcode == IBV_WC_FETCH_ADD;
}

/* A failed completion keeps only wr_id, status, qp_num and vendor_err. */
void scramble_cqe(struct check_cq *cq, struct sxrc_cqe *cqe, bool xrc)
{
	u64 dice = hold_random(cq->scrambler, cq->scrambled++);
	bool failed = cqe->status != IBV_WC_SUCCESS;
	u32 noise = dice >> 32 | 1;

	if (failed || !has_length(cqe->opcode))
		cqe->byte_len ^= noise;
	if (failed || !(cqe->flags & (IBV_WC_WITH_IMM | KERNEL_WC_WITH_INVALIDATE)))
		cqe->invalidated_rkey ^= noise;
	/* Only a datagram has a source, and only an XRC receive an SRQ's number. */
	if (failed || (!cqe->network && !xrc))
		cqe->src_qp ^= noise & 0xffffff;
	if (failed) {
		cqe->opcode = other_opcode(cqe->opcode, dice);
		cqe->flags = dice >> 8 & (IBV_WC_GRH | IBV_WC_WITH_IMM);
		cqe->network = dice >> 16 & 0xf;
	}
}
