// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "script.h"

static struct region *remote_memory(struct pair p, u32 length)
{
	return region_new(p.b->e.pd ?: p.b->rq->pd, length + 16, ALL_RIGHTS);
}

struct sxrc_send_wqe request(struct pair p, u8 opcode, u32 length)
{
	struct region *remote = remote_memory(p, length);
	struct sxrc_send_wqe wqe = {
		.wr_id = p.a->posted,
		.opcode = opcode,
		.flags = SXRC_SEND_SIGNALED,
		.rkey = remote->key,
		.addr = remote->map.iova,
	};

	wqe_address(&wqe, p.b);
	return wqe;
}

struct buffer post_wqe(struct qp *qp, struct sxrc_send_wqe wqe, u32 length)
{
	struct buffer local = buffer_new(qp->e.pd, length);

	qp_post(qp, wqe, &local);
	return local;
}

struct buffer post(struct pair p, u8 opcode, u32 length)
{
	return post_wqe(p.a, request(p, opcode, length), length);
}

struct buffer post_receive(struct qp *qp, u32 length)
{
	struct buffer buffer = buffer_new(qp->rq->pd, length);

	rq_post(qp->rq, qp->rq->producer, &buffer);
	return buffer;
}

void exchange(struct pair p, u32 length)
{
	struct buffer to = post_receive(p.b, length);
	struct buffer from = post(p, SXRC_WR_SEND, length);

	EXPECT_OK(&p.b->rq->cq);
	EXPECT_OK(&p.a->cq);
	buffer_expect(&to, buffer_contents(&from), length);
	region_check(to.region);
}

struct sxrc_packet forge(struct pair p, u8 code, u32 length)
{
	struct region *remote = remote_memory(p, SXRC_MAX_MTU);

	return (struct sxrc_packet) {
		.opcode = p.a->e.info->prefix | code,
		.length = length,
		.psn = p.b->e.responder.expected_psn,
		.srqn = p.b->rq->srqn,
		.qkey = QKEY,
		.va = remote->map.iova,
		.rkey = remote->key,
		.dma_length = length,
	};
}

void inject(struct pair p, struct sxrc_packet packet)
{
	network_inject(p.a, p.b, packet, NULL);
}

/* Answer the PSN that lies @ahead of the oldest one that @p.a has outstanding. */
void inject_response(struct pair p, u8 code, u32 ahead, u8 syndrome, u32 length)
{
	struct sxrc_packet packet = {
		.opcode = p.a->e.info->prefix | code,
		.length = length,
		.psn = p.a->e.requester.unacked_psn + ahead,
		.syndrome = syndrome,
	};

	network_inject(p.b, p.a, packet, NULL);
}

const struct sxrc_cqe *await(struct cq *cq)
{
	u64 limit = sim_now + 60 * SECONDS;

	while (cq->consumer == cq->producer)
		if (!run_step(limit))
			sim_fail("no completion came");
	return cq_poll(cq);
}

void expect_text(const struct qp *qp, enum sxrc_reason reason, const char *text)
{
	const char *said = qp->explanations[reason] ?: "";

	if (!strstr(said, text))
		sim_fail("QP %u said '%s', without '%s'", qp->e.qpn, said, text);
}
