// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Taking a QP through its states. */
#include "test.h"

struct ibv_ah_attr path_to(const struct end *end, const union ibv_gid *gid)
{
	return (struct ibv_ah_attr) {
		.grh = {
			.dgid = *gid,
			.sgid_index = end->gid_index,
			.hop_limit = 64,
			.traffic_class = options.traffic_class,
			.flow_label = options.flow_label,
		},
		.is_global = 1,
		.port_num = 1,
	};
}

static int required_attributes(enum ibv_qp_type type, enum ibv_qp_state state)
{
	const int path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	bool datagram = type == IBV_QPT_UD || type == IBV_QPT_DRIVER;

	if (state == IBV_QPS_INIT)
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTR && datagram)
		return 0;
	if (state == IBV_QPS_RTR && (type == IBV_QPT_UC || type == IBV_QPT_XRC_SEND))
		return path;
	if (state == IBV_QPS_RTR)
		return path | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (datagram || type == IBV_QPT_UC)
		return IBV_QP_SQ_PSN;
	if (type == IBV_QPT_XRC_RECV)
		return IBV_QP_SQ_PSN | IBV_QP_TIMEOUT;
	return IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
	       IBV_QP_MAX_QP_RD_ATOMIC;
}

int transition(const struct end *end, enum ibv_qp_state state, struct ibv_qp_attr *attr)
{
	*attr = (struct ibv_qp_attr) {
		.qp_state = state,
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = options.access,
		.ah_attr = path_to(end, &end->peer.gid),
		.dest_qp_num = end->peer.qpn,
		.rq_psn = options.psn,
		.sq_psn = options.psn,
		.max_dest_rd_atomic = options.rd_atomic,
		.max_rd_atomic = options.rd_atomic,
		.min_rnr_timer = options.min_rnr_timer,
		.timeout = options.timeout,
		.retry_cnt = options.retry_cnt,
		.rnr_retry = options.rnr_retry,
	};
	if (state == IBV_QPS_RTR)
		attr->path_mtu = options.mtu ?: port_of(end).active_mtu;
	return IBV_QP_STATE | required_attributes(end->qp->qp_type, state);
}

#define RESOLVE_ATTEMPTS 5

/*
 * The RDMA core gives ARP one second, which a single lost packet uses up.
 *
 * ENOBUFS is the IP stack's answer when it cannot allocate the core's route. That
 * is right only in a test that makes allocations fail at random, and says so.
 */
static bool is_unresolved(int err)
{
	return err == ETIMEDOUT || (err == ENOBUFS && setting("ALLOCATIONS_FAIL", 0));
}

void end_advance(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr;
	int mask = transition(end, state, &attr);
	int err = ETIMEDOUT;

	for (int i = 0; i < RESOLVE_ATTEMPTS && is_unresolved(err); i++)
		err = ibv_modify_qp(end->qp, &attr, mask);
	if (err)
		fail("cannot move %s's QP to state %d: %s", end->role, state, strerror(err));
}

struct ibv_ah *create_ah(struct ibv_pd *pd, struct ibv_ah_attr path)
{
	struct ibv_ah *ah = ibv_create_ah(pd, &path);

	for (int i = 1; i < RESOLVE_ATTEMPTS && !ah && is_unresolved(errno); i++)
		ah = ibv_create_ah(pd, &path);
	return must(ah);
}

void end_connect(struct end *end, struct address peer)
{
	end->peer = peer;
	if (end->qp->state != IBV_QPS_RESET)
		set_state(end->qp, IBV_QPS_RESET);
	end_advance(end, IBV_QPS_INIT);
	end_advance(end, IBV_QPS_RTR);
	end_advance(end, IBV_QPS_RTS);
	if (end->qp->qp_type != IBV_QPT_UD && end->qp->qp_type != IBV_QPT_DRIVER)
		return;

	ok(end->ah ? ibv_destroy_ah(end->ah) : 0);
	end->ah = create_ah(end->pd, path_to(end, &peer.gid));
}

void pair_connect(struct pair *pair)
{
	end_connect(&pair->client, end_address(&pair->server));
	end_connect(&pair->server, end_address(&pair->client));
}

struct ibv_qp_attr query_qp(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	ok(ibv_query_qp(qp, &attr, IBV_QP_STATE | IBV_QP_CAP, &init));
	return attr;
}

void set_state(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	ok(ibv_modify_qp(qp, &attr, IBV_QP_STATE));
}
