// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Programs poll words that a peer writes, as flags and ring indices. Here every
 * message is all of one byte, the next of another, and a thread watches them land.
 */
#include "lib/test.h"

struct watch {
	const uint8_t *start;
	uint32_t length;
	uint32_t word_size;
	atomic_bool stop;
	atomic_uint looks;
};

static uint64_t load(const uint8_t *word, uint32_t size)
{
	if (size == 8)
		return __atomic_load_n((const uint64_t *)word, __ATOMIC_ACQUIRE);
	if (size == 4)
		return __atomic_load_n((const uint32_t *)word, __ATOMIC_ACQUIRE);
	return __atomic_load_n((const uint16_t *)word, __ATOMIC_ACQUIRE);
}

static void check_whole(const uint8_t *word, uint32_t size)
{
	uint64_t value = load(word, size);

	if (value != (uint8_t)value * (0x0101010101010101UL >> (64 - 8 * size)))
		fail("a word of %u bytes was torn: 0x%jx", size, (uintmax_t)value);
}

/* Of a short message it watches every word, and of a long one the last. */
static void *watch_words(void *argument)
{
	struct watch *w = argument;
	uintptr_t end = (uintptr_t)w->start + w->length;
	const uint8_t *last = w->start + w->length - end % w->word_size - w->word_size;

	for (; !w->stop; w->looks++) {
		check_whole(last, w->word_size);
		for (uint32_t back = 0; w->length <= 64 && last - back >= w->start; back += w->word_size)
			check_whole(last - back, w->word_size);
	}
	return NULL;
}

static void watch_writes(struct pair *p, uint32_t offset, uint32_t length, uint32_t word_size)
{
	struct watch w = { .start = p->server.buffer + offset, .length = length, .word_size = word_size };
	pthread_t watcher;

	step("WRITEs of %u bytes at %u", length, offset);
	blank(p->server.buffer, options.size);
	ok(pthread_create(&watcher, NULL, watch_words, &w));
	wait_for(w.looks);
	for (unsigned long i = 0; i < setting("ROUNDS", 400); i++) {
		memset(p->client.buffer + offset, i, length);
		submit(&p->client, IBV_WR_RDMA_WRITE, offset, length);
		expect_success(&p->client, offset);
	}
	w.stop = true;
	ok(pthread_join(watcher, NULL));
	wait_for(!memcmp(p->client.buffer + offset, w.start, length));
}

static void written_whole(void)
{
	struct pair p;

	options.mtu = IBV_MTU_256;
	pair_open(&p);
	watch_writes(&p, 0, 8, 8);
	watch_writes(&p, 4, 4, 4);
	watch_writes(&p, 6, 2, 2);
	watch_writes(&p, 3, 64, 8);
	/* The last word lies in two packets, or wholly in the last but one. */
	watch_writes(&p, 4, 260, 8);
	watch_writes(&p, 0, 259, 8);
	pair_close(&p);
}

static void *change_words(void *argument)
{
	struct watch *w = argument;

	for (uint8_t byte = 0; !w->stop; byte++, w->looks++)
		for (uint32_t at = 0; at < w->length; at += 8)
			__atomic_store_n((uint64_t *)(w->start + at), byte * 0x0101010101010101UL,
					 __ATOMIC_RELAXED);
	return NULL;
}

static void read_whole(void)
{
	struct watch w = { .length = 72 };
	pthread_t writer;
	struct pair p;

	pair_open(&p);
	w.start = p.server.buffer;
	ok(pthread_create(&writer, NULL, change_words, &w));
	wait_for(w.looks);
	for (unsigned long i = 0; i < setting("ROUNDS", 400); i++) {
		submit(&p.client, IBV_WR_RDMA_READ, 3, 64);
		expect_success(&p.client, 3);
		for (uint32_t at = 8; at < 64; at += 8)
			check_whole(p.client.buffer + at, 8);
	}
	w.stop = true;
	ok(pthread_join(writer, NULL));
	pair_close(&p);
}

static const struct test_case cases[] = {
	CASE(written_whole, RC),
	CASE(read_whole, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
