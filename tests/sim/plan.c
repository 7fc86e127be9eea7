// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "plan.h"

#define MAX_PACKETS	12
#define ATOMIC_WORDS	4

/* Lengths at and beside packet boundaries are the likeliest to go wrong. */
u32 random_length(u32 mtu, u32 packets)
{
	if (chance(5))
		return 0;
	if (chance(25))
		return random_between(1, packets) * mtu + random_below(3) - 1;
	return random_between(1, chance(50) ? mtu : packets * mtu);
}

static u32 length_for(const struct plan *plan)
{
	return random_length(plan->pair.a->e.attr.mtu, MAX_PACKETS);
}

/* The PD that governs rkeys. */
static const void *remote_pd(const struct plan *plan, const struct target *t)
{
	return plan->pair.b->e.pd ?: t->rq->pd;
}

static struct request *add(struct plan *plan, u8 opcode, u32 length)
{
	struct request *r = &plan->requests[plan->count];
	bool local = opcode == SXRC_WR_BIND_MW || opcode == SXRC_WR_LOCAL_INV;

	CHECK(plan->count < MAX_REQUESTS);
	r->target = &plan->targets[random_below(plan->target_count)];
	r->length = length;
	r->local = buffer_new(plan->pair.a->e.pd, length);
	plan->messages += !local && opcode != SXRC_WR_FLUSH && opcode != SXRC_WR_READ;
	plan->reads += opcode == SXRC_WR_READ;
	r->messages = plan->messages;
	r->wqe = (struct sxrc_send_wqe) {
		.wr_id = plan->count++,
		.opcode = opcode,
		.srqn = r->target->rq->srqn,
		.immediate = random_u64(),
	};
	if (chance(60))
		r->wqe.flags |= SXRC_SEND_SIGNALED;
	if (chance(30))
		r->wqe.flags |= SXRC_SEND_SOLICITED;
	if (chance(5) || plan->fence_next)
		r->wqe.flags |= SXRC_SEND_FENCE;
	plan->fence_next = false;
	if (plan->failing) {
		r->outcome = SXRC_REASON_FLUSHED;
		r->receive_outcome = SXRC_REASON_FLUSHED;
	}
	return r;
}

/* A READ may see what later requests write, unless they are fenced. */
static u8 *aim(struct plan *plan, struct request *r, u32 offset, u32 length)
{
	struct region *memory = r->target->memory;

	r->wqe.rkey = memory->key;
	r->wqe.addr = memory->map.iova + offset;
	if (r->wqe.opcode != SXRC_WR_READ && offset < plan->read_end &&
	    offset + length > plan->read_start)
		r->wqe.flags |= SXRC_SEND_FENCE;
	if (r->wqe.flags & SXRC_SEND_FENCE)
		plan->read_end = 0;
	if (r->wqe.opcode == SXRC_WR_READ) {
		plan->read_start = plan->read_end ? min(plan->read_start, offset) : offset;
		plan->read_end = max(plan->read_end, offset + length);
	}
	return memory->shadow + offset;
}

static u8 *aim_anywhere(struct plan *plan, struct request *r)
{
	return aim(plan, r, random_below(r->target->memory->map.length - r->length + 1),
		   r->length);
}

static void add_receive(struct request *r, u32 length)
{
	r->receive = buffer_new(r->target->rq->pd, length);
}

static void maybe_inline(struct request *r)
{
	if (r->length <= MAX_INLINE && chance(40))
		r->wqe.flags |= SXRC_SEND_INLINE;
}

static struct request *add_send(struct plan *plan)
{
	static const u8 opcodes[] = { SXRC_WR_SEND, SXRC_WR_SEND_IMM, SXRC_WR_SEND_INV };
	struct request *r = add(plan, opcodes[random_below(3)], length_for(plan));
	struct target *t = r->target;

	maybe_inline(r);
	add_receive(r, r->length + (chance(50) ? 0 : random_below(100)));
	if (!r->outcome)
		buffer_expect(&r->receive, buffer_contents(&r->local), r->length);

	if (r->wqe.opcode == SXRC_WR_SEND_INV) {
		if (t->lent)
			r->wqe.flags |= SXRC_SEND_FENCE;
		r->invalidated = t->lent ?: region_new(remote_pd(plan, t), 8, ALL_RIGHTS);
		r->wqe.invalidate_rkey = r->invalidated->key;
		t->lent = NULL;
	}
	return r;
}

