// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * check_provoked NAME: mistakes that no finding names. Each gets away with it on sxrc's
 * direct link, where the status is 0, and must fail with 1 under the checker.
 * check_provoked trace: prints what the seed has decided.
 */
#include "watch.h"

static bool reads_before_completion(void)
{
	bool arrived;

	p.server.buffer[0] = 1;
	submit(&p.client, IBV_WR_RDMA_READ, 0, 8);
	arrived = __atomic_load_n(p.client.buffer, __ATOMIC_RELAXED) == 1;
	expect_success(&p.client, 0);
	return arrived;
}

static bool polls_once(void)
{
	struct ibv_wc wc;

	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	if (poll_one(&p.client, &wc))
		return true;
	expect_success(&p.client, 0);
	return false;
}

/* That the sender has its completion does not mean that the receiver has. */
static bool polls_receive_once(void)
{
	struct ibv_wc wc;

	send_with(0, 8, IBV_SEND_SIGNALED);
	expect_success(&p.client, 0);
	return poll_one(&p.server, &wc);
}

/* Nothing orders the completions of a QP's two queues. */
static bool trusts_order(void)
{
	bool ordered = true;

	for (int i = 0; i < 400; i++) {
		post_receive(&p.client, KIB, 8);
		post_receive(&p.server, 0, 8);
		submit(&p.client, IBV_WR_SEND, 0, 8);
		while (next_completion(&p.server).opcode != IBV_WC_RECV)
			continue;
		submit(&p.server, IBV_WR_SEND, KIB, 8);
		ordered &= next_completion(&p.client).opcode == IBV_WC_SEND;
		next_completion(&p.client);
	}
	return ordered;
}

static bool trusts_opcode_of_error(void)
{
	p.client.peer.rkey ^= 0x5500;
	submit(&p.client, IBV_WR_RDMA_READ, 0, 8);
	return next_completion(&p.client).opcode == IBV_WC_RDMA_READ;
}

static bool trusts_length_of_send(void)
{
	send_with(0, 8, IBV_SEND_SIGNALED);
	return expect_success(&p.client, 0).byte_len == 8;
}

static bool trusts_absent_immediate(void)
{
	send_with(0, 8, 0);
	return !expect_success(&p.server, 0).imm_data;
}

/* Whether each request is late, and the noise in its completion. */
static bool trace(void)
{
	for (int i = 0; i < 2; i++) {
		struct ibv_wc wc;
		int polls = 1;

		submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
		while (!poll_one(&p.client, &wc))
			polls++;
		printf("%#x late %d\n", wc.byte_len, polls > 1);
	}
	return true;
}

static const struct mistake mistakes[] = {
	MISTAKE(reads_before_completion),
	MISTAKE(polls_once),
	MISTAKE(polls_receive_once),
	MISTAKE(trusts_order),
	MISTAKE(trusts_opcode_of_error),
	MISTAKE(trusts_length_of_send),
	MISTAKE(trusts_absent_immediate),
	MISTAKE(trace),
};

int main(int argc, char **argv)
{
	pair_open(&p);
	return run_mistake(mistakes, ARRAY_SIZE(mistakes), argc, argv);
}
