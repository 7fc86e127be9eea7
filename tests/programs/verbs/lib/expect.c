// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completions and events, and a transfer that checks them all. */
#include "test.h"

#define GUARD 64

static bool poll_extended(struct ibv_cq_ex *cq, struct ibv_wc *wc)
{
	struct ibv_poll_cq_attr attr = {};
	int err = ibv_start_poll(cq, &attr);

	if (err == ENOENT)
		return false;
	ok(err);
	*wc = (struct ibv_wc) {
		.wr_id = cq->wr_id,
		.status = cq->status,
		.opcode = ibv_wc_read_opcode(cq),
		.vendor_err = ibv_wc_read_vendor_err(cq),
		.byte_len = ibv_wc_read_byte_len(cq),
		.imm_data = ibv_wc_read_imm_data(cq),
		.qp_num = ibv_wc_read_qp_num(cq),
		.src_qp = ibv_wc_read_src_qp(cq),
		.wc_flags = ibv_wc_read_wc_flags(cq),
		.sl = ibv_wc_read_sl(cq),
	};
	ibv_end_poll(cq);
	return true;
}

bool poll_one(struct end *end, struct ibv_wc *wc)
{
	int count = end->cq_ex ? poll_extended(end->cq_ex, wc) : ibv_poll_cq(end->cq, 1, wc);

	check(count >= 0);
	return count;
}

struct ibv_wc next_completion(struct end *end)
{
	struct ibv_wc wc;

	wait_for(poll_one(end, &wc));
	return wc;
}

struct ibv_wc expect_error(struct end *end, uint64_t wr_id, enum ibv_wc_status status,
			   enum sxrc_reason reason)
{
	struct ibv_wc wc = next_completion(end);

	if (wc.wr_id != wr_id || wc.status != status || wc.vendor_err != reason)
		fail("%s's request %ju ended in '%s', reason %u; expected %ju, '%s', reason %u",
		     end->role, wc.wr_id, ibv_wc_status_str(wc.status), wc.vendor_err,
		     wr_id, ibv_wc_status_str(status), reason);
	return wc;
}

struct ibv_wc expect_success(struct end *end, uint64_t wr_id)
{
	return expect_error(end, wr_id, IBV_WC_SUCCESS, SXRC_OK);
}

void expect_flush(struct end *end, uint64_t wr_id)
{
	expect_error(end, wr_id, IBV_WC_WR_FLUSH_ERR, SXRC_REASON_FLUSHED);
}

void expect_no_completion(struct end *end)
{
	struct ibv_wc wc;

	if (poll_one(end, &wc))
		fail("%s has a stray completion: request %ju, '%s', reason %u", end->role,
		     wc.wr_id, ibv_wc_status_str(wc.status), wc.vendor_err);
}

bool poll_event(struct end *end, struct ibv_async_event *event)
{
	if (ibv_get_async_event(end->context, event))
		return false;
	ibv_ack_async_event(event);
	return true;
}

/* These come when the network settles, which may be after a test has begun. */
static bool is_background(enum ibv_event_type type)
{
	return type == IBV_EVENT_GID_CHANGE || type == IBV_EVENT_PORT_ACTIVE;
}

void expect_event(struct end *end, enum ibv_event_type type, const void *object)
{
	struct ibv_async_event event;

	wait_for(poll_event(end, &event) &&
		 (event.event_type == type || !is_background(event.event_type)));
	if (event.event_type != type)
		fail("%s got the event '%s', expected '%s'", end->role,
		     ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	check(!object || object == event.element.qp);
}

void expect_no_event(struct end *end)
{
	struct ibv_async_event event;

	while (poll_event(end, &event))
		if (!is_background(event.event_type))
			fail("%s has the stray event '%s'", end->role,
			     ibv_event_type_str(event.event_type));
}

void expect_failed(struct end *end)
{
	wait_for(query_qp(end->qp).qp_state == IBV_QPS_ERR);
	if (end->srq)
		expect_event(end, IBV_EVENT_QP_LAST_WQE_REACHED, end->qp);
}

static void check_receive(struct end *from, struct end *to, enum ibv_wr_opcode opcode,
			  size_t offset, uint32_t length)
{
	bool write = opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	bool immediate = write || opcode == IBV_WR_SEND_WITH_IMM;
	struct ibv_wc wc = expect_success(to, offset);

	check_eq(wc.opcode, write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
	check_eq(wc.byte_len, length);
	check_eq(wc.qp_num, from->peer.qpn);
	check_eq(wc.wc_flags, (immediate ? IBV_WC_WITH_IMM : 0) | (header_size(from) ? IBV_WC_GRH : 0));
	if (immediate)
		check_eq(ntohl(wc.imm_data), IMMEDIATE);
	if (from->ah)
		check_eq(wc.src_qp, from->qp->qp_num);
	if (to->xrcd)
		check_eq(wc.src_qp, from->peer.srqn);
}

void transfer_at(struct end *from, struct end *to, enum ibv_wr_opcode opcode, size_t offset,
		 uint32_t length)
{
	static __thread uint64_t seed;
	bool send = opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
	bool receives = send || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	bool read = opcode == IBV_WR_RDMA_READ;
	uint8_t *source = (read ? to : from)->buffer + offset;
	uint8_t *sink = (read ? from : to)->buffer + offset;
	size_t before = offset < GUARD ? offset : GUARD;
	uint32_t header = header_size(from);
	struct ibv_wc wc;

	check(offset + header + length + GUARD <= options.size);
	fill(source, length, ++seed);
	blank(sink - before, before + header + length + GUARD);
	if (receives)
		post_receive(to, offset, send ? header + length : 0);
	submit(from, opcode, offset, length);

	wc = expect_success(from, offset);
	check_eq(wc.opcode, send ? IBV_WC_SEND : read ? IBV_WC_RDMA_READ : IBV_WC_RDMA_WRITE);
	check_eq(wc.qp_num, from->qp->qp_num);
	if (read)
		check_eq(wc.byte_len, length);
	if (receives)
		check_receive(from, to, opcode, offset, header + length);
	else if (from->qp->qp_type == IBV_QPT_UC)
		wait_for(!memcmp(source, sink, length));

	verify_blank(sink - before, before);
	verify(sink + header, length, seed);
	verify_blank(sink + header + length, GUARD);
}

void transfer(struct pair *pair, enum ibv_wr_opcode opcode, uint32_t length)
{
	transfer_at(&pair->client, &pair->server, opcode, 0, length);
}
