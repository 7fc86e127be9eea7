// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Device memory, parent and thread domains, and importing another process's objects. */
#include "lib/test.h"

#define ZERO_BASED (ALL_ACCESS | IBV_ACCESS_ZERO_BASED)

static struct pair p;

static struct ibv_dm *alloc_dm(struct ibv_context *context, size_t length)
{
	return ibv_alloc_dm(context, &(struct ibv_alloc_dm_attr) { .length = length });
}

static void device_memory_limits(void)
{
	struct ibv_device_attr_ex attr;
	struct ibv_dm *dm;
	struct ibv_mr *mr;
	struct end end;

	end_open(&end, "SERVER");
	ok(ibv_query_device_ex(end.context, NULL, &attr));
	refused(alloc_dm(end.context, 0), EINVAL);
	refused(alloc_dm(end.context, attr.max_dm_size + 1), EINVAL);
	refused(ibv_alloc_dm(end.context, &(struct ibv_alloc_dm_attr) { 4, 20, 0 }), EINVAL);
	dm = must(alloc_dm(end.context, attr.max_dm_size));
	refused(alloc_dm(end.context, 4), ENOMEM);
	ok(ibv_memcpy_to_dm(dm, 0, end.buffer, 100));
	ok(ibv_free_dm(dm));

	dm = must(alloc_dm(end.context, 100));
	ok(ibv_memcpy_from_dm(end.buffer, dm, 0, 100));
	ok(memcmp(end.buffer, (char [100]) {}, 100));
	check_eq(ibv_memcpy_to_dm(dm, 2, end.buffer, 4), EINVAL);
	check_eq(ibv_memcpy_from_dm(end.buffer, dm, 0, 6), EINVAL);
	check_eq(ibv_memcpy_to_dm(dm, 100, end.buffer, 4), EFAULT);
	check_eq(ibv_memcpy_from_dm(end.buffer, dm, -4, 8), EFAULT);
	check_eq(ibv_memcpy_from_dm(NULL, dm, 0, 8), EFAULT);
	refused(ibv_reg_dm_mr(end.pd, dm, 0, 100, ALL_ACCESS), EINVAL);
	refused(ibv_reg_dm_mr(end.pd, dm, 0, 100, ZERO_BASED | IBV_ACCESS_ON_DEMAND), EINVAL);
	refused(ibv_reg_dm_mr(end.pd, dm, 4, 100, ZERO_BASED), EINVAL);
	mr = must(ibv_reg_dm_mr(end.pd, dm, 0, 0, ZERO_BASED));
	check_eq(ibv_free_dm(dm), EBUSY);
	ok(ibv_dereg_mr(mr));
	ok(ibv_free_dm(dm));
	end_close(&end);
}

static void device_memory_traffic(void)
{
	const uint32_t length = 10000;
	struct ibv_dm *dm;
	struct ibv_mr *mr;

	pair_open(&p);
	dm = must(alloc_dm(p.server.context, 2 * length));
	mr = must(ibv_reg_dm_mr(p.server.pd, dm, 64, length, ZERO_BASED));
	p.client.peer.buffer = 0;
	p.client.peer.rkey = mr->rkey;

	fill(p.client.buffer, length, 1);
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, length);
	expect_success(&p.client, 0);
	ok(ibv_memcpy_from_dm(p.server.buffer, dm, 64, length));
	verify(p.server.buffer, length, 1);

	ok(ibv_memcpy_to_dm(dm, 64, &(uint64_t) { 41 }, 8));
	submit(&p.client, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
	expect_success(&p.client, 0);
	submit(&p.client, IBV_WR_RDMA_READ, 0, 8);
	expect_success(&p.client, 0);
	check_eq(*(uint64_t *)p.client.buffer, 42);

	submit(&p.client, IBV_WR_RDMA_READ, 0, length + 1);
	expect_error(&p.client, 0, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
}

/* This takes the place of the C library's, for the provider too. */
static unsigned int locks_taken;

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	const struct timespec never = { .tv_sec = INT32_MAX };

	locks_taken++;
	return pthread_mutex_timedlock(mutex, &never);
}

static unsigned int locks_for_a_send(void)
{
	unsigned int before = locks_taken;

	transfer(&p, IBV_WR_SEND, 100);
	return locks_taken - before;
}

