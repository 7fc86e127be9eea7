// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "qp.h"
#include "transport/response.h"
#include "transport/rdm.h"

#define FIRST_QPN	17
#define FIRST_SRQN	0x800001

struct qp *qps[MAX_QPS];
u32 qp_count;

static struct rq *rqs[2 * MAX_QPS];
static u32 rq_count;
static bool use_ipv6;

void qps_reset(void)
{
	qp_count = 0;
	rq_count = 0;
	use_ipv6 = chance(50);
}

/* A PD or an XRC domain: the engine only compares them. */
const void *domain_new(void)
{
	return sim_alloc(1);
}

struct rq *rq_new(const void *pd, const void *xrcd)
{
	struct rq *rq = sim_alloc(sizeof(*rq));

	CHECK(rq_count < ARRAY_SIZE(rqs));
	rq->pd = pd;
	rq->xrcd = xrcd;
	rq->srqn = FIRST_SRQN + rq_count;
	rqs[rq_count++] = rq;
	return rq;
}

struct rq *srq_find(u32 srqn)
{
	u32 index = srqn - FIRST_SRQN;

	return index < rq_count && !rqs[index]->destroyed ? rqs[index] : NULL;
}

static void assign_gid(struct qp *qp)
{
	static const u8 ipv4[SXRC_GID_SIZE] = { [10] = 0xff, 0xff, 192, 0, 2 };
	static const u8 ipv6[SXRC_GID_SIZE] = { 0x20, 0x01, 0x0d, 0xb8 };

	memcpy(qp->gid, use_ipv6 ? ipv6 : ipv4, SXRC_GID_SIZE);
	qp->gid[SXRC_GID_SIZE - 1] = qp->e.qpn;
}

void qp_keep_responses(struct qp *qp, u32 count)
{
	sxrc_response_keep_in(&qp->e.responder, sim_alloc(count * sizeof(struct sxrc_response)), count);
}

static struct qp *create(enum sxrc_service service, u32 max_peers)
{
	struct qp *qp = sim_alloc(sizeof(*qp));
	struct sxrc_engine *e = &qp->e;

	CHECK(qp_count < MAX_QPS);
	e->service = service;
	e->qpn = FIRST_QPN + qp_count;
	e->pd = domain_new();
	e->link_mtu = SXRC_MAX_MTU;
	e->has_rq = service != SXRC_XRC;
	if (e->has_rq)
		qp->rq = rq_new(e->pd, NULL);

	e->sq.size = SQ_DEPTH;
	e->sq.max_sge = BUFFER_SGES;
	e->sq.max_inline = MAX_INLINE;
	e->sq.stride = (sizeof(struct sxrc_wr) + MAX_INLINE + 7) & ~7;
	e->sq.slots = sim_alloc(e->sq.size * e->sq.stride);
	qp_keep_responses(qp, USUAL_DEPTH);
	if (service == SXRC_RDM)
		sxrc_rdm_init(e, sim_alloc(sxrc_rdm_size(max_peers, SQ_DEPTH)), max_peers);

	assign_gid(qp);
	qps[qp_count++] = qp;
	qp_set_state(qp, IB_QPS_RESET);
	return qp;
}

/* A QP in RESET, with an address, a PD and queues of its own. */
struct qp *qp_new(enum sxrc_service service)
{
	return create(service, 4);
}

/* A reliable datagram QP, ready for use. */
struct qp *qp_new_rdm(u32 max_peers)
{
	struct qp *qp = create(SXRC_RDM, max_peers);

	qp_start(qp);
	return qp;
}

/* Receive through an SRQ of another PD. An XRC QP becomes a target. */
void qp_use_srq(struct qp *qp)
{
	qp->e.has_rq = false;
	qp->e.has_srq = true;
	if (qp->e.service == SXRC_XRC) {
		qp->e.pd = NULL;
		qp->e.sq = (struct sxrc_send_queue) {};
		qp->xrcd = domain_new();
	}
	qp->rq = rq_new(domain_new(), qp->xrcd);
}

void qp_set_state(struct qp *qp, enum ib_qp_state state)
{
	if (state == IB_QPS_RESET) {
		qp->taken = qp->posted;
		qp->freed = qp->posted;
		if (qp->e.has_rq)
			qp->rq->consumer = qp->rq->producer;
	}
	qp->e.now = sim_now;
	sxrc_engine_set_state(&qp->e, state);
	qp->runnable = true;
}

