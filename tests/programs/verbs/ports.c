// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A port follows its interface. The cases change the server's, and restore it. */
#include "lib/test.h"

static void set_link(const char *change)
{
	shell_at("SERVER", "ip link set %s %s", end_setting("SERVER", "IF"), change);
}

/* A reliable connection rides out a short outage. */
static void link_state(void)
{
	struct pair p;

	pair_open(&p);
	set_link("down");
	expect_event(&p.server, IBV_EVENT_PORT_ERR, NULL);
	expect_event(&p.client, IBV_EVENT_PORT_ERR, NULL);
	check_eq(port_of(&p.server).state, IBV_PORT_DOWN);
	check_eq(port_of(&p.client).state, IBV_PORT_DOWN);
	fill(p.client.buffer, 9000, 1);
	submit(&p.client, IBV_WR_RDMA_WRITE, 0, 9000);

	set_link("up");
	expect_event(&p.server, IBV_EVENT_PORT_ACTIVE, NULL);
	expect_event(&p.client, IBV_EVENT_PORT_ACTIVE, NULL);
	check_eq(port_of(&p.server).state, IBV_PORT_ACTIVE);
	expect_success(&p.client, 0);
	verify(p.server.buffer, 9000, 1);
	pair_close(&p);
}

static void follows_mtu(void)
{
	static const struct { const char *change; enum ibv_mtu mtu; } steps[] = {
		{ "mtu 1500", IBV_MTU_1024 }, { "mtu 4096", IBV_MTU_2048 },
		{ "mtu 9000", IBV_MTU_4096 },
	};
	struct pair p;

	pair_open(&p);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		set_link(steps[i].change);
		expect_event(&p.server, IBV_EVENT_PORT_ACTIVE, NULL);
		options.mtu = steps[i].mtu;
		check_eq(port_of(&p.server).active_mtu, options.mtu);
		pair_connect(&p);
		transfer(&p, IBV_WR_RDMA_WRITE_WITH_IMM, 128 << options.mtu);
		transfer(&p, IBV_WR_RDMA_READ, 20000);
	}
}

static int index_of(const struct end *end, const union ibv_gid *wanted)
{
	struct ibv_gid_entry entries[32];
	ssize_t count = ibv_query_gid_table(end->context, entries, ARRAY_SIZE(entries), 0);

	check(count >= 0);
	while (count--)
		if (!memcmp(&entries[count].gid, wanted, sizeof(*wanted)))
			return entries[count].gid_index;
	return -1;
}

static void addresses(void)
{
	const char *link = end_setting("SERVER", "IF");
	struct pair p;

	pair_open(&p);
	expect_no_event(&p.server);
	p.server.gid.raw[15] = 77;
	shell_at("SERVER", "ip address add 192.0.2.77/24 dev %s", link);
	expect_event(&p.server, IBV_EVENT_GID_CHANGE, NULL);
	wait_for((p.server.gid_index = index_of(&p.server, &p.server.gid)) >= 0);
	pair_connect(&p);
	transfer(&p, IBV_WR_SEND, 1000);

	expect_no_event(&p.server);
	shell_at("SERVER", "ip address delete 192.0.2.77/24 dev %s", link);
	expect_event(&p.server, IBV_EVENT_GID_CHANGE, NULL);
	wait_for(index_of(&p.server, &p.server.gid) < 0);
}

/*
 * GID 0 is there even if the interface lacks that link-local address. Its use
 * must fail, although no time-out is set that would end the wait.
 */
static void unassigned_gid(void)
{
	struct ibv_qp_attr attr;
	struct pair p;
	int mask;

	options.timeout = 0;
	pair_open(&p);
	shell_at("CLIENT", "ip -6 address flush dev %s", end_setting("CLIENT", "IF"));
	ok(ibv_query_gid(p.server.context, 1, 0, &p.client.peer.gid));
	p.client.gid_index = 0;
	set_state(p.client.qp, IBV_QPS_RESET);
	end_advance(&p.client, IBV_QPS_INIT);
	mask = transition(&p.client, IBV_QPS_RTR, &attr);
	check(ibv_modify_qp(p.client.qp, &attr, mask));
	check_eq(query_qp(p.client.qp).qp_state, IBV_QPS_INIT);
	check(!ibv_create_ah(p.client.pd, &attr.ah_attr));

	attr.ah_attr.grh.sgid_index = port_of(&p.client).gid_tbl_len - 1;
	check(ibv_modify_qp(p.client.qp, &attr, mask));
	check(!ibv_create_ah(p.client.pd, &attr.ah_attr));
}

static const struct test_case cases[] = {
	CASE(link_state, XRC),
	CASE(follows_mtu, XRC),
	CASE(addresses, RC | UD),
	CASE(unassigned_gid, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
