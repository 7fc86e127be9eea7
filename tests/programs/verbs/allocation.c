// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fail each of a call's allocations in turn. It must fail cleanly or succeed, and
 * the device must still work. Needs a kernel with fault injection; finding leaks
 * is left to kmemleak.
 */
#include "lib/test.h"

/* sxrc's own come first. The core then makes thousands, for its sysfs files. */
#define LINK_FAILURES 60

/* Caches vary the number of allocations from call to call, so a sweep can miss one. */
#define SWEEPS 3

static int fail_nth;
static bool injected;

static void arm(unsigned int nth)
{
	char text[16];

	check(pwrite(fail_nth, text, snprintf(text, sizeof(text), "%u", nth), 0) > 0);
}

/* The kernel counts down to zero at the allocation that fails. */
static void disarm(void)
{
	int saved = errno;
	char text[16] = {};

	/* This very read can be what fails. */
	injected = pread(fail_nth, text, sizeof(text) - 1, 0) > 0 && !atoi(text);
	while (pwrite(fail_nth, "0", 1, 0) < 0)
		continue;
	errno = saved;
}

/* @call yields 0 or an errno value, and @undo follows each success. */
#define EACH_FAILURE(call, undo)						\
	for (int sweep = 0; sweep < SWEEPS; sweep++) {				\
		unsigned int nth = 0;						\
		int err;							\
										\
		do {								\
			step("failure %u of %s", ++nth, #call);			\
			arm(nth);						\
			err = (call);						\
			disarm();						\
			if (!err)						\
				undo;						\
			else if (!injected || (err != ENOMEM && err != EFAULT && err != ENOBUFS)) \
				fail("%s", strerror(err));			\
		} while (injected);						\
		check(nth > 1);							\
	}

#define EACH_CREATION(create, destroy)						\
	do {									\
		__typeof__(create) object;					\
										\
		EACH_FAILURE((object = (create)) ? 0 : errno, ok(destroy(object))); \
	} while (0)

static void open_for_failures(struct pair *p)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	check(fail_nth >= 0);
	pair_open(p);
}

static void still_works(struct pair *p)
{
	struct stream stream;

	stream_init(&stream, p, 1);
	stream_run(&stream, 20);
	pair_close(p);
}

static void objects(void)
{
	struct ibv_srq_init_attr srq = { .attr = { 100, 2, 0 } };
	struct ibv_xrcd_init_attr xrcd = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	struct ibv_ah_attr path;
	struct pair p;
	struct end *e = &p.server;

	open_for_failures(&p);
	path = path_to(e, &e->gid);
	EACH_CREATION(ibv_alloc_pd(e->context), ibv_dealloc_pd);
	EACH_CREATION(ibv_open_xrcd(e->context, &xrcd), ibv_close_xrcd);
	EACH_CREATION(ibv_create_cq(e->context, 200, NULL, NULL, 0), ibv_destroy_cq);
	EACH_CREATION(ibv_create_srq(e->pd, &srq), ibv_destroy_srq);
	EACH_CREATION(ibv_reg_mr(e->pd, e->buffer, options.size, ALL_ACCESS), ibv_dereg_mr);
	EACH_CREATION(ibv_alloc_mw(e->pd, IBV_MW_TYPE_2), ibv_dealloc_mw);
	EACH_CREATION(ibv_create_ah(e->pd, &path), ibv_destroy_ah);
	still_works(&p);
}

/*
 * XRC targets are in tests/programs/kernel/allocation.c. For a program, the core follows
 * sxrc's allocations with its own, and leaks the domain if one of those fails.
 */
static void qps(void)
{
	struct pair p;

	open_for_failures(&p);
	EACH_CREATION(try_create_qp(&p.client, options.type), ibv_destroy_qp);
	still_works(&p);
}

/* The move to INIT binds a QP, or leaves it unbound. */
static void counter_binding(void)
{
	struct ibv_qp_attr attr;
	struct pair p;
	int mask;

	open_for_failures(&p);
	end_replace_qp(&p.client, options.type);
	mask = transition(&p.client, IBV_QPS_INIT, &attr);
	shell("rdma statistic qp set link %s/1 auto type on", end_setting("CLIENT", "DEV"));
	EACH_FAILURE(ibv_modify_qp(p.client.qp, &attr, mask), end_replace_qp(&p.client, options.type));
	shell("rdma statistic qp set link %s/1 auto off", end_setting("CLIENT", "DEV"));
	pair_connect(&p);
	still_works(&p);
}

static void xrc_objects(void)
{
	struct ibv_qp_open_attr target = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_type = IBV_QPT_XRC_RECV,
	};
	struct pair p;

	open_for_failures(&p);
	target.qp_num = p.server.qp->qp_num;
	target.xrcd = p.server.xrcd;
	EACH_CREATION(try_create_srq(&p.server), ibv_destroy_srq);
	EACH_CREATION(ibv_open_qp(p.server.context, &target), ibv_destroy_qp);
	still_works(&p);
}

