// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * verbs_disturb COMMAND: run a shell command that takes something from the server,
 * while every transport carries traffic over the veth and within the server's
 * device. The command must return although the programs keep all their objects,
 * and each program must then get an error or an event.
 */
#include "lib/test.h"

#define MESSAGE 4096
#define SLOTS	8
#define VICTIMS 10

struct progress {
	atomic_int running, armed, told;
	atomic_bool disturbed, released;
};

static struct progress *progress;

/* A change of MTU is announced as PORT_ACTIVE. */
static bool heard_event(struct pair *p)
{
	struct ibv_async_event event;

	return poll_event(&p->server, &event) && progress->disturbed;
}

/* Sends a batch, any of which may be lost. Returns whether an error came. */
static bool send_batch(struct pair *p, uint64_t *arrived)
{
	struct request r = request(&p->client, IBV_WR_SEND, 0, MESSAGE);
	uint32_t header = header_size(&p->client);
	struct ibv_wc wc;
	int count;

	while ((count = ibv_poll_cq(p->server.cq, 1, &wc)) > 0 && !wc.status) {
		struct ibv_sge sge = sge_at(&p->server, wc.wr_id, 2 * MESSAGE);

		verify(p->server.buffer + wc.wr_id + header, MESSAGE, 1);
		blank(p->server.buffer + wc.wr_id, 2 * MESSAGE);
		++*arrived;
		if (try_receive(&p->server, wc.wr_id, &sge, 1))
			return true;
	}
	if (count)
		return true;

	while ((count = ibv_poll_cq(p->client.cq, 1, &wc)) > 0 && !wc.status)
		if (try_post(&p->client, &r) || ++r.wr.wr_id == SLOTS)
			return r.wr.wr_id != SLOTS;
	return count;
}

static void start_traffic(struct pair *p, uint64_t *arrived)
{
	pair_open(p);
	fill(p->client.buffer, MESSAGE, 1);
	for (int i = 0; i < 2 * SLOTS; i++)
		post_receive(&p->server, 2 * MESSAGE * i, 2 * MESSAGE);
	for (int i = 0; i < SLOTS; i++)
		submit(&p->client, IBV_WR_SEND, 0, MESSAGE);
	wait_for(!send_batch(p, arrived) && *arrived > 2 * SLOTS);
}

static void use_server_as_client(void)
{
	ok(setenv("CLIENT_DEV", end_setting("SERVER", "DEV"), 1));
	ok(setenv("CLIENT_GID", end_setting("SERVER", "GID"), 1));
}

static void victim(void *argument)
{
	static const enum ibv_qp_type types[] = {
		IBV_QPT_RC, IBV_QPT_XRC_SEND, IBV_QPT_UC, IBV_QPT_UD, IBV_QPT_DRIVER,
	};
	uintptr_t number = (uintptr_t)argument;
	uint64_t arrived = 0;
	struct pair p;

	options.type = types[number % ARRAY_SIZE(types)];
	if (number >= ARRAY_SIZE(types))
		use_server_as_client();
	step("QP type %d, %s", options.type, is_one_device() ? "one device" : "veth");
	start_traffic(&p, &arrived);
	progress->running++;

	/* Start together, so that the first do not slow the set-up of the others. */
	wait_for(progress->running == VICTIMS);
	expect_no_event(&p.server);
	progress->armed++;
	wait_for(send_batch(&p, &arrived) || heard_event(&p));
	check(progress->disturbed);
	progress->told++;

	wait_for(progress->released);
	ok(ibv_destroy_qp(p.client.qp));
	ok(ibv_close_device(p.client.context));
	ok(ibv_close_device(p.server.context));
}

int main(int argc, char **argv)
{
	pid_t victims[VICTIMS];

	if (argc != 2)
		fail("usage: %s COMMAND", *argv);
	progress = shared_memory(sizeof(*progress));
	ibv_free_device_list(must(ibv_get_device_list(NULL)));
	for (uintptr_t i = 0; i < VICTIMS; i++)
		victims[i] = spawn(victim, (void *)i);
	wait_for(progress->armed == VICTIMS);

	progress->disturbed = true;
	shell("timeout %ju %s", patience() / 1000, argv[1]);
	wait_for(progress->told == VICTIMS);
	progress->released = true;
	for (int i = 0; i < VICTIMS; i++)
		join(victims[i]);
	return EXIT_SUCCESS;
}
