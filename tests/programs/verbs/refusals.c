// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Invalid calls are refused at once, change nothing, and log nothing. */
#include "lib/test.h"

static void refuse_modify(struct end *end, struct ibv_qp_attr *attr, int mask)
{
	struct ibv_qp_attr before = query_qp(end->qp), after;

	check_eq(ibv_modify_qp(end->qp, attr, mask), EINVAL);
	after = query_qp(end->qp);
	check_eq(after.qp_state, before.qp_state);
	check_eq(after.dest_qp_num, before.dest_qp_num);
	check_eq(after.qp_access_flags, before.qp_access_flags);
	check_eq(after.timeout, before.timeout);
}

#define REFUSE(end, state, field, value)			\
	do {							\
		struct ibv_qp_attr attr;			\
		int mask = transition(end, state, &attr);	\
								\
		step(#field " = " #value);			\
		attr.field = value;				\
		refuse_modify(end, &attr, mask);		\
	} while (0)

static void attribute_values(void)
{
	struct pair p;
	struct end *end = &p.client;

	pair_open(&p);
	set_state(end->qp, IBV_QPS_RESET);
	REFUSE(end, IBV_QPS_INIT, port_num, 2);
	REFUSE(end, IBV_QPS_INIT, pkey_index, 1);
	REFUSE(end, IBV_QPS_INIT, qp_state, 99);
	end_advance(end, IBV_QPS_INIT);
	REFUSE(end, IBV_QPS_RTR, path_mtu, 0);
	REFUSE(end, IBV_QPS_RTR, path_mtu, IBV_MTU_4096 + 1);
	REFUSE(end, IBV_QPS_RTR, min_rnr_timer, 32);
	REFUSE(end, IBV_QPS_RTR, ah_attr.is_global, 0);
	REFUSE(end, IBV_QPS_RTR, ah_attr.port_num, 2);
	end_advance(end, IBV_QPS_RTR);
	REFUSE(end, IBV_QPS_RTS, timeout, 32);
	REFUSE(end, IBV_QPS_RTS, retry_cnt, 8);
	REFUSE(end, IBV_QPS_RTS, rnr_retry, 8);
	end_advance(end, IBV_QPS_RTS);
	transfer(&p, IBV_WR_SEND, 100);
	pair_close(&p);
}

/* No state can be skipped, no required attribute left out and no other added. */
static void transitions(void)
{
	struct ibv_qp_attr attr;
	struct pair p;

	pair_open(&p);
	set_state(p.server.qp, IBV_QPS_RESET);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		int mask = transition(&p.server, state + 1, &attr);

		refuse_modify(&p.server, &attr, mask);
		mask = transition(&p.server, state, &attr);
		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1) {
			step("state %d without attribute %#x", state, bit);
			if (mask & bit)
				refuse_modify(&p.server, &attr, mask & ~bit);
		}
		refuse_modify(&p.server, &attr, mask | IBV_QP_CAP);
		end_advance(&p.server, state);
	}
	transfer(&p, IBV_WR_SEND, 100);
	pair_close(&p);
}

static void query_returns_attributes(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct pair p;

	options.mtu = IBV_MTU_512;
	options.retry_cnt = 5;
	options.rnr_retry = 6;
	options.rd_atomic = 4;
	options.traffic_class = 0x20;
	pair_open(&p);
	ok(ibv_query_qp(p.client.qp, &attr, 0x1ffffff, &init));
	check_eq(attr.qp_state, IBV_QPS_RTS);
	check_eq(attr.path_mtu, IBV_MTU_512);
	check_eq(attr.dest_qp_num, p.server.qp->qp_num);
	check_eq(attr.sq_psn, options.psn);
	check_eq(attr.rq_psn, options.psn);
	check_eq(attr.qp_access_flags, ALL_REMOTE);
	check_eq(attr.timeout, options.timeout);
	check_eq(attr.retry_cnt, 5);
	check_eq(attr.rnr_retry, 6);
	check_eq(attr.min_rnr_timer, options.min_rnr_timer);
	check_eq(attr.max_rd_atomic, 4);
	check_eq(attr.max_dest_rd_atomic, 4);
	check_eq(attr.port_num, 1);
	check_eq(attr.ah_attr.grh.sgid_index, p.client.gid_index);
	check_eq(attr.ah_attr.grh.traffic_class, 0x20);
	ok(memcmp(&attr.ah_attr.grh.dgid, &p.server.gid, sizeof(p.server.gid)));
	check(init.cap.max_send_wr >= options.depth && init.cap.max_recv_sge >= options.sges);
	pair_close(&p);
}

