/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A connected pair of kernel RC QPs, and a module that runs cases on such pairs. */
#ifndef TEST_PAIR_H
#define TEST_PAIR_H

#include "../../../examples/kernel/end.h"

#define SIDE_MR_PAGES 4

struct side {
	struct end end;
	struct ib_qp *qp;
	struct ib_mr *mr;	/* for fast registration, and not yet valid */
	struct waiter received;
};

struct pair {
	struct side client;
	struct side server;
};

struct test_case {
	const char *name;
	int (*run)(struct pair *pair);
};

#define CASE(function) { #function, function }

/* An RC QP whose queues have @depth entries each, and complete to @cq. */
struct ib_qp *create_qp(struct ib_pd *pd, struct ib_cq *cq, u32 depth);

/* Also revives a pair that has failed. */
int pair_connect(struct pair *pair);

/* Runs each case on a new pair, and logs its verdict. */
int run_cases(const struct test_case *cases, size_t count);

/* The suites. */
int test_regions(void);
int test_completions(void);
int test_posting(void);
int test_refusals(void);
int test_allocations(void);

#endif /* TEST_PAIR_H */