/* Half of all connections wrap their PSNs early on. */
static u32 random_psn(void)
{
	return (chance(50) ? -random_below(64) : random_u64()) & SXRC_24_BITS;
}

/* Take a QP from RESET to RTS. A datagram QP needs nothing more. */
void qp_start(struct qp *qp)
{
	qp->e.attr.qkey = QKEY;
	qp_set_state(qp, IB_QPS_INIT);
	qp_set_state(qp, IB_QPS_RTR);
	sxrc_engine_set_send_psn(&qp->e, random_psn());
	qp_set_state(qp, IB_QPS_RTS);
}

struct sxrc_path qp_path(const struct qp *from, const struct qp *to)
{
	struct sxrc_path path = { .hop_limit = 64 };

	memcpy(path.local, from->gid, SXRC_GID_SIZE);
	memcpy(path.remote, to->gid, SXRC_GID_SIZE);
	return path;
}

static void connect_to(struct qp *qp, struct qp *peer, u32 mtu)
{
	if (!sxrc_engine_is_datagram(&qp->e))
		qp->e.attr = (struct sxrc_attributes) {
			.path = qp_path(qp, peer),
			.dest_qpn = peer->e.qpn,
			.mtu = mtu,
			.rights = ALL_RIGHTS,
			.timeout = 12,
			.retry_cnt = 7,
			.rnr_retry = 7,
			.min_rnr_timer = 12,
			.max_rd_atomic = USUAL_DEPTH,
			.max_dest_rd_atomic = USUAL_DEPTH,
		};
	else
		qp->e.link_mtu = mtu;
	qp_start(qp);
	peer->e.responder.expected_psn = qp->e.sq.psn;
}

void pair_connect(struct pair p, u32 mtu)
{
	connect_to(p.a, p.b, mtu);
	connect_to(p.b, p.a, mtu);
}

struct pair pair_new(enum sxrc_service service, u32 mtu)
{
	struct pair p;

	p.a = qp_new(service);
	p.b = qp_new(service);
	if (service == SXRC_XRC)
		qp_use_srq(p.b);
	pair_connect(p, mtu);
	return p;
}

void wqe_address(struct sxrc_send_wqe *wqe, const struct qp *to)
{
	if (to->e.service == SXRC_XRC)
		wqe->srqn = to->rq->srqn;
	if (!sxrc_engine_is_datagram(&to->e))
		return;
	wqe->datagram.ah = to->e.qpn;
	wqe->datagram.qpn = to->e.qpn;
	wqe->datagram.qkey = QKEY;
}

bool qp_has_room(const struct qp *qp)
{
	return qp->posted - qp->freed < SQ_DEPTH;
}

/* Without @local, the request keeps its count and has a body of zeros. */
void qp_post(struct qp *qp, struct sxrc_send_wqe wqe, const struct buffer *local)
{
	struct posted_send *slot = &qp->sq[qp->posted % SQ_DEPTH];

	CHECK(qp_has_room(qp));
	*slot = (struct posted_send) { .wqe = wqe };
	if (local && wqe.flags & SXRC_SEND_INLINE) {
		slot->wqe.count = local->length;
		memcpy(slot->body, buffer_contents(local), local->length);
	} else if (local) {
		slot->wqe.count = local->count;
		memcpy(slot->body, local->sges, sizeof(local->sges));
	}
	sim_trace("QP %u posts request %llu: opcode %u, flags 0x%x, %u bytes", qp->e.qpn,
		  wqe.wr_id, wqe.opcode, wqe.flags, local ? local->length : 0);
	qp->posted++;
	qp->runnable = true;
}

/* As with the real queues, this does not wake the QP. */
void rq_post(struct rq *rq, u64 wr_id, const struct buffer *buffer)
{
	CHECK(rq->producer - rq->consumer < RQ_DEPTH);
	rq->slots[rq->producer % RQ_DEPTH].wr_id = wr_id;
	rq->slots[rq->producer++ % RQ_DEPTH].buffer = *buffer;
}

const struct sxrc_cqe *cq_poll(struct cq *cq)
{
	if (cq->consumer == cq->producer)
		return NULL;
	cq->was_solicited = cq->solicited[cq->consumer % CQ_DEPTH];
	return &cq->entries[cq->consumer++ % CQ_DEPTH];
}