/* Libraries lie between these calls and the kernel, so any error will do. */
static void contexts_and_rules(void)
{
	struct sxrcdv_fault_attr fault = { .action = SXRCDV_FAULT_DROP, .qp_num = 0xfffffe };
	struct ibv_context *context;
	uint32_t rule;
	struct pair p;

	open_for_failures(&p);
	EACH_FAILURE((context = ibv_open_device(p.server.context->device)) ? 0 : ENOMEM,
		     ok(ibv_close_device(context)));
	enter_namespace("SERVER");
	EACH_FAILURE(sxrcdv_add_fault(p.server.context, &fault, &rule) ? ENOMEM : 0,
		     ok(sxrcdv_flush_faults(p.server.context)));
	ok(sxrcdv_flush_faults(p.server.context));
	still_works(&p);
}

static void back_to_init(struct end *end)
{
	set_state(end->qp, IBV_QPS_RESET);
	end_advance(end, IBV_QPS_INIT);
}

/* The usual depth of READs needs no memory, and the greatest does. */
static void deep_responder(void)
{
	struct ibv_qp_attr attr;
	struct pair p;
	int mask;

	options.rd_atomic = 16;
	open_for_failures(&p);
	back_to_init(&p.server);
	options.rd_atomic = 128;
	mask = transition(&p.server, IBV_QPS_RTR, &attr);
	EACH_FAILURE(ibv_modify_qp(p.server.qp, &attr, mask), back_to_init(&p.server));
	pair_connect(&p);
	still_works(&p);
}

static void use_and_leave(struct pair *p, const union ibv_gid *group)
{
	struct address address = { .gid = *group, .qpn = MULTICAST_QPN };

	end_connect(&p->client, address);
	post_receive(&p->server, 0, GRH_SIZE + 100);
	submit(&p->client, IBV_WR_SEND, 0, 100);
	expect_success(&p->client, 0);
	expect_success(&p->server, 0);
	ok(ibv_detach_mcast(p->server.qp, group, 0));
}

/* An attachment that succeeds must have joined the interface to the group. */
static void multicast(void)
{
	union ibv_gid ipv4 = { .raw = { [10] = 0xff, 0xff, 239, 1, 2, 3 } };
	union ibv_gid ipv6 = { .raw = { 0xff, 0x0e, [15] = 1 } };
	struct pair p;
	struct end *e = &p.server;

	open_for_failures(&p);
	EACH_FAILURE(ibv_attach_mcast(e->qp, &ipv4, 0), use_and_leave(&p, &ipv4));
	EACH_FAILURE(ibv_attach_mcast(e->qp, &ipv6, 0), ok(ibv_detach_mcast(e->qp, &ipv6, 0)));
	pair_connect(&p);
	still_works(&p);
}

static void changes(void)
{
	struct pair p;
	struct end *e = &p.server;

	open_for_failures(&p);
	EACH_FAILURE(ibv_rereg_mr(e->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, e->buffer,
				  options.size, 0) ? errno : 0, (void)0);
	ok(ibv_rereg_mr(e->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, e->buffer, options.size, 0));
	EACH_FAILURE(ibv_resize_cq(e->cq, 500), (void)0);
	EACH_FAILURE(ibv_modify_srq(e->srq, &(struct ibv_srq_attr){ .max_wr = 200 },
				    IBV_SRQ_MAX_WR), (void)0);
	still_works(&p);
}

static void trace(void)
{
	const char *device = end_setting("SERVER", "DEV");
	uint16_t family;
	struct pair p;
	int netlink;

	open_for_failures(&p);
	enter_namespace("SERVER");
	netlink = control_open(&family);
	EACH_FAILURE(control_start_trace(netlink, family, device),
		     (close(netlink), netlink = control_open(&family)));
	still_works(&p);
}

/* The interface "spare" must exist. Any error will do, and is not even read. */
static void new_link(void)
{
	unsigned int nth = 0, failures = 0;

	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	do {
		int netlink = netlink_open();

		step("failure %u", ++nth);
		arm(nth);
		netlink_add_link(netlink, "added", "spare");
		disarm();
		close(netlink);
		if (access("/sys/class/infiniband/added", F_OK))
			failures++;
		else
			shell("rdma link delete added");
	} while (injected && nth < LINK_FAILURES);
	check(failures > 5);
	shell("rdma link add added type sxrc netdev spare");
}

/* A packet that cannot be allocated is lost, and counted. */
static void packets(void)
{
	uint64_t dropped = counter("CLIENT", "drop_no_memory"), lost = 0;
	uint64_t sent = counter("CLIENT", "tx_packets"), arrived = counter("SERVER", "rx_packets");
	unsigned int nth = 0;
	struct pair p;

	open_for_failures(&p);
	transfer(&p, IBV_WR_SEND, 100);
	do {
		struct request r = request(&p.client, IBV_WR_SEND, 0, 100);

		arm(++nth);
		try_post(&p.client, &r);
		disarm();
		query_qp(p.client.qp);
		expect_success(&p.client, 0);
	} while (injected);
	settle();
	lost = counter("CLIENT", "tx_packets") - sent - (counter("SERVER", "rx_packets") - arrived);
	check(lost > 0);
	check_eq(counter("CLIENT", "drop_no_memory") - dropped, lost);
}

static const struct test_case cases[] = {
	CASE(objects, RC),
	CASE(qps, RC | XRC | UD | RDM),
	CASE(counter_binding, RC),
	CASE(xrc_objects, XRC),
	CASE(contexts_and_rules, RC),
	CASE(deep_responder, RC),
	CASE(multicast, UD),
	CASE(changes, UD_SRQ),
	CASE(trace, RC),
	CASE(packets, UD),
	CASE(new_link, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
