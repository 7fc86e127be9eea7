// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * check_touch receive|read|legal|overwrite: touches a buffer that is posted. The first two
 * are for a sanitizer to find, at the line that is marked with their name.
 */
#include "watch.h"

static uint8_t *expose(uint8_t *buffer)
{
	/* The compiler must not drop or move the access that follows. */
	asm("" : "+r"(buffer) : : "memory");
	return buffer;
}

/* Three times the same mistake, for the checker itself to find. */
static void overwrite(void)
{
	for (int i = 0; i < *expose(&(uint8_t) { 3 }); i++) {
		submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8); /* overwrite: post */
		p.client.buffer[0]++;
		expect_success(&p.client, 0); /* overwrite: poll */
	}
}

int main(int argc, char **argv)
{
	int sum = 0;

	check_eq(argc, 2);
	pair_open(&p);
	if (!strcmp(argv[1], "overwrite"))
		overwrite();

	send_with(0, 64, IBV_SEND_SIGNALED);
	sum += expose(p.client.buffer)[8];
	if (!strcmp(argv[1], "receive"))
		sum += expose(p.server.buffer)[8]; /* receive */
	expect_success(&p.client, 0);
	expect_success(&p.server, 0);
	sum += expose(p.server.buffer)[8];

	submit(&p.client, IBV_WR_RDMA_READ, KIB, 64);
	if (!strcmp(argv[1], "read"))
		expose(p.client.buffer)[KIB + 8] = 1; /* read */
	expect_success(&p.client, KIB);
	sum += expose(p.client.buffer)[KIB + 8];

	/* A receive that nothing came for is the program's again with its QP gone. */
	post_receive(&p.server, 0, 64);
	end_replace_qp(&p.server, options.type);
	sum += expose(p.server.buffer)[8];
	pair_close(&p);
	printf("sum %d\n", sum);
	return EXIT_SUCCESS;
}
