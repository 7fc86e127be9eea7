// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A send request is a header followed by its scatter list or its inline data. Both
 * adapters round that up, and hand the slack to the program.
 */
#include "rounding.h"

#define SEGMENT		16U	/* a scatter entry */
#define INLINE_HEADER	4U
#define BLOCK		64U
#define MAX_REQUEST	1024U

static u32 power_of_two(u32 least)
{
	u32 power = 1;

	while (power < least)
		power *= 2;
	return power;
}

/* One entry of the ring stays empty. */
u32 round_entries(u32 entries)
{
	return power_of_two(entries + 1) - 1;
}

/* Inline data has a header in each block that it touches. The adapter reads 2 KiB ahead. */
static bool round_mlx4(const struct ibv_qp_init_attr_ex *attr, struct ibv_qp_cap *cap)
{
	u32 header = attr->qp_type == IBV_QPT_UD ? 4 * SEGMENT : 2 * SEGMENT;
	u32 size, body, spare;

	for (size = BLOCK;; size *= 2) {
		if (size > MAX_REQUEST)
			return false;
		body = size - header;
		if (body >= cap->max_send_sge * SEGMENT &&
		    body - DIV_ROUND_UP(body, BLOCK) * INLINE_HEADER >= cap->max_inline_data)
			break;
	}
	spare = 2048 / size + 1;
	cap->max_send_wr = power_of_two(cap->max_send_wr + spare) - spare;
	cap->max_send_sge = body / SEGMENT;
	cap->max_inline_data = body - DIV_ROUND_UP(body, BLOCK) * INLINE_HEADER;
	return true;
}

/* It has room for the largest operation that the QP may be given. */
static u32 mlx5_header(const struct ibv_qp_init_attr_ex *attr)
{
	u64 ops = attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS ? attr->send_ops_flags : U64_MAX;
	u32 xrc = attr->qp_type == IBV_QPT_XRC_SEND ? SEGMENT : 0;

	if (attr->qp_type == IBV_QPT_UD)
		return 4 * SEGMENT;
	if (ops & (IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_LOCAL_INV))
		return xrc + 3 * BLOCK;
	if (ops & (IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD))
		return xrc + 3 * SEGMENT;
	if (ops & (IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM |
		   IBV_QP_EX_WITH_RDMA_READ))
		return xrc + 2 * SEGMENT;
	return xrc + SEGMENT;
}

/* Its max_qp_wr counts blocks, of which most requests take several. */
static bool round_mlx5(const struct profile *profile, const struct ibv_qp_init_attr_ex *attr,
		       struct ibv_qp_cap *cap)
{
	u32 inlined = cap->max_inline_data ? cap->max_inline_data + INLINE_HEADER : 0;
	u32 header = mlx5_header(attr);
	u32 size = ALIGN(header + max(cap->max_send_sge * SEGMENT, inlined), BLOCK);
	u32 bytes = power_of_two(cap->max_send_wr * size);

	if (!cap->max_send_wr)
		return true;
	cap->max_send_wr = bytes / size;
	cap->max_inline_data = max(size - header, INLINE_HEADER) - INLINE_HEADER;
	return size <= MAX_REQUEST && bytes / BLOCK <= profile->max_qp_wr;
}

bool round_qp(enum rounding rounding, const struct profile *profile,
	      const struct ibv_qp_init_attr_ex *attr, struct ibv_qp_cap *cap)
{
	if (cap->max_recv_wr && !attr->srq && attr->qp_type != IBV_QPT_XRC_SEND) {
		cap->max_recv_wr = power_of_two(cap->max_recv_wr);
		cap->max_recv_sge = power_of_two(cap->max_recv_sge);
	}
	return rounding == ROUNDING_MLX4 ? round_mlx4(attr, cap) : round_mlx5(profile, attr, cap);
}