static struct request *add_write(struct plan *plan)
{
	struct request *r = add(plan, chance(60) ? SXRC_WR_WRITE : SXRC_WR_WRITE_IMM,
				length_for(plan));
	u8 *remote = aim_anywhere(plan, r);

	maybe_inline(r);
	if (r->wqe.opcode == SXRC_WR_WRITE_IMM)
		add_receive(r, random_below(8));
	if (!r->outcome)
		memcpy(remote, buffer_contents(&r->local), r->length);
	return r;
}

static struct request *add_read(struct plan *plan)
{
	struct request *r = add(plan, SXRC_WR_READ, length_for(plan));
	const u8 *remote;

	if (chance(25)) {
		struct region *lent = region_new(remote_pd(plan, r->target), r->length, ALL_RIGHTS);

		r->target->lent = lent;
		r->wqe.rkey = lent->key;
		r->wqe.addr = lent->map.iova;
		remote = lent->shadow;
	} else {
		remote = aim_anywhere(plan, r);
	}
	if (!r->outcome)
		buffer_expect(&r->local, remote, r->length);
	return r;
}

static struct request *add_atomic(struct plan *plan)
{
	static const u8 opcodes[] = {
		SXRC_WR_FETCH_ADD, SXRC_WR_FETCH_ADD, SXRC_WR_COMPARE_SWAP, SXRC_WR_ATOMIC_WRITE,
	};
	u8 opcode = opcodes[random_below(ARRAY_SIZE(opcodes))];
	struct request *r = add(plan, opcode, opcode == SXRC_WR_ATOMIC_WRITE ? 0 : 8);
	u8 *remote = aim(plan, r, 8 * random_below(ATOMIC_WORDS), 8);
	u64 word, operand = random_u64();

	memcpy(&word, remote, 8);
	r->wqe.atomic.operand = operand;
	r->wqe.atomic.compare = word + chance(30);
	if (r->outcome)
		return r;

	buffer_expect(&r->local, remote, r->length);
	if (opcode == SXRC_WR_FETCH_ADD)
		word += operand;
	else if (opcode == SXRC_WR_ATOMIC_WRITE || r->wqe.atomic.compare == word)
		word = operand;
	memcpy(remote, &word, 8);
	return r;
}

static struct request *add_flush(struct plan *plan)
{
	struct request *r = add(plan, SXRC_WR_FLUSH, 0);

	aim(plan, r, 0, 0);
	r->wqe.flush.length = random_below(64);
	r->wqe.flush.placement = 1;
	r->wqe.flush.level = chance(50);
	return r;
}

static struct request *add_remote(struct plan *plan)
{
	u32 pick = random_below(100);

	if (pick < 30)
		return add_send(plan);
	if (pick < 55)
		return add_write(plan);
	if (pick < 77)
		return add_read(plan);
	return pick < 97 ? add_atomic(plan) : add_flush(plan);
}

/* A request whose lkey is valid only between the two local requests around it. */
static void add_with_own_key(struct plan *plan)
{
	struct request *bind = add(plan, SXRC_WR_BIND_MW, 0);
	struct region *region = add_remote(plan)->local.region;

	region->valid = false;
	bind->wqe.rkey = region->key;
	add(plan, SXRC_WR_LOCAL_INV, 0)->wqe.invalidate_rkey = region->key;
}

static void fail(struct plan *plan, struct request *r, enum sxrc_reason outcome,
		 enum sxrc_reason refusal)
{
	r->outcome = outcome;
	r->receive_outcome = refusal;
	plan->failing = r;
	plan->refusal = refusal;
}

static void add_local_failure(struct plan *plan)
{
	struct request *r = add(plan, chance(50) ? SXRC_WR_WRITE : SXRC_WR_READ,
				length_for(plan) ?: 1);

	aim_anywhere(plan, r);
	/* A READ meets its bad lkey late. What follows must not overtake it. */
	plan->fence_next = true;
	if (chance(30)) {
		r->wqe.opcode = 200;
		fail(plan, r, SXRC_REASON_BAD_WQE, SXRC_OK);
	} else {
		r->local.region->valid = false;
		fail(plan, r, SXRC_REASON_LKEY_UNKNOWN, SXRC_OK);
	}
}

