// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Building and posting work requests, classic or extended. */
#include "test.h"

struct ibv_sge sge_at(const struct end *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge) { (uintptr_t)end->buffer + offset, length, end->mr->lkey };
}

struct request request(const struct end *end, enum ibv_wr_opcode opcode, size_t offset,
		       uint32_t length)
{
	struct ibv_send_wr wr = {
		.wr_id = offset,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.imm_data = htonl(IMMEDIATE),
		.qp_type.xrc.remote_srqn = end->peer.srqn,
	};

	if (end->ah) {
		wr.wr.ud.ah = end->ah;
		wr.wr.ud.remote_qpn = end->peer.qpn;
		wr.wr.ud.remote_qkey = QKEY;
	} else if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
		wr.wr.atomic.remote_addr = end->peer.buffer + offset;
		wr.wr.atomic.rkey = end->peer.rkey;
		wr.wr.atomic.compare_add = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
		wr.wr.atomic.swap = 1;
	} else {
		wr.wr.rdma.remote_addr = end->peer.buffer + offset;
		wr.wr.rdma.rkey = end->peer.rkey;
	}
	return (struct request) { wr, sge_at(end, offset, length) };
}

static void build_operation(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_SEND:
		return ibv_wr_send(qp);
	case IBV_WR_SEND_WITH_IMM:
		return ibv_wr_send_imm(qp, wr->imm_data);
	case IBV_WR_SEND_WITH_INV:
		return ibv_wr_send_inv(qp, wr->invalidate_rkey);
	case IBV_WR_RDMA_WRITE:
		return ibv_wr_rdma_write(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return ibv_wr_rdma_write_imm(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr,
					     wr->imm_data);
	case IBV_WR_RDMA_READ:
		return ibv_wr_rdma_read(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		return ibv_wr_atomic_cmp_swp(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
					     wr->wr.atomic.compare_add, wr->wr.atomic.swap);
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return ibv_wr_atomic_fetch_add(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
					       wr->wr.atomic.compare_add);
	case IBV_WR_LOCAL_INV:
		return ibv_wr_local_inv(qp, wr->invalidate_rkey);
	case IBV_WR_BIND_MW:
		return ibv_wr_bind_mw(qp, wr->bind_mw.mw, wr->bind_mw.rkey, &wr->bind_mw.bind_info);
	default:
		fail("opcode %d has no extended form", wr->opcode);
	}
}

static void build_data(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	const struct ibv_sge *sges = wr->sg_list;
	struct ibv_data_buf pieces[64];

	if (!(wr->send_flags & IBV_SEND_INLINE)) {
		if (wr->num_sge == 1)
			ibv_wr_set_sge(qp, sges->lkey, sges->addr, sges->length);
		else
			ibv_wr_set_sge_list(qp, wr->num_sge, sges);
		return;
	}

	check((size_t)wr->num_sge <= ARRAY_SIZE(pieces));
	for (int i = 0; i < wr->num_sge; i++)
		pieces[i] = (struct ibv_data_buf) { (void *)(uintptr_t)sges[i].addr,
						    sges[i].length };
	if (wr->num_sge == 1)
		ibv_wr_set_inline_data(qp, pieces->addr, pieces->length);
	else
		ibv_wr_set_inline_data_list(qp, wr->num_sge, pieces);
}

static int post_extended(struct end *end, const struct ibv_send_wr *wr)
{
	struct ibv_qp_ex *qp = must(ibv_qp_to_qp_ex(end->qp));

	ibv_wr_start(qp);
	for (; wr; wr = wr->next) {
		qp->wr_id = wr->wr_id;
		qp->wr_flags = wr->send_flags & ~IBV_SEND_INLINE;
		build_operation(qp, wr);
		if (wr->opcode == IBV_WR_LOCAL_INV || wr->opcode == IBV_WR_BIND_MW)
			continue;
		if (end->ah)
			ibv_wr_set_ud_addr(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
					   wr->wr.ud.remote_qkey);
		if (end->qp->qp_type == IBV_QPT_XRC_SEND)
			ibv_wr_set_xrc_srqn(qp, wr->qp_type.xrc.remote_srqn);
		build_data(qp, wr);
	}
	return ibv_wr_complete(qp);
}

int try_post(struct end *end, struct request *request)
{
	struct ibv_send_wr *bad;

	if (!request->wr.sg_list)
		request->wr.sg_list = &request->sge;
	if (options.extended)
		return post_extended(end, &request->wr);
	return ibv_post_send(end->qp, &request->wr, &bad);
}

void post(struct end *end, struct request *request)
{
	ok(try_post(end, request));
}

void submit(struct end *end, enum ibv_wr_opcode opcode, size_t offset, uint32_t length)
{
	struct request r = request(end, opcode, offset, length);

	post(end, &r);
}

int try_receive(struct end *end, uint64_t wr_id, struct ibv_sge *sges, int count)
{
	struct ibv_recv_wr *bad, wr = { .wr_id = wr_id, .sg_list = sges, .num_sge = count };

	if (end->srq)
		return ibv_post_srq_recv(end->srq, &wr, &bad);
	return ibv_post_recv(end->qp, &wr, &bad);
}

void post_receive(struct end *end, size_t offset, uint32_t length)
{
	struct ibv_sge sge = sge_at(end, offset, length);

	ok(try_receive(end, offset, &sge, 1));
}
