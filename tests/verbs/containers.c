// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Users, processes and namespaces. */
#include "lib/test.h"

#include <sys/resource.h>
#include <sys/stat.h>

#define NOBODY 65534

static void unprivileged(void)
{
	const struct rlimit locked = { MIB, MIB };
	struct stream stream;
	struct pair p;

	ok(setrlimit(RLIMIT_MEMLOCK, &locked));
	ok(setgid(NOBODY));
	ok(setuid(NOBODY));
	pair_open(&p);
	stream_init(&stream, &p, 1);
	stream_run(&stream, 50);
	refused(ibv_reg_mr(p.client.pd, must(malloc(MIB)), MIB, 0), ENOMEM);
	pair_close(&p);
}

static void overwrite_buffers(void *argument)
{
	struct pair *p = argument;

	memset(p->client.buffer, 0, options.size);
	memset(p->server.buffer, 0, options.size);
}

static void fork_under_traffic(void)
{
	struct stream stream;
	struct pair p;

	pair_open(&p);
	stream_init(&stream, &p, 1);
	stream_start(&stream);
	for (int i = 0; i < 4; i++)
		join(spawn(overwrite_buffers, &p));
	shell("true");
	stream_stop(&stream);
	pair_close(&p);
}

/* The end TWIN has the server's address, in a namespace with no way to it. */
static void isolation(void)
{
	struct end twin;
	struct pair p;

	pair_open(&p);
	end_open(&twin, "TWIN");
	ok(memcmp(&twin.gid, &p.server.gid, sizeof(twin.gid)));
	end_add_qp(&twin, IBV_QPT_UD);
	end_connect(&twin, end_address(&p.server));
	post_receive(&p.server, 0, 100);
	submit(&twin, IBV_WR_SEND, 0, 1);
	expect_success(&twin, 0);
	settle();
	expect_no_completion(&p.server);

	post_receive(&twin, 0, 100);
	p.client.peer.qpn = twin.qp->qp_num;
	submit(&p.client, IBV_WR_SEND, 0, 1);
	expect_success(&p.client, 0);
	settle();
	expect_no_completion(&twin);

	end_connect(&twin, end_address(&twin));
	post_receive(&twin, 100, 100);
	submit(&twin, IBV_WR_SEND, 0, 1);
	check_eq(next_completion(&twin).status, IBV_WC_SUCCESS);
	check_eq(next_completion(&twin).status, IBV_WC_SUCCESS);
}

#define GROUP "/sys/fs/cgroup/verbs"

/* How much more of the kernel's memory the group pays for than at the last call. */
static int64_t newly_charged(void)
{
	static int64_t last;
	int64_t before = last;

	last = number_after(read_text(GROUP "/memory.stat"), "kernel");
	return last - before;
}

static void allocate_in_group(void *unused)
{
	struct end end;

	(void)unused;
	write_text("0", GROUP "/cgroup.procs");
	end_open(&end, "SERVER");
	newly_charged();
	must(ibv_create_cq(end.context, 65536, NULL, NULL, 0));
	check(newly_charged() > 3 * MIB);

	options.depth = 8192;
	options.sges = 32;
	create_qp(&end, IBV_QPT_RC);
	check(newly_charged() > 8 * MIB);
	create_srq(&end);
	check(newly_charged() > 3 * MIB);

	/* A target has no queues: this is the driver's own state. */
	end.xrcd = open_xrcd(end.context, NULL);
	for (int i = 0; i < 1000; i++)
		create_qp(&end, IBV_QPT_XRC_RECV);
	check(newly_charged() > MIB);
}

static void cgroup_charging(void)
{
	write_text("+memory", "/sys/fs/cgroup/cgroup.subtree_control");
	ok(mkdir(GROUP, 0755));
	join(spawn(allocate_in_group, NULL));
	wait_for(number_after(read_text(GROUP "/memory.stat"), "kernel") < 2 * MIB);
	ok(rmdir(GROUP));
}

static const struct test_case cases[] = {
	CASE(unprivileged, XRC | UD),
	CASE(fork_under_traffic, XRC),
	CASE(isolation, UD),
	CASE(cgroup_charging, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
