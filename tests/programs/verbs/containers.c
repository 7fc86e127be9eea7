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

static void make_group(void)
{
	write_text("+memory", "/sys/fs/cgroup/cgroup.subtree_control");
	ok(mkdir(GROUP, 0755));
}

static void cgroup_charging(void)
{
	make_group();
	join(spawn(allocate_in_group, NULL));
	wait_for(number_after(read_text(GROUP "/memory.stat"), "kernel") < 2 * MIB);
	ok(rmdir(GROUP));
}

/* It is the group's largest process, and so the one that the OOM killer would pick. */
static void stand_by(void *ready)
{
	write_text("0", GROUP "/cgroup.procs");
	must(mmap(NULL, 8 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
	*(atomic_bool *)ready = true;
	pause();
}

static void exceed_group(void *unused)
{
	struct end end;

	(void)unused;
	write_text("0", GROUP "/cgroup.procs");
	end_open(&end, "SERVER");
	refused(ibv_create_cq(end.context, MIB, NULL, NULL, 0), ENOMEM);
	check_eq(ibv_resize_cq(end.cq, MIB), ENOMEM);
	refused(try_create_driver_qp(&end, SXRCDV_QPT_RDM, 65536), ENOMEM);

	options.depth = 32768;
	options.sges = 32;
	refused(try_create_qp(&end, IBV_QPT_RC), ENOMEM);
	refused(try_create_srq(&end), ENOMEM);
	end_close(&end);
}

static void cgroup_limit(void)
{
	atomic_bool *ready = shared_memory(sizeof(*ready));
	pid_t bystander;

	make_group();
	write_text("20M", GROUP "/memory.max");
	bystander = spawn(stand_by, ready);
	wait_for(*ready);
	join(spawn(exceed_group, NULL));
	check_eq(number_after(read_text(GROUP "/memory.events"), "oom_kill"), 0);
	kill_child(bystander);
	ok(rmdir(GROUP));
}

static const char *why_as(uid_t user, uint32_t qpn)
{
	return shell("setpriv --reuid %u sxrc why %s qp %u", user, end_setting("SERVER", "DEV"), qpn);
}

/* The failure's keys and addresses are for root, and for the user whose memory it is. */
static void private_reasons(void)
{
	char key[16], address[32];
	const char *said;
	struct pair p;

	ok(seteuid(NOBODY));
	pair_open(&p);
	ok(seteuid(0));
	snprintf(key, sizeof(key), "0x%x", p.server.mr->rkey);
	snprintf(address, sizeof(address), "%ju", (uintmax_t)p.client.peer.buffer);
	p.client.peer.buffer = 0;
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	check_eq(next_completion(&p.client).status, IBV_WC_REM_ACCESS_ERR);

	enter_namespace("SERVER");
	for (uid_t user = 0; user <= NOBODY; user += NOBODY) {
		said = why_as(user, p.server.qp->qp_num);
		check(strstr(said, key) && strstr(said, address));
	}
	said = why_as(NOBODY - 1, p.server.qp->qp_num);
	check(strstr(said, "rkey-out-of-bounds") && !strstr(said, key) && !strstr(said, address));
}

static const struct test_case cases[] = {
	CASE(unprivileged, XRC | UD),
	CASE(fork_under_traffic, XRC),
	CASE(isolation, UD),
	CASE(cgroup_charging, 0),
	CASE(cgroup_limit, 0),
	CASE(private_reasons, RC | XRC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
