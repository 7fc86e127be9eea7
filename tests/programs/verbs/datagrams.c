// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* UD and multicast. */
#include "lib/test.h"

static uint32_t mtu_of(struct pair *p)
{
	return 128U << port_of(&p->client).active_mtu;
}

static void lengths(void)
{
	struct pair p;

	pair_open(&p);
	for (uint32_t length = 0; length < 6; length++) {
		transfer_at(&p.client, &p.server, IBV_WR_SEND, 4070, length);
		transfer_at(&p.server, &p.client, IBV_WR_SEND_WITH_IMM, 1, mtu_of(&p) - length);
	}
	pair_close(&p);
}

/* The GRH and the completion are enough to answer a stranger. */
static void reply(void)
{
	struct ibv_ah_attr path;
	struct ibv_wc wc;
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, 100);
	submit(&p.client, IBV_WR_SEND, 0, 10);
	expect_success(&p.client, 0);
	wc = expect_success(&p.server, 0);
	check_eq(wc.sl, IN6_IS_ADDR_V4MAPPED((struct in6_addr *)&p.server.gid) ? 2 : 1);

	ok(ibv_init_ah_from_wc(p.server.context, 1, &wc, (void *)p.server.buffer, &path));
	ok(memcmp(&path.grh.dgid, &p.client.gid, sizeof(p.client.gid)));
	check_eq(path.grh.sgid_index, p.server.gid_index);
	ok(ibv_destroy_ah(p.server.ah));
	p.server.ah = create_ah(p.server.pd, path);
	p.server.peer.qpn = wc.src_qp;
	transfer_at(&p.server, &p.client, IBV_WR_SEND, 0, 100);
	pair_close(&p);
}

static void send_with_qkey(struct pair *p, uint32_t qkey, uint32_t length)
{
	struct request r = request(&p->client, IBV_WR_SEND, 0, length);

	r.wr.wr.ud.remote_qkey = qkey;
	post(&p->client, &r);
	expect_success(&p->client, 0);
}

static void source_of_extended_poll(void)
{
	struct ibv_poll_cq_attr attr = {};
	struct sxrcdv_source source;
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, 100);
	submit(&p.client, IBV_WR_SEND, 0, 10);
	wait_for(!ibv_start_poll(p.client.cq_ex, &attr));
	check_eq(sxrcdv_wc_read_source(p.client.cq_ex, &source), ENOENT);
	ibv_end_poll(p.client.cq_ex);

	wait_for(!ibv_start_poll(p.server.cq_ex, &attr));
	ok(sxrcdv_wc_read_source(p.server.cq_ex, &source));
	ibv_end_poll(p.server.cq_ex);
	ok(memcmp(&source.gid, &p.client.gid, sizeof(source.gid)));
	check_eq(source.local_gid_index, p.server.gid_index);
	pair_close(&p);
}

static void qkeys(void)
{
	struct pair p;

	pair_open(&p);
	post_receive(&p.server, 0, 100);
	send_with_qkey(&p, QKEY + 1, 1);
	/* The top bit stands for the sender's own Q_Key. */
	send_with_qkey(&p, 0x80000000, 2);
	check_eq(expect_success(&p.server, 0).byte_len, GRH_SIZE + 2);
	pair_close(&p);
}

/* Neither a missing nor a short receive lets a stranger fail the QP, or use a receive up. */
static void bad_receives(void)
{
	uint64_t too_long = counter("SERVER", "resp_local_length_error");
	uint64_t before = counter("SERVER", "out_of_buffer");
	struct pair p;

	pair_open(&p);
	send_with_qkey(&p, QKEY, 10);
	wait_for(counter("SERVER", "out_of_buffer") == before + 1);
	post_receive(&p.server, 0, GRH_SIZE + 9);
	send_with_qkey(&p, QKEY, 10);
	wait_for(counter("SERVER", "resp_local_length_error") == too_long + 1);
	expect_no_completion(&p.server);
	verify_blank(p.server.buffer, options.size);
	send_with_qkey(&p, QKEY, 9);
	check_eq(expect_success(&p.server, 0).byte_len, GRH_SIZE + 9);
	transfer(&p, IBV_WR_SEND, 10);
	pair_close(&p);
}

/* A send error stops only the send queue, until the QP returns to RTS. */
static void send_queue_error(void)
{
	struct pair p;

	pair_open(&p);
	submit(&p.client, IBV_WR_SEND, 0, mtu_of(&p) + 1);
	submit(&p.client, IBV_WR_SEND, 1, 1);
	expect_error(&p.client, 0, IBV_WC_LOC_LEN_ERR, SXRC_REASON_TOO_LONG);
	expect_flush(&p.client, 1);
	check_eq(query_qp(p.client.qp).qp_state, IBV_QPS_SQE);
	transfer_at(&p.server, &p.client, IBV_WR_SEND, 0, 100);
	set_state(p.client.qp, IBV_QPS_RTS);
	transfer(&p, IBV_WR_SEND, 100);
	pair_close(&p);
}

