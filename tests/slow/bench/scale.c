// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* bench_scale FIGURE [N]: measure one thing that perftest cannot, and print it. */
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>

#include "../../programs/verbs/lib/test.h"

#define MESSAGE		(64 * KIB)
#define IN_FLIGHT	64
#define IDLE_QPS	10000

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* MiB/s, in messages of the size that the bandwidth figures use. */
static double copy_speed(void)
{
	char *memory = must(calloc(2, MESSAGE));
	double start = seconds();
	int copies = 20000;

	for (int i = 0; i < copies; i++) {
		memcpy(memory + MESSAGE, memory, MESSAGE);
		__asm__ volatile("" : : "r"(memory) : "memory");
	}
	return copies * ((double)MESSAGE / MIB) / (seconds() - start);
}

/* MiB/s of WRITEs that go round @count connections. */
static double throughput(int count)
{
	struct end *clients = must(calloc(count, sizeof(*clients)));
	int posted = 0, done = 0;
	struct pair pair;
	struct ibv_wc wc;
	double start;

	options.depth = MAX(IN_FLIGHT / count, 1);
	options.cqe = IN_FLIGHT;
	options.size = MESSAGE;
	end_open(&pair.client, "CLIENT");
	end_open(&pair.server, "SERVER");
	for (int i = 0; i < count; i++) {
		end_add_qp(&pair.client, IBV_QPT_RC);
		end_add_qp(&pair.server, IBV_QPT_RC);
		pair_connect(&pair);
		clients[i] = pair.client;
	}

	/* Every connection is used, and for long enough to measure. */
	for (start = seconds(); done < count || seconds() - start < 2;) {
		if (posted - done < IN_FLIGHT)
			submit(&clients[posted++ % count], IBV_WR_RDMA_WRITE, 0, MESSAGE);
		if (poll_one(&pair.client, &wc)) {
			ok(wc.status);
			done++;
		}
	}
	return done * ((double)MESSAGE / MIB) / (seconds() - start);
}

static double memory_figure(const char *name)
{
	return (double)KIB * number_after(read_text("/proc/meminfo"), name);
}

/* The kernel's memory, once earlier frees have come through. */
static double kernel_bytes(void)
{
	sleep(1);
	return memory_figure("SUnreclaim:") + memory_figure("SReclaimable:") + memory_figure("VmallocUsed:") +
	       memory_figure("Percpu:");
}

/* Bytes for each connected QP with the smallest queues, apart from their rings. */
static double idle_qp(void)
{
	double before, rings;
	struct end end;

	options.depth = 1;
	options.sges = 1;
	options.inline_size = 0;
	end_open(&end, "SERVER");
	before = kernel_bytes();
	rings = memory_figure("VmallocUsed:");
	for (int i = 0; i < IDLE_QPS; i++) {
		end_add_qp(&end, IBV_QPT_RC);
		end_connect(&end, end_address(&end));
	}
	rings = memory_figure("VmallocUsed:") - rings;
	return (kernel_bytes() - before - rings) / IDLE_QPS;
}

/* Milliseconds to register memory that is already present, in small pages. */
static double registration(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct end end;
	double start;

	check(memory != MAP_FAILED);
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += 4 * KIB)
		((char *)memory)[offset] = 1;
	end_open(&end, "SERVER");

	start = seconds();
	must(ibv_reg_mr(end.pd, memory, size, ALL_ACCESS));
	return (seconds() - start) * 1000;
}

/*
 * KiB that one node needs for its @processes to reach as many on each of seven
 * other nodes. Both transports receive through one SRQ for each process.
 */
static double mesh(int processes, bool xrc)
{
	int nodes = 7, per_node = xrc ? 1 : processes;
	struct end end;
	double before;

	options.depth = 64;
	options.sges = 1;
	options.inline_size = 0;
	end_open(&end, "SERVER");
	before = kernel_bytes();
	if (xrc)
		end.xrcd = open_xrcd(end.context, NULL);
	for (int process = 0; process < processes; process++) {
		end.srq = create_srq(&end);
		for (int i = 0; i < nodes * per_node; i++) {
			create_qp(&end, xrc ? IBV_QPT_XRC_SEND : IBV_QPT_RC);
			if (xrc)
				create_qp(&end, IBV_QPT_XRC_RECV);
		}
	}
	return (kernel_bytes() - before) / KIB;
}

int main(int argc, char **argv)
{
	int n = argc > 2 ? atoi(argv[2]) : 0;
	double value;

	check(argc > 1);
	if (!strcmp(argv[1], "memcpy"))
		value = copy_speed();
	else if (!strcmp(argv[1], "qps"))
		value = throughput(n);
	else if (!strcmp(argv[1], "idle"))
		value = idle_qp();
	else if (!strcmp(argv[1], "register"))
		value = registration((size_t)n * MIB);
	else if (!strcmp(argv[1], "mesh-rc") || !strcmp(argv[1], "mesh-xrc"))
		value = mesh(n, !strcmp(argv[1], "mesh-xrc"));
	else
		fail("no such figure: %s", argv[1]);
	printf("%.2f\n", MAX(value, 0));
	return 0;
}
