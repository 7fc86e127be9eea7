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

static const char *show_qp(const struct end *end)
{
	return shell("rdma -dd resource show qp link %s/1 lqpn %u", end_setting(end->role, "DEV"),
		     end->qp->qp_num);
}

static bool waits_for(const struct end *end, const char *what)
{
	const char *shown = show_qp(end);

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

/* The client has a GID on an interface whose queue hardly moves. */
static void full_link(void)
{
	struct address nowhere = { .qpn = 17 };
	struct end slow = {};
	struct pair p;

	options.type = IBV_QPT_RC;
	options.size = MIB;
	options.mtu = IBV_MTU_1024;
	pair_open(&p);

	options.type = IBV_QPT_UC;
	end_open(&slow, "CLIENT");
	slow.gid_index = atoi(end_setting("CLIENT", "SLOW_GID"));
	check(inet_pton(AF_INET6, "::ffff:198.51.100.1", &nowhere.gid));
	end_add_qp(&slow, IBV_QPT_UC);
	end_connect(&slow, nowhere);
	for (int i = 0; i < 16; i++)
		submit(&slow, IBV_WR_RDMA_WRITE, 0, MIB);
	wait_for(waits_for(&slow, "link"));

	/* This one has the same device, but another interface. It has plenty to send. */
	for (int i = 0; i < 16; i++)
		submit(&p.client, IBV_WR_RDMA_WRITE, 0, MIB);
	for (int i = 0; i < 5; i++)
		check(!waits_for(&p.client, "link"));
}

static const struct test_case cases[] = {
	CASE(ack_precedes_reply, RC),
	CASE(says_why_it_is_idle, RC),
	CASE(full_link, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
