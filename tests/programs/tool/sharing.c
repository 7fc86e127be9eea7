// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What "sxrc xrc" and "sxrc why" say about objects of several processes, and about
 * objects that are gone. With XRC_FAILS set, the three XRC mistakes end as a program
 * that had made them would, so that a test can look at what sxrc-run then prints.
 */
#include "../verbs/lib/test.h"

#include <stdarg.h>
#include <sys/prctl.h>

#define FILE_A "/dev/shm/domain a"
#define FILE_B "/dev/shm/domain b"

static struct pair p;

static __attribute__((format(printf, 2, 3))) void expect_in(const char *said, const char *format, ...)
{
	char wanted[512];
	va_list args;

	va_start(args, format);
	vsnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);
	if (!strstr(said, wanted))
		fail("sxrc said\n%sand not\n%s", said, wanted);
}

static const char *ask(const char *words)
{
	return shell("exec sxrc %s %s", words, end_setting("SERVER", "DEV"));
}

static const char *ask_as_nobody(const char *words)
{
	return shell("exec setpriv --reuid 65534 sxrc %s %s", words, end_setting("SERVER", "DEV"));
}

/* A process that has a domain, and either a target or an SRQ in it. */
struct helper {
	const char *name;
	const char *file;
	bool makes_target;
	struct address peer, address;
	atomic_bool ready, may_exit;
	pid_t pid;
};

static void help(void *argument)
{
	struct helper *h = argument;
	struct end end;

	ok(prctl(PR_SET_NAME, h->name));
	end_open(&end, "SERVER");
	end.xrcd = open_xrcd(end.context, h->file);
	if (h->makes_target) {
		end.qp = create_qp(&end, IBV_QPT_XRC_RECV);
		end_connect(&end, h->peer);
	} else {
		end.srq = create_srq(&end);
		post_receive(&end, 0, KIB);
		post_receive(&end, KIB, KIB);
	}
	h->address = end_address(&end);
	h->ready = true;
	while (!h->may_exit)
		usleep(1000);
}

static struct helper *start(const char *name, const char *file, bool makes_target)
{
	struct helper *h = shared_memory(sizeof(*h));

	*h = (struct helper) { name, file, makes_target, .peer = end_address(&p.client) };
	h->pid = spawn(help, h);
	wait_for(h->ready);
	return h;
}

static void finish(struct helper *h)
{
	h->may_exit = true;
	join(h->pid);
}

static struct helper *creator, *owner;

static void share(const char *owners_file)
{
	struct address peer;

	options.timeout = 16;
	options.retry_cnt = 1;
	end_open(&p.client, "CLIENT");
	end_add_qp(&p.client, IBV_QPT_XRC_SEND);
	creator = start("creator", FILE_A, true);
	owner = start("owner", owners_file, false);
	peer = owner->address;
	peer.qpn = creator->address.qpn;
	end_connect(&p.client, peer);
}

static const char *send_fails(enum ibv_wc_status status)
{
	submit(&p.client, IBV_WR_SEND, 0, 8);
	check_eq(next_completion(&p.client).status, status);
	if (setting("XRC_FAILS", 0)) {
		printf("creator %d, owner %d\n", creator->pid, owner->pid);
		exit(EXIT_FAILURE);
	}
	return ask("why");
}

static void creator_exits(void)
{
	share(FILE_A);
	finish(creator);
	expect_in(send_fails(IBV_WC_RETRY_EXC_ERR),
		  "there is no such QP; it was an XRC target, whose last handle went when process %d (creator) exited, at ",
		  creator->pid);
	finish(owner);
}

static void owner_exits(void)
{
	share(FILE_A);
	finish(owner);
	expect_in(send_fails(IBV_WC_REM_INV_RD_REQ_ERR),
		  "SRQ %u, which does not exist; the SRQ went when process %d (owner) exited, at ",
		  owner->address.srqn, owner->pid);
	check(!strstr(ask_as_nobody("why"), "(owner)"));
	finish(creator);
}

static void two_files(void)
{
	const char *said;

	share(FILE_B);
	said = send_fails(IBV_WC_REM_INV_RD_REQ_ERR);
	expect_in(said, "process %d (owner) made the SRQ in domain ", owner->pid);
	expect_in(said, " (" FILE_B "), and the target is in domain ");
	expect_in(said, " (" FILE_A ") of process %d (creator)\n", creator->pid);
	finish(creator);
	finish(owner);
}

static void listing(void)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_type = IBV_QPT_XRC_RECV,
	};
	struct ibv_qp *handle;
	const char *said;

	share(FILE_A);
	ok(prctl(PR_SET_NAME, "op\"en\ner"));
	attr.qp_num = creator->address.qpn;
	attr.xrcd = open_xrcd(p.client.context, FILE_A);
	handle = must(ibv_open_qp(p.client.context, &attr));
	submit(&p.client, IBV_WR_SEND, 0, 8);
	expect_success(&p.client, 0);
	expect_in(ask("xrc"),
		  " file " FILE_A " processes %d (op\"en\\012er), %d (creator), %d (owner)\n"
		  "  srq %u posted 1 process %d (owner)\n"
		  "  target %u RTS peer %u at %s handles 2 processes %d (op\"en\\012er), %d (creator)\n",
		  getpid(), creator->pid, owner->pid, owner->address.srqn, owner->pid, attr.qp_num,
		  p.client.qp->qp_num, end_setting("CLIENT", "ADDR"), getpid(), creator->pid);

	said = ask_as_nobody("xrc");
	expect_in(said, " of another user\n  srq %u of another user\n  target %u of another user\n",
		  owner->address.srqn, attr.qp_num);
	check(!strstr(said, "process") && !strstr(said, "file"));

	finish(creator);
	expect_in(ask("-j xrc"), "\"handles\":1,\"processes\":[{\"pid\":%d,\"name\":\"op\\\"en\\u000aer\"}]}]}]\n",
		  getpid());
	check_eq(ibv_close_xrcd(attr.xrcd), EBUSY);
	ok(ibv_destroy_qp(handle));
	expect_in(ask("xrc"), "er), %d (owner)\n  srq", owner->pid);
	finish(owner);
	ok(ibv_close_xrcd(attr.xrcd));
	check_eq(strlen(ask("xrc")), 0);
}

