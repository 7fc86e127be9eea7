// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finding the other end of a connection on this host, so that the two can be compared. */
#include <linux/nsproxy.h>

#include "verbs/verbs.h"

/* A connection as the QP that asks sees it. */
struct connection {
	struct sxrc_path path;
	u32 qpn;
	u32 dest_qpn;
};

static bool has_address(struct sxrc_device *dev, const u8 *address)
{
	const struct sxrc_gid *gid;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(gid, &dev->port.gids, node)
		found |= !memcmp(gid->address, address, SXRC_GID_SIZE);
	rcu_read_unlock();
	return found;
}

static bool leads_back(const struct sxrc_attributes *peer, const struct connection *c)
{
	return peer->dest_qpn == c->qpn && !memcmp(peer->path.remote, c->path.local, SXRC_GID_SIZE);
}

static void describe(struct sxrc_qp *qp, const struct connection *c,
		     struct sxrc_query_peer_resp *resp)
{
	const struct sxrc_ib_qp *handle = to_sxrc_ib_qp(qp->ibqp);
	const struct sxrc_engine *e = &qp->engine;

	lockdep_assert_held(&qp->dev->qps_lock);
	/* A PSN is for its own user, as in the record of failures. */
	if (!uid_eq(handle->creator, current_euid())) {
		resp->presence = SXRC_PEER_ELSEWHERE;
		return;
	}

	sxrc_ib_qp_stop(qp->ibqp);
	resp->presence = SXRC_PEER_UNCONNECTED;
	if (leads_back(&e->attr, c)) {
		resp->presence = SXRC_PEER_CONNECTED;
		resp->mtu = e->attr.mtu;
		resp->rq_psn = handle->first_rq_psn;
		resp->max_dest_rd_atomic = e->attr.max_dest_rd_atomic;
		resp->peer_refusal = e->responder.failure;
	}
	sxrc_ib_qp_resume(qp->ibqp);
}

/* Returns whether the search is over. Devices may share an address, but not a QP number. */
static bool search(struct sxrc_device *dev, const struct connection *c,
		   struct sxrc_query_peer_resp *resp)
{
	struct sxrc_qp *qp;

	if (!rdma_dev_access_netns(&dev->ibdev, current->nsproxy->net_ns) ||
	    !has_address(dev, c->path.remote))
		return false;

	mutex_lock(&dev->qps_lock);
	qp = xa_load(&dev->qps, c->dest_qpn);
	if (qp)
		describe(qp, c, resp);
	else
		resp->presence = SXRC_PEER_GONE;
	mutex_unlock(&dev->qps_lock);
	return qp;
}

/* Only one QP is stopped at a time, because the peer may be asking about this one. */
void sxrc_query_peer(struct ib_qp *ibqp, struct sxrc_query_peer_resp *resp)
{
	struct sxrc_qp *qp = sxrc_ib_qp_stop(ibqp);
	struct sxrc_device *dev;
	unsigned long index = 0;
	struct connection c;
	bool over = false;

	if (!qp)
		return;
	c = (struct connection) { qp->engine.attr.path, qp->engine.qpn, qp->engine.attr.dest_qpn };
	resp->own_refusal = qp->engine.responder.failure;
	sxrc_ib_qp_resume(ibqp);

	while (!over && (dev = sxrc_device_next(&index))) {
		over = search(dev, &c, resp);
		ib_device_put(&dev->ibdev);
	}
}
