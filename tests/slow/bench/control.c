// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * bench_control COUNT: print the nanoseconds for each object that it takes to register and
 * deregister COUNT regions, to connect and destroy COUNT QPs, and to exit with as many of both.
 */
#include "../../programs/verbs/lib/test.h"

#include <time.h>

static struct end end;
static unsigned long count;
static struct ibv_mr **regions;
static struct ibv_qp **qps;
static uint64_t *lap_began;

static uint64_t lap(void)
{
	uint64_t began = *lap_began;
	struct timespec now;

	ok(clock_gettime(CLOCK_MONOTONIC, &now));
	*lap_began = now.tv_sec * 1000000000ULL + now.tv_nsec;
	return (*lap_began - began) / count;
}

static void add_regions(void)
{
	for (unsigned long i = 0; i < count; i++) {
		regions[i] = ibv_reg_mr(end.pd, end.buffer, 4 * KIB, IBV_ACCESS_LOCAL_WRITE);
		check(regions[i]);
	}
}

static void add_qps(void)
{
	for (unsigned long i = 0; i < count; i++) {
		qps[i] = create_qp(&end, IBV_QPT_RC);
		end.qp = qps[i];
		end_connect(&end, end_address(&end));
	}
}

static void measure(void *unused)
{
	(void)unused;
	options.depth = 16;
	end_open(&end, "CLIENT");

	lap();
	add_regions();
	for (unsigned long i = 0; i < count; i++)
		ok(ibv_dereg_mr(regions[i]));
	printf("%ju ", (uintmax_t)lap());

	add_qps();
	for (unsigned long i = 0; i < count; i++)
		ok(ibv_destroy_qp(qps[i]));
	printf("%ju ", (uintmax_t)lap());
	fflush(stdout);

	add_regions();
	add_qps();
	lap();
	_exit(0);
}

int main(int argc, char **argv)
{
	count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	if (!count)
		fail("usage: bench_control COUNT");
	regions = calloc(count, sizeof(*regions));
	qps = calloc(count, sizeof(*qps));
	check(regions && qps);
	lap_began = shared_memory(sizeof(*lap_began));
	join(spawn(measure, NULL));
	printf("%ju\n", (uintmax_t)lap());
	return 0;
}