static void add_access_failure(struct plan *plan)
{
	static const u8 opcodes[] = { SXRC_WR_WRITE, SXRC_WR_READ, SXRC_WR_FETCH_ADD };
	u8 opcode = opcodes[random_below(3)];
	struct request *r = add(plan, opcode, opcode == SXRC_WR_FETCH_ADD ? 8 :
					      length_for(plan) ?: 1);
	struct region *bad = region_new(remote_pd(plan, r->target), r->length, ALL_RIGHTS);
	enum sxrc_reason refusal = SXRC_REASON_RKEY_UNKNOWN + random_below(4);

	r->wqe.rkey = bad->key;
	r->wqe.addr = bad->map.iova;
	if (refusal == SXRC_REASON_RKEY_UNKNOWN)
		bad->valid = false;
	else if (refusal == SXRC_REASON_RKEY_DOMAIN)
		bad->map.pd = domain_new();
	else if (refusal == SXRC_REASON_RKEY_RIGHTS)
		bad->map.rights = SXRC_ACCESS_LOCAL_WRITE;
	else
		r->wqe.addr += (chance(50) ? 1 : -1) * (opcode == SXRC_WR_FETCH_ADD ? 8 : 1);
	fail(plan, r, SXRC_REASON_REMOTE_ACCESS, refusal);
}

static void add_receive_failure(struct plan *plan)
{
	struct request *r = add(plan, SXRC_WR_SEND, length_for(plan) ?: 1);

	if (chance(50)) {
		add_receive(r, r->length - 1);
		fail(plan, r, SXRC_REASON_REMOTE_INVALID, SXRC_REASON_RECEIVE_TOO_SMALL);
	} else {
		add_receive(r, r->length);
		r->receive.region->map.rights = 0;
		fail(plan, r, SXRC_REASON_REMOTE_OPERATION, SXRC_REASON_LKEY_RIGHTS);
	}
}

/* Nothing is wrong but the SRQ: it has a receive, and the rkey is of its PD. */
static void add_srq_failure(struct plan *plan)
{
	static const u8 opcodes[] = { SXRC_WR_SEND, SXRC_WR_WRITE, SXRC_WR_READ, SXRC_WR_FETCH_ADD };
	struct request *r = add(plan, opcodes[random_below(4)], 8);
	struct rq *srq = rq_new(r->target->rq->pd, domain_new());
	struct buffer bait = buffer_new(srq->pd, 8);

	rq_post(srq, 0, &bait);
	aim(plan, r, 0, 8);
	r->wqe.srqn = srq->srqn;
	r->wqe.atomic.operand = 1;
	srq->destroyed = chance(50);
	fail(plan, r, SXRC_REASON_REMOTE_SRQ,
	     srq->destroyed ? SXRC_REASON_SRQ_UNKNOWN : SXRC_REASON_SRQ_DOMAIN);
}

static void add_failure(struct plan *plan)
{
	static void (* const kinds[])(struct plan *) = {
		add_local_failure, add_access_failure, add_receive_failure, add_srq_failure,
	};

	kinds[random_below(plan->pair.b->xrcd ? 4 : 3)](plan);
}

struct plan *plan_new(struct pair pair, bool with_failure)
{
	struct plan *plan = sim_alloc(sizeof(*plan));
	u32 count = random_between(1, chance(80) ? 24 : MAX_REQUESTS - 8);
	u32 fail_at = random_below(count);

	plan->pair = pair;
	plan->target_count = pair.b->xrcd ? MAX_TARGETS : 1;
	for (u32 i = 0; i < plan->target_count; i++) {
		struct target *t = &plan->targets[i];

		t->rq = i ? rq_new(domain_new(), pair.b->xrcd) : pair.b->rq;
		t->memory = region_new(remote_pd(plan, t), 2 * MAX_PACKETS * pair.a->e.attr.mtu,
				       ALL_RIGHTS);
	}

	while (plan->count < count) {
		if (with_failure && !plan->failing && plan->count >= fail_at)
			add_failure(plan);
		else if (chance(8))
			add_with_own_key(plan);
		else
			add_remote(plan);
	}
	plan->requests[plan->count - 1].wqe.flags |= SXRC_SEND_SIGNALED;
	return plan;
}
