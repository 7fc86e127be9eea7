// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fuzzes the validation of work requests, with a live peer to carry out those that
 * pass. After a byte that picks the service, the input is a series of: control
 * bits, a send queue slot's header, and its scatter list.
 */
#include "arena.h"

enum control {
	RAW_HEADER	= BIT(0),	/* otherwise the fields are steered near valid ones */
	RAW_SGES	= BIT(1),
	RAW_TARGET	= BIT(2),
	THEN_RUN	= BIT(3),
	THEN_RESUME	= BIT(4),
};

static void steer_header(struct sxrc_send_wqe *wqe)
{
	wqe->opcode %= 16;
	wqe->flags %= 16;
	wqe->count %= wqe->flags & SXRC_SEND_INLINE ? MAX_INLINE + 2 : BUFFER_SGES + 2;
}

static void steer_sges(const struct arena *arena, struct buffer *local)
{
	for (struct sxrc_sge *sge = local->sges; sge < local->sges + BUFFER_SGES; sge++) {
		sge->length %= ARENA_SIZE;
		arena_aim(arena, arena->local, &sge->lkey, &sge->addr);
	}
}

static void feed(const struct arena *arena, struct input *in)
{
	struct qp *qp = arena->pair.a;
	u8 control = input_byte(in);
	struct sxrc_send_wqe wqe;
	struct buffer local;

	input_read(in, &wqe, sizeof(wqe));
	input_read(in, local.sges, sizeof(local.sges));
	if (!(control & RAW_HEADER))
		steer_header(&wqe);
	if (!(control & RAW_SGES))
		steer_sges(arena, &local);
	if (!(control & RAW_TARGET)) {
		wqe_address(&wqe, arena->pair.b);
		arena_aim(arena, arena->remote, &wqe.rkey, &wqe.addr);
	}

	qp_post(qp, wqe, NULL);
	memcpy(sxrc_ring_slot(&qp->sq, qp->posted - 1) + sizeof(wqe), local.sges, sizeof(local.sges));
	if (control & THEN_RUN)
		run_for(MS);
	if (control & THEN_RESUME && qp->e.state == IB_QPS_SQE && qp->freed == qp->posted)
		qp_set_state(qp, IB_QPS_RTS);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input in = { data, size };
	struct arena arena;

	arena_open(&arena, &in);
	for (u32 i = 0; i < SQ_DEPTH && in.size; i++)
		feed(&arena, &in);
	arena_close(&arena);
	return 0;
}