static void destroyed_by_verbs(void)
{
	options.timeout = 16;
	options.retry_cnt = 0;
	pair_open(&p);
	ok(ibv_dereg_mr(p.server.mr));
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	check_eq(next_completion(&p.client).status, IBV_WC_REM_ACCESS_ERR);

	end_connect(&p.client, p.client.peer);
	ok(ibv_destroy_qp(p.server.qp));
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	check_eq(next_completion(&p.client).status, IBV_WC_RETRY_EXC_ERR);
	expect_in(ask("why"), "valid key; the key went when process %d (tool_sharing) destroyed it, at ",
		  getpid());
	expect_in(ask("-j why"), "\"note\":\"the QP went when process %d (tool_sharing) destroyed it\",\"pid\":%d,\"gone\":1",
		  getpid(), getpid());
}

static void two_pds(void)
{
	const char *said;

	pair_open(&p);
	p.client.peer.rkey = p.client.mr->rkey;
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 8);
	check_eq(next_completion(&p.client).status, IBV_WC_REM_ACCESS_ERR);
	said = ask("why");
	expect_in(said, "another PD or QP; the key is in PD ");
	expect_in(said, " of process %d (tool_sharing), and the QP in PD ", getpid());
}

static void clean_shutdown(void)
{
	size_t before = strlen(ask("why"));

	pair_open(&p);
	post_receive(&p.server, 0, KIB);
	set_state(p.server.qp, IBV_QPS_ERR);
	expect_flush(&p.server, 0);
	pair_close(&p);
	check_eq(strlen(ask("why")), before);
}

static void failing_verbs(void)
{
	struct sxrcdv_fault_attr attr = {
		.comp_mask = SXRCDV_FAULT_ATTR_VERB,
		.action = SXRCDV_FAULT_FAIL,
		.verb = "create_qp",
		.error = EPERM,
		.nth = 2,
	};
	uint32_t first, second;

	pair_open(&p);
	ok(sxrcdv_add_fault(p.client.context, &attr, &first));
	create_qp(&p.client, IBV_QPT_RC);
	refused(try_create_qp(&p.client, IBV_QPT_RC), EPERM);
	create_qp(&p.client, IBV_QPT_RC);
	transfer(&p, IBV_WR_SEND, 8);
	expect_in(ask("why"), "create_qp failed with -EPERM: fault rule %u asked for that; process %d",
		  first, getpid());

	attr.verb = "alloc_pd";
	attr.nth = 0;
	ok(sxrcdv_add_fault(p.client.context, &attr, &second));
	refused(ibv_alloc_pd(p.client.context), EPERM);
	ok(sxrcdv_delete_fault(p.client.context, second));
	check_eq(sxrcdv_delete_fault(p.client.context, second), ENOENT);
	must(ibv_alloc_pd(p.client.context));
	expect_in(ask("fault show"), "%u: fail create_qp error EPERM nth 2 matched 3 hits 1\n", first);
	ok(sxrcdv_delete_fault(p.client.context, first));

	attr.verb = "post_send";
	check_eq(sxrcdv_add_fault(p.client.context, &attr, NULL), EINVAL);
}

/* The least of five, in milliseconds. */
static uint64_t time_listing(uint32_t lines)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 5; i++) {
		uint64_t start = now_ms();

		check_eq(atoi(shell("sxrc xrc | wc -l")), lines);
		if (now_ms() - start < least)
			least = now_ms() - start;
	}
	return least;
}

/* Four times as many would take sixteen times as long if the time grew by squares. */
static void ten_thousand(void)
{
	uint64_t empty, times[3];
	uint32_t count = 0;

	options.depth = 1;
	end_open(&p.server, "SERVER");
	p.server.xrcd = open_xrcd(p.server.context, NULL);
	empty = time_listing(1);
	for (int step = 0; step < 3; step++) {
		for (; count < 2500U << step; count++) {
			create_srq(&p.server);
			create_qp(&p.server, IBV_QPT_XRC_RECV);
		}
		times[step] = time_listing(1 + 2 * count);
		printf("%u SRQs and as many targets: %ju ms\n", count, (uintmax_t)times[step]);
	}
	check(times[2] - empty < 8 * (times[0] - empty));
}

static const struct test_case cases[] = {
	CASE(creator_exits, 0),
	CASE(owner_exits, 0),
	CASE(two_files, 0),
	CASE(listing, 0),
	CASE(destroyed_by_verbs, 0),
	CASE(two_pds, 0),
	CASE(clean_shutdown, 0),
	CASE(failing_verbs, 0),
	CASE(ten_thousand, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
