// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Traffic to on-demand regions, while their pages are taken away for RACE_SECONDS. */
#include "lib/test.h"

static struct pair p;

static uint64_t end_time(void)
{
	return now_ms() + 1000 * setting("RACE_SECONDS", 1);
}

/* A child's copy must never change, although the device is writing to the original. */
static void check_snapshot(void *unused)
{
	uint8_t *copy = must(malloc(options.size));

	(void)unused;
	memcpy(copy, p.server.buffer, options.size);
	usleep(2000);
	ok(memcmp(copy, p.server.buffer, options.size));
}

/* None of this changes what the memory holds, so the stream can check every byte. */
static void eviction_and_fork(void)
{
	uint64_t end = end_time(), before = counter("SERVER", "page_invalidations");
	struct stream stream;

	options.paging = is_xrc() ? IMPLICIT : EXPLICIT;
	pair_open(&p);
	stream_init(&stream, &p, setting("SEED", 1));
	stream_start(&stream);
	do {
		usleep(10000);
		ok(madvise(p.client.buffer, options.size, MADV_PAGEOUT));
		ok(madvise(p.server.buffer, options.size, MADV_PAGEOUT));
		usleep(10000);
		join(spawn(check_snapshot, NULL));
	} while (now_ms() < end || counter("SERVER", "page_invalidations") == before);
	stream_stop(&stream);
	printf("%ju messages, %ju invalidations\n", (uintmax_t)stream.completed,
	       (uintmax_t)(counter("SERVER", "page_invalidations") - before));
	pair_close(&p);
}

static void *fresh_memory(void *address)
{
	void *memory = mmap(address, options.size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

	check(memory != MAP_FAILED);
	return memory;
}

/* Freed pages are the first to be handed out again, so a late WRITE would land here. */
static void check_new_pages(void)
{
	void *memory = fresh_memory(NULL);

	blank(memory, options.size);
	usleep(200);
	verify_blank(memory, options.size);
	ok(munmap(memory, options.size));
}

struct target {
	void *memory;
	atomic_uint rkey;
};

/* It runs until it is killed. The parent's QP serves the region. */
static void own_region(void *argument)
{
	struct target *target = argument;
	uint64_t random = getpid();
	struct ibv_mr *mr = NULL;

	for (;;) {
		mr = mr ?: must(ibv_reg_mr(p.server.pd, target->memory, options.size,
					   ALL_ACCESS | IBV_ACCESS_ON_DEMAND));
		target->rkey = mr->rkey;
		usleep(random_below(&random, 5000));
		switch (random_below(&random, 8)) {
		case 0:
			ok(ibv_dereg_mr(mr));
			mr = NULL;
			break;
		case 1:
			ok(mprotect(target->memory, options.size, PROT_NONE));
			break;
		case 2 ... 4:
			ok(madvise(target->memory, options.size, MADV_DONTNEED));
			break;
		default:
			fresh_memory(target->memory);
		}
		check_new_pages();
	}
}

static bool write_to(const struct target *target)
{
	struct request r = request(&p.client, IBV_WR_RDMA_WRITE, 0, options.size);
	struct ibv_wc wc;

	r.wr.wr.rdma.remote_addr = (uintptr_t)target->memory;
	r.wr.wr.rdma.rkey = target->rkey;
	post(&p.client, &r);
	wc = next_completion(&p.client);
	if (wc.status == IBV_WC_SUCCESS)
		return true;
	check_eq(wc.status, IBV_WC_REM_ACCESS_ERR);
	expect_event(&p.server, IBV_EVENT_QP_ACCESS_ERR, p.server.qp);
	pair_connect(&p);
	return false;
}

static void *kill_soon(void *owner)
{
	usleep(100000);
	kill_child(*(pid_t *)owner);
	atomic_store((_Atomic pid_t *)owner, 0);
	return NULL;
}

/* A WRITE either succeeds or gets the access error, and lands nowhere else. */
static void unmapping_deregistration_and_exit(void)
{
	struct target *target = shared_memory(sizeof(*target));
	uint64_t end = end_time(), outcomes[2] = {};

	pair_open(&p);
	fill(p.client.buffer, options.size, 1);
	target->memory = fresh_memory(NULL);
	while (now_ms() < end || !outcomes[false] || !outcomes[true]) {
		_Atomic pid_t owner;
		pthread_t killer;

		target->rkey = 0;
		owner = spawn(own_region, target);
		wait_for(target->rkey);
		ok(pthread_create(&killer, NULL, kill_soon, (void *)&owner));
		while (owner)
			outcomes[write_to(target)]++;
		ok(pthread_join(killer, NULL));
		outcomes[write_to(target)]++;
		check_new_pages();
	}
	printf("%ju written, %ju refused\n", (uintmax_t)outcomes[true], (uintmax_t)outcomes[false]);
}

static const struct test_case cases[] = {
	CASE(eviction_and_fork, RC | XRC),
	CASE(unmapping_deregistration_and_exit, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
