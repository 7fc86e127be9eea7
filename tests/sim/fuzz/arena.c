// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "arena.h"

#define RECEIVES 3

void input_read(struct input *in, void *to, size_t size)
{
	size_t present = min(size, in->size);

	memset(to, 0, size);
	memcpy(to, in->data, present);
	in->data += present;
	in->size -= present;
}

u8 input_byte(struct input *in)
{
	u8 byte;

	input_read(in, &byte, 1);
	return byte;
}

void arena_open(struct arena *arena, struct input *in)
{
	u8 choice = input_byte(in);
	const void *remote_pd;
	struct pair p;

	sim_begin(NULL, choice);
	p = pair_new(choice % SXRC_CNP, MTU);
	remote_pd = p.b->rq->pd;
	*arena = (struct arena) { .pair = p };
	arena->local = region_new(p.a->e.pd, ARENA_SIZE, ALL_RIGHTS);
	arena->remote = region_new(remote_pd, ARENA_SIZE, ALL_RIGHTS);
	arena->forbidden[0] = region_new(domain_new(), ARENA_SIZE, ALL_RIGHTS);
	arena->forbidden[1] = region_new(remote_pd, ARENA_SIZE, SXRC_ACCESS_REMOTE_READ);
	arena->forbidden[2] = region_new(p.a->e.pd, ARENA_SIZE, 0);
	/* This one belongs to an SRQ of another XRC domain. */
	arena->forbidden[3] = region_new(rq_new(domain_new(), domain_new())->pd, ARENA_SIZE,
					 ALL_RIGHTS);
	for (u32 i = 0; i < RECEIVES; i++)
		post_receive(p.b, 8 << 4 * i);
}

void arena_aim(const struct arena *arena, const struct region *usual, u32 *key, u64 *addr)
{
	u8 which = *key % 16;
	const struct region *r = which >= 12 ? arena->forbidden[which - 12] : usual;

	*key = r->key;
	*addr = r->map.iova + *addr % (ARENA_SIZE + 16) - 8;
}

/* Both QPs come to rest, complete every request once, and leave the forbidden alone. */
void arena_close(struct arena *arena)
{
	struct qp *a = arena->pair.a, *b = arena->pair.b;

	run_for(MS);
	qp_set_state(a, IB_QPS_ERR);
	qp_set_state(b, IB_QPS_ERR);
	run_for(MS);

	CHECK_EQ(a->freed, a->posted);
	CHECK_EQ(b->rq->cq.producer, b->rq->consumer);
	for (u32 i = 0; i < ARRAY_SIZE(arena->forbidden); i++)
		region_check(arena->forbidden[i]);
	sim_end();
}
