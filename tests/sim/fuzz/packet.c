// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fuzzes the packet parser, with the engine behind it. After a byte that picks
 * the service, the input is a series of: control bits, a size, and headers.
 */
#include "arena.h"

#define MAX_PACKETS 64

enum control {
	AS_IT_IS	= BIT(0),	/* otherwise the fields are steered near valid ones */
	THEN_RUN	= BIT(1),
	THEN_WAIT	= BIT(2),
	FULL_MTU	= BIT(3),
	ANY_SIZE	= BIT(4),
	PEER_HEARS	= BIT(5),
};

/* The parser gets exactly the packet's bytes, so ASan sees any overrun. */
static u8 *read_packet(struct input *in, u8 control, u32 *size)
{
	u8 headers[SXRC_MAX_HEADER_SIZE];
	u32 extra = input_byte(in);
	u8 *packet;

	input_read(in, headers, sizeof(headers));
	if (control & ANY_SIZE) {
		*size = control & FULL_MTU ? extra * 20 : extra;
	} else {
		*size = sxrc_opcodes[headers[0]].header_size + SXRC_ICRC_SIZE;
		if (sxrc_opcodes[headers[0]].layout & SXRC_PAYLOAD)
			*size += control & FULL_MTU ? MTU : 4 * extra;
		headers[1] &= 0xf0;
	}
	packet = calloc(1, *size);
	return memcpy(packet, headers, min_t(u32, *size, sizeof(headers)));
}

/* No fuzzer guesses a PSN, a key or a cookie. Zero stands for the right one. */
static void steer(const struct arena *arena, struct sxrc_packet *p, bool response)
{
	const struct qp *a = arena->pair.a, *b = arena->pair.b;

	p->psn = (signed char)p->psn;
	p->pkey = SXRC_DEFAULT_PKEY;
	p->qkey = QKEY + (p->qkey == 1);
	p->srqn = b->rq->srqn + p->srqn % 4;
	if (sxrc_packet_has(p, SXRC_RDMETH)) {
		p->cookie = p->cookie == 1 ? 1 : a->last_sent.cookie;
		p->base_psn = (signed char)p->base_psn + a->last_sent.base_psn;
		p->psn += a->last_sent.base_psn;
		if (p->opcode == SXRC_RDM_OPENED)
			p->nonce = a->last_sent.nonce;
		return;
	}
	p->psn += response ? a->e.requester.unacked_psn : b->e.responder.expected_psn;
	if (p->dma_length < BIT(31))
		p->dma_length %= 2 * ARENA_SIZE;
	arena_aim(arena, arena->remote, &p->rkey, &p->va);
}

static void feed(const struct arena *arena, struct input *in)
{
	struct qp *a = arena->pair.a, *b = arena->pair.b;
	u8 control = input_byte(in);
	struct sxrc_path path;
	struct sxrc_packet p;
	u32 size;
	u8 *packet = read_packet(in, control, &size);
	bool response = size && sxrc_opcodes[packet[0]].layout & SXRC_RESPONSE;
	struct qp *from = response ? b : a, *to = response ? a : b;

	to->deaf = false;
	if (control & AS_IT_IS) {
		path = qp_path(to, from);
		network_deliver_bytes(to, &path, packet, size);
	} else if (!sxrc_packet_parse(&p, packet, size)) {
		steer(arena, &p, response);
		network_inject(from, to, p, packet + sxrc_packet_info(&p)->header_size);
	}
	free(packet);

	a->deaf = !(control & PEER_HEARS);
	b->deaf = a->deaf;
	if (control & (THEN_RUN | THEN_WAIT))
		run_for(control & THEN_WAIT ? 20 * MS : LATENCY);
}

/* Leave requests outstanding, for responses to refer to. */
static void begin_requests(struct pair p, u8 choice)
{
	static const u8 opcodes[] = {
		SXRC_WR_SEND, SXRC_WR_READ, SXRC_WR_FETCH_ADD, SXRC_WR_WRITE,
	};
	bool reliable = p.a->e.info->sequenced;

	if (p.a->e.rdm && choice & 1) {
		post(p, SXRC_WR_SEND, 8);
		run_for(MS);
	}
	p.b->deaf = true;
	for (u32 i = 0; i < 4; i++, choice >>= 2)
		post(p, opcodes[reliable ? choice % 4 : 0], reliable && i % 2 ? 2 * MTU + 8 : 8);
	run_for(MS);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input in = { data, size };
	struct arena arena;

	arena_open(&arena, &in);
	begin_requests(arena.pair, input_byte(&in));
	for (u32 i = 0; i < MAX_PACKETS && in.size; i++)
		feed(&arena, &in);
	arena_close(&arena);
	return 0;
}
