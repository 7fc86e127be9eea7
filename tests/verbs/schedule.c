// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* In what order a QP's packets leave, and what it says that it is waiting for. */
#include "lib/test.h"

#define SIZE 64

static unsigned long rounds(void)
{
	return setting("ROUNDS", 1000);
}

static void *reply(void *argument)
{
	struct end *end = argument;

	move_to_cpu(1);
	for (unsigned long completions = 0; completions < 2 * rounds(); completions++) {
		struct ibv_wc wc = next_completion(end);

		check_eq(wc.status, IBV_WC_SUCCESS);
		if (wc.opcode != IBV_WC_RECV)
			continue;
		post_receive(end, SIZE, SIZE);
		submit(end, IBV_WR_SEND, 0, SIZE);
	}
	return NULL;
}

/* The ACK of a request leaves before the reply, so the request completes first. */
static void ack_precedes_reply(void)
{
	pthread_t server;
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, SIZE, SIZE);
	ok(pthread_create(&server, NULL, reply, &p.server));
	move_to_cpu(0);
	for (unsigned long i = 0; i < rounds(); i++) {
		step("round %lu", i);
		post_receive(&p.client, SIZE, SIZE);
		submit(&p.client, IBV_WR_SEND, 0, SIZE);
		expect_success(&p.client, 0);
		expect_success(&p.client, SIZE);
	}
	ok(pthread_join(server, NULL));
	pair_close(&p);
}

static bool waits_for(const struct end *end, const char *what)
{
	const char *shown = shell("rdma -dd resource show qp link %s/1 lqpn %u",
				  end_setting(end->role, "DEV"), end->qp->qp_num);

	return !strncmp(must(strstr(shown, "drv_waits_for ")) + strlen("drv_waits_for "), what,
			strlen(what));
}

static void says_why_it_is_idle(void)
{
	struct pair p;

	options.timeout = 0;
	options.min_rnr_timer = 0;	/* the longest */
	options.rd_atomic = 1;
	pair_open(&p);
	check(waits_for(&p.client, "post"));

	submit(&p.client, IBV_WR_SEND, 0, SIZE);
	wait_for(waits_for(&p.client, "time"));
	post_receive(&p.server, 0, SIZE);
	expect_success(&p.client, 0);
	expect_success(&p.server, 0);

	set_state(p.server.qp, IBV_QPS_RESET);
	check(waits_for(&p.server, "verb"));
	submit(&p.client, IBV_WR_RDMA_READ, 0, SIZE);
	submit(&p.client, IBV_WR_RDMA_READ, 0, SIZE);
	wait_for(waits_for(&p.client, "window"));
	pair_close(&p);
}

static const struct test_case cases[] = {
	CASE(ack_precedes_reply, RC),
	CASE(says_why_it_is_idle, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