static void work_requests(void)
{
	static struct ibv_sge sges[33];
	struct request r;
	struct pair p;

	pair_open(&p);
	r = request(&p.client, IBV_WR_SEND, 0, query_qp(p.client.qp).cap.max_inline_data + 1);
	r.wr.send_flags |= IBV_SEND_INLINE;
	check_eq(try_post(&p.client, &r), EINVAL);

	r = request(&p.client, IBV_WR_SEND, 0, 1);
	r.wr.sg_list = sges;
	r.wr.num_sge = query_qp(p.client.qp).cap.max_send_sge + 1;
	check_eq(try_post(&p.client, &r), EINVAL);
	check_eq(try_receive(&p.server, 0, sges, ARRAY_SIZE(sges)), EINVAL);
	check_eq(try_receive(&p.server, 0, sges, -1), EINVAL);

	r = request(&p.client, IBV_WR_RDMA_READ, 0, 1);
	if (!is_reliable())
		check_eq(try_post(&p.client, &r), EINVAL);
	transfer(&p, IBV_WR_SEND, 100);

	set_state(p.client.qp, IBV_QPS_RESET);
	r = request(&p.client, IBV_WR_SEND, 0, 1);
	check_eq(try_post(&p.client, &r), EINVAL);
	check_eq(try_receive(&p.client, 0, NULL, 0), EINVAL);
	pair_close(&p);
}

/* A classic list stops at the bad request. An extended batch is all or nothing. */
static void bad_request_in_list(void)
{
	struct ibv_send_wr *bad = NULL;
	struct request first, second;
	struct pair p;

	pair_open(&p);
	first = request(&p.client, IBV_WR_RDMA_WRITE, 0, 1);
	second = request(&p.client, IBV_WR_RDMA_WRITE, 1, 5000);
	first.wr.sg_list = &first.sge;
	first.wr.next = &second.wr;
	second.wr.sg_list = &second.sge;
	second.wr.send_flags |= IBV_SEND_INLINE;
	if (options.extended) {
		check_eq(try_post(&p.client, &first), EINVAL);
	} else {
		check_eq(ibv_post_send(p.client.qp, &first.wr, &bad), EINVAL);
		check(bad == &second.wr);
		expect_success(&p.client, 0);
	}
	transfer_at(&p.client, &p.server, IBV_WR_SEND, 2, 100);
	pair_close(&p);
}

static void full_queues(void)
{
	struct request r;
	uint32_t depth;
	struct pair p;

	pair_open(&p);
	depth = query_qp(p.client.qp).cap.max_send_wr;
	for (uint32_t i = 0; i < depth; i++)
		submit(&p.client, IBV_WR_SEND, i, 1);
	r = request(&p.client, IBV_WR_SEND, 0, 1);
	check_eq(try_post(&p.client, &r), ENOMEM);
	for (uint32_t i = 0; i < depth; i++) {
		post_receive(&p.server, i, 1);
		expect_success(&p.server, i);
		expect_success(&p.client, i);
	}
	for (uint32_t i = 0; i < depth; i++)
		post_receive(&p.server, i, 1);
	check_eq(try_receive(&p.server, 0, NULL, 0), ENOMEM);
	pair_close(&p);
}

static void objects(void)
{
	struct ibv_qp_init_attr_ex attr;
	struct ibv_port_attr port;
	struct ibv_ah_attr path;
	struct end end;

	end_open(&end, "SERVER");
	check_eq(ibv_query_port(end.context, 2, &port), EINVAL);
	refused(ibv_create_cq(end.context, 0, NULL, NULL, 0), EINVAL);
	refused(ibv_create_cq(end.context, -1, NULL, NULL, 0), EINVAL);
	refused(ibv_create_cq(end.context, 1, NULL, NULL, end.context->num_comp_vectors), EINVAL);
	check_eq(ibv_resize_cq(end.cq, 0), EINVAL);
	refused(ibv_reg_mr(end.pd, end.buffer, 1, IBV_ACCESS_REMOTE_WRITE), EINVAL);
	refused(ibv_reg_mr(end.pd, end.buffer, SIZE_MAX, 0), EINVAL);
	refused(ibv_reg_mr(end.pd, (void *)4096, 1, 0), EFAULT);

	attr = qp_init_attr(&end, 77);
	refused(ibv_create_qp_ex(end.context, &attr), EINVAL);
	attr = qp_init_attr(&end, IBV_QPT_RAW_PACKET);
	refused(ibv_create_qp_ex(end.context, &attr), EOPNOTSUPP);
	path = path_to(&end, &end.gid);
	path.is_global = 0;
	refused(ibv_create_ah(end.pd, &path), EINVAL);
	end_close(&end);
}

static void objects_in_use(void)
{
	struct pair p;

	pair_open(&p);
	check_eq(ibv_dealloc_pd(p.server.pd), EBUSY);
	check_eq(ibv_destroy_cq(p.server.cq), EBUSY);
	if (!is_xrc())
		check_eq(ibv_destroy_srq(p.server.srq), EBUSY);
	transfer(&p, IBV_WR_SEND, 100);
	pair_close(&p);
}

static const struct test_case cases[] = {
	CASE(attribute_values, RC),
	CASE(transitions, RC | XRC | UC | UD),
	CASE(query_returns_attributes, RC),
	CASE(work_requests, RC | XRC | UC | UD | RC_EX | XRC_EX),
	CASE(bad_request_in_list, RC | XRC_EX),
	CASE(full_queues, RC | XRC_EX),
	CASE(objects, 0),
	CASE(objects_in_use, RC_SRQ | XRC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