static void enter_thread_domain(struct end *end)
{
	struct ibv_parent_domain_init_attr attr = {
		.pd = end->pd,
		.td = must(ibv_alloc_td(end->context, &(struct ibv_td_init_attr) {})),
	};
	struct ibv_cq_init_attr_ex cq_attr = {
		.cqe = options.cqe,
		.wc_flags = IBV_WC_STANDARD_FLAGS,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
		.parent_domain = must(ibv_alloc_parent_domain(end->context, &attr)),
	};
	struct ibv_cq_ex *cq = must(ibv_create_cq_ex(end->context, &cq_attr));

	check_eq(ibv_dealloc_td(attr.td), EBUSY);
	end->pd = cq_attr.parent_domain;
	end->cq = ibv_cq_ex_to_cq(cq);
	end->cq_ex = options.extended ? cq : NULL;
	end->srq = NULL;
	end_replace_qp(end, options.type);
}

/* The MRs stay in the plain PDs, which are the same domains of protection. */
static void thread_domain(void)
{
	pair_open(&p);
	check(locks_for_a_send());
	enter_thread_domain(&p.client);
	enter_thread_domain(&p.server);
	pair_connect(&p);
	check_eq(locks_for_a_send(), 0);
}

static void parent_domain_lifetime(void)
{
	struct ibv_context *context = open_device(end_setting("SERVER", "DEV"));
	struct ibv_parent_domain_init_attr attr = {
		.pd = must(ibv_alloc_pd(context)),
		.td = must(ibv_alloc_td(context, &(struct ibv_td_init_attr) {})),
	};
	struct ibv_parent_domain_init_attr nested = {
		.pd = must(ibv_alloc_parent_domain(context, &attr)),
	};

	refused(ibv_alloc_parent_domain(context, &nested), EINVAL);
	check_eq(ibv_dealloc_pd(attr.pd), EBUSY);
	ok(ibv_dealloc_pd(nested.pd));
	ok(ibv_dealloc_td(attr.td));
	ok(ibv_dealloc_pd(attr.pd));
}

/* A QP made here serves the other process's region, so the data lands there. */
static void use_imports(void *original)
{
	struct ibv_context *context = must(ibv_import_device(dup(p.server.context->cmd_fd)));
	struct ibv_dm *dm = must(ibv_import_dm(context, ((struct ibv_dm *)original)->handle));
	struct sxrcdv_device_attr attr;
	struct end server = p.server;

	ok(sxrcdv_query_device(context, &attr, sizeof(attr)));
	check(attr.max_inline_data);
	refused(ibv_import_dm(context, p.server.pd->handle), EINVAL);
	ok(ibv_memcpy_to_dm(dm, 0, "shared!", 8));
	ibv_unimport_dm(dm);

	server.context = context;
	server.pd = must(ibv_import_pd(context, p.server.pd->handle));
	server.mr = must(ibv_import_mr(server.pd, p.server.mr->handle));
	check_eq(server.mr->rkey, p.server.mr->rkey);
	check_eq(server.mr->length, options.size);
	server.cq = must(ibv_create_cq(context, 1, NULL, NULL, 0));
	end_add_qp(&server, IBV_QPT_RC);

	end_open(&p.client, "CLIENT");
	end_add_qp(&p.client, IBV_QPT_RC);
	end_connect(&p.client, end_address(&server));
	end_connect(&server, end_address(&p.client));
	fill(p.client.buffer, 5000, 1);
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 5000);
	expect_success(&p.client, 0);

	ok(ibv_destroy_qp(server.qp));
	ok(ibv_destroy_cq(server.cq));
	ibv_unimport_mr(server.mr);
	ibv_unimport_pd(server.pd);
	ok(ibv_close_device(context));
}

static void import(void)
{
	struct ibv_dm *dm;
	char text[8];

	end_open(&p.server, "SERVER");
	dm = must(alloc_dm(p.server.context, sizeof(text)));
	join(spawn(use_imports, dm));
	verify(p.server.buffer, 5000, 1);
	ok(ibv_memcpy_from_dm(text, dm, 0, sizeof(text)));
	ok(strcmp(text, "shared!"));
	ok(ibv_free_dm(dm));
	end_close(&p.server);
}

static const struct test_case cases[] = {
	CASE(device_memory_limits, 0),
	CASE(device_memory_traffic, RC | XRC),
	CASE(thread_domain, RC | RC_SRQ | RC_EX),
	CASE(parent_domain_lifetime, 0),
	CASE(import, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
