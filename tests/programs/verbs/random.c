// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Threads make random calls on shared objects, while a bystander's traffic goes
 * on. Calls may fail; the locks only keep them off objects that have been freed.
 * SEED and ROUNDS vary the run.
 */
#include "lib/test.h"

#define THREADS 4
#define SLOTS	7

struct slot {
	pthread_rwlock_t lock;
	struct pair pair;
	struct ibv_mw *mw;
};

static struct slot slots[SLOTS];
static atomic_ulong successes;

static const enum ibv_qp_type types[] = {
	IBV_QPT_RC, IBV_QPT_XRC_SEND, IBV_QPT_UC, IBV_QPT_UD, IBV_QPT_DRIVER,
};

static void drain_events(struct end *end)
{
	struct ibv_async_event event;

	while (poll_event(end, &event))
		continue;
}

static void rebuild(struct slot *slot, uint64_t *random)
{
	enum ibv_qp_type type = types[(slot - slots) % ARRAY_SIZE(types)];
	struct pair *p = &slot->pair;
	struct end *end = random_below(random, 2) ? &p->client : &p->server;
	struct ibv_wc wc;

	ok(slot->mw ? ibv_dealloc_mw(slot->mw) : 0);
	slot->mw = must(ibv_alloc_mw(p->server.pd, IBV_MW_TYPE_1));
	ok(ibv_dereg_mr(end->mr));
	end->mr = must(ibv_reg_mr(end->pd, end->buffer, options.size, ALL_ACCESS));
	end_replace_qp(&p->client, type);
	end_replace_qp(&p->server, type == IBV_QPT_XRC_SEND ? IBV_QPT_XRC_RECV : type);
	while (ibv_poll_cq(p->server.cq, 1, &wc) > 0)
		continue;
	pair_connect(p);
}

static void post_anything(struct end *end, uint64_t *random)
{
	enum ibv_wr_opcode opcode = random_below(random, IBV_WR_LOCAL_INV);
	uint32_t length = random_below(random, options.size >> random_below(random, 12));
	struct request r = request(end, opcode, random_below(random, 64) * 8, length);

	r.wr.send_flags = random_below(random, 16);
	if (!random_below(random, 50))
		r.sge.lkey ^= 1U << random_below(random, 32);
	try_post(end, &r);
}

static void modify_anyhow(struct end *end, uint64_t *random)
{
	struct ibv_qp_attr attr;
	int mask = transition(end, IBV_QPS_INIT + random_below(random, 3), &attr);

	if (random_below(random, 2)) {
		attr.qp_state = random_below(random, 4) ? IBV_QPS_RTS + random_below(random, 2) :
							  random_below(random, 8);
		mask = IBV_QP_STATE;
	}
	if (!random_below(random, 4))
		mask ^= 1 << random_below(random, 21);
	ibv_modify_qp(end->qp, &attr, mask);
}

static void use(struct slot *slot, uint64_t *random)
{
	struct end *end = random_below(random, 2) ? &slot->pair.client : &slot->pair.server;
	struct ibv_srq_attr srq = { random_below(random, 200), 0, random_below(random, 20) };
	struct ibv_sge sge = sge_at(end, 0, options.size);
	struct ibv_mw_bind bind = { .bind_info = { end->mr, sge.addr, sge.length, ALL_REMOTE } };
	union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 1 } };
	struct ibv_wc wc;

	switch (random_below(random, 24)) {
	case 0:
		modify_anyhow(end, random);
		break;
	case 1:
		ibv_resize_cq(end->cq, 1000 + random_below(random, 2000));
		break;
	case 2:
		if (end->srq)
			ibv_modify_srq(end->srq, &srq, random_below(random, 4));
		break;
	case 3:
		if (end == &slot->pair.server)
			ibv_bind_mw(end->qp, slot->mw, &bind);
		break;
	case 4:
		if (!ibv_attach_mcast(end->qp, &group, 0))
			ibv_detach_mcast(end->qp, &group, 0);
		break;
	case 5:
		query_qp(end->qp);
		ibv_req_notify_cq(end->cq, random_below(random, 2));
		break;
	case 6 ... 11:
		try_receive(end, 0, &sge, 1);
		break;
	case 12 ... 17:
		post_anything(end, random);
		break;
	default:
		while (ibv_poll_cq(end->cq, 1, &wc) > 0)
			successes += !wc.status;
		drain_events(end);
	}
}

static void *make_calls(void *seed)
{
	uint64_t random = (uintptr_t)seed;

	for (unsigned long i = 0; i < 1000 * setting("ROUNDS", 1); i++) {
		struct slot *slot = &slots[random_below(&random, SLOTS)];

		if (random_below(&random, 100)) {
			ok(pthread_rwlock_rdlock(&slot->lock));
			use(slot, &random);
		} else {
			ok(pthread_rwlock_wrlock(&slot->lock));
			rebuild(slot, &random);
		}
		ok(pthread_rwlock_unlock(&slot->lock));
	}
	return NULL;
}

int main(void)
{
	uint64_t seed = setting("SEED", 1);
	pthread_t threads[THREADS];
	struct stream stream;
	struct pair bystander;

	options.cqe = 1000;
	pair_open(&bystander);
	for (int i = 0; i < SLOTS; i++) {
		ok(pthread_rwlock_init(&slots[i].lock, NULL));
		end_open(&slots[i].pair.client, "CLIENT");
		end_open(&slots[i].pair.server, "SERVER");
		if (i == ARRAY_SIZE(types))
			slots[i].pair.server.srq = create_srq(&slots[i].pair.server);
		rebuild(&slots[i], &seed);
	}

	stream_init(&stream, &bystander, 1);
	stream_start(&stream);
	for (int i = 0; i < THREADS; i++)
		ok(pthread_create(&threads[i], NULL, make_calls, (void *)random_next(&seed)));
	for (int i = 0; i < THREADS; i++)
		ok(pthread_join(threads[i], NULL));
	stream_stop(&stream);
	pair_close(&bystander);
	printf("%lu requests succeeded\n", successes);
	check(successes > 0);
	return EXIT_SUCCESS;
}