static void foreign_address_handle(void)
{
	struct pair p;

	pair_open(&p);
	p.client.ah = create_ah(must(ibv_alloc_pd(p.client.context)),
				path_to(&p.client, &p.server.gid));
	submit(&p.client, IBV_WR_SEND, 0, 1);
	expect_error(&p.client, 0, IBV_WC_LOC_QP_OP_ERR, SXRC_REASON_BAD_AH);
}

static union ibv_gid group_for(const struct end *end, uint8_t number)
{
	bool v4 = IN6_IS_ADDR_V4MAPPED((struct in6_addr *)&end->gid);
	union ibv_gid group;

	check_eq(inet_pton(AF_INET6, v4 ? "::ffff:239.1.2.0" : "ff0e::1:0", &group), 1);
	group.raw[15] = number;
	return group;
}

static void send_to_group(struct end *from, const union ibv_gid *group, uint64_t seed)
{
	struct request r = request(from, IBV_WR_SEND, 8192, 1001);

	r.wr.wr.ud.ah = create_ah(from->pd, path_to(from, group));
	r.wr.wr.ud.remote_qpn = MULTICAST_QPN;
	fill(from->buffer + 8192, 1001, seed);
	post(from, &r);
}

static void expect_from_group(struct end *member, struct end *sender, uint64_t seed)
{
	struct ibv_wc wc = expect_success(member, 0);

	check_eq(wc.byte_len, GRH_SIZE + 1001);
	check_eq(wc.src_qp, sender->qp->qp_num);
	verify(member->buffer + GRH_SIZE, 1001, seed);
	post_receive(member, 0, 2000);
}

static void open_member(struct end *member, const char *role, const union ibv_gid *group)
{
	end_open(member, role);
	end_add_qp(member, IBV_QPT_UD);
	end_connect(member, end_address(member));
	ok(ibv_attach_mcast(member->qp, group, 0));
	post_receive(member, 0, 2000);
}

/* Every member gets one copy, also on the sender's own device. */
static void multicast(void)
{
	union ibv_gid group, other;
	struct end members[3];
	struct pair p;

	pair_open(&p);
	group = group_for(&p.client, 1);
	other = group_for(&p.client, 2);
	for (int i = 0; i < 3; i++)
		open_member(&members[i], i < 2 ? "SERVER" : "CLIENT", &group);
	ok(ibv_attach_mcast(members[1].qp, &group, 0));
	ok(ibv_attach_mcast(p.server.qp, &other, 0));
	post_receive(&p.server, 0, 2000);

	send_to_group(&p.client, &group, 1);
	for (int i = 0; i < 3; i++)
		expect_from_group(&members[i], &p.client, 1);

	check_eq(ibv_destroy_qp(members[0].qp), EBUSY);
	ok(ibv_detach_mcast(members[0].qp, &group, 0));
	check_eq(ibv_detach_mcast(members[0].qp, &group, 0), EINVAL);
	send_to_group(&p.client, &group, 2);
	send_to_group(&p.server, &other, 3);
	for (int i = 1; i < 3; i++)
		expect_from_group(&members[i], &p.client, 2);
	settle();
	for (int i = 0; i < 3; i++)
		expect_no_completion(&members[i]);
}

static void multicast_to_self(void)
{
	struct ibv_qp_init_attr_ex attr;
	union ibv_gid group;
	struct end end;

	end_open(&end, "CLIENT");
	group = group_for(&end, 3);
	open_member(&end, "CLIENT", &group);
	send_to_group(&end, &group, 1);
	expect_success(&end, 8192);
	expect_from_group(&end, &end, 1);

	/* The copy cannot be turned off, and the device says so. */
	attr = qp_init_attr(&end, IBV_QPT_UD);
	attr.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	attr.create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB;
	refused(ibv_create_qp_ex(end.context, &attr), EOPNOTSUPP);
}

static const struct test_case cases[] = {
	CASE(lengths, UD | UD_EX | UD_SRQ),
	CASE(reply, UD | UD_EX),
	CASE(source_of_extended_poll, UD_EX),
	CASE(qkeys, UD),
	CASE(bad_receives, UD | UD_SRQ),
	CASE(send_queue_error, UD),
	CASE(foreign_address_handle, UD),
	CASE(multicast, UD),
	CASE(multicast_to_self, UD),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
