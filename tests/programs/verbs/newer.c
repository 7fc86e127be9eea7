// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Verbs of newer libibverbs. The headers may lack them, so they are looked up. */
#include "lib/test.h"

#include <dlfcn.h>

#define IOVA 0x7000000

enum { HAS_IOVA = 1, HAS_ADDR = 2, HAS_FD = 4, HAS_FD_OFFSET = 8, HAS_UNKNOWN = 1 << 30 };

struct mr_init_attr {
	size_t length;
	int access;
	uint64_t comp_mask;
	uint64_t iova;
	void *addr;
	uint64_t unused[8];
};

static void *verb(const char *name)
{
	return must(dlsym(RTLD_DEFAULT, name));
}

static struct ibv_mr *register_ex(const struct end *end, uint64_t mask, int access)
{
	struct ibv_mr *(*call)(struct ibv_pd *pd, struct mr_init_attr *attr) = verb("ibv_reg_mr_ex");
	struct mr_init_attr attr = { options.size, access, mask, IOVA, end->buffer, {} };

	return call(end->pd, &attr);
}

/* Writes to the region's address @iova, which must be @memory. */
static void write_through(struct pair *p, struct ibv_mr *mr, uint64_t iova, void *memory)
{
	check(mr->addr == memory && mr->length == options.size && mr->pd == p->server.pd);
	p->client.peer.buffer = iova;
	p->client.peer.rkey = mr->rkey;
	fill(p->client.buffer, options.size, iova);
	submit(&p->client, IBV_WR_RDMA_WRITE, 0, options.size);
	expect_success(&p->client, 0);
	verify(memory, options.size, iova);
	ok(ibv_dereg_mr(mr));
}

static void reg_mr_ex(void)
{
	struct pair p;
	struct end *e = &p.server;

	pair_open(&p);
	write_through(&p, must(register_ex(e, HAS_ADDR, ALL_ACCESS)), (uintptr_t)e->buffer,
		      e->buffer);
	write_through(&p, must(register_ex(e, HAS_ADDR | HAS_IOVA, ALL_ACCESS)), IOVA, e->buffer);
	pair_close(&p);
}

static void reg_mr_ex_refusals(void)
{
	struct end end;

	end_open(&end, "SERVER");
	refused(register_ex(&end, HAS_IOVA, ALL_ACCESS), EINVAL);
	refused(register_ex(&end, HAS_ADDR | HAS_FD, ALL_ACCESS), EINVAL);
	refused(register_ex(&end, HAS_ADDR | HAS_FD_OFFSET, ALL_ACCESS), EINVAL);
	refused(register_ex(&end, HAS_ADDR, IBV_ACCESS_REMOTE_WRITE), EINVAL);
	refused(register_ex(&end, HAS_FD | HAS_FD_OFFSET | HAS_IOVA, ALL_ACCESS), EOPNOTSUPP);
	refused(register_ex(&end, HAS_ADDR | HAS_UNKNOWN, ALL_ACCESS), EOPNOTSUPP);
	ok(ibv_dereg_mr(must(register_ex(&end, HAS_ADDR, IBV_ACCESS_ON_DEMAND))));
	end_close(&end);
}

/* The library allocates these itself, and registers them through ibv_reg_mr_ex(). */
static void buffers(void)
{
	void *(*alloc_buf)(struct ibv_pd *pd, size_t size, void **buf) = verb("ibv_alloc_buf");
	struct ibv_mr *(*reg_buf_mr)(struct ibv_pd *pd, void *buf, void *addr, size_t length,
				     int access) = verb("ibv_reg_buf_mr");
	void (*free_buf)(void *buf) = verb("ibv_free_buf");
	void *buf, *memory;
	struct pair p;

	pair_open(&p);
	memory = must(alloc_buf(p.server.pd, options.size, &buf));
	write_through(&p, must(reg_buf_mr(p.server.pd, buf, memory, options.size, ALL_ACCESS)),
		      (uintptr_t)memory, memory);
	free_buf(buf);
	pair_close(&p);
}

static const struct test_case cases[] = {
	CASE(reg_mr_ex, RC),
	CASE(reg_mr_ex_refusals, 0),
	CASE(buffers, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
