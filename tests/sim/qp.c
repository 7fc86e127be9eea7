// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "network.h"
#include "transport/response.h"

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
	qp->gid[SXRC_GID_SIZE - 2] += qp->e.qpn >> 8;
	qp->gid[SXRC_GID_SIZE - 1] = qp->e.qpn;
}

void qp_keep_responses(struct qp *qp, u32 count)
{
	sxrc_response_keep_in(&qp->e.responder, sim_alloc(count * sizeof(struct sxrc_response)), count);
}

/* Its indices start anywhere, and often just short of wrapping. */
struct sxrc_ring ring_new(u32 slots, u32 stride)
{
	struct sxrc_ring ring = { .slots = slots, .stride = ALIGN(stride, sizeof(u64)) };

	ring.header = sim_alloc(sizeof(*ring.header) + slots * ring.stride);
	ring.index = chance(50) ? -random_below(2 * slots) : random_u64();
	ring.header->producer = ring.index;
	ring.header->consumer = ring.index;
	return ring;
}

static struct qp *create(enum sxrc_service service, u32 max_peers)
{
	struct qp *qp = sim_alloc(sizeof(*qp));
	struct sxrc_engine_config config = {
		.service = service,
		.qpn = FIRST_QPN + qp_count,
		.pd = domain_new(),
		.max_send_wr = SQ_DEPTH,
		.max_send_sge = BUFFER_SGES,
		.max_inline = MAX_INLINE,
		.max_peers = service == SXRC_RDM ? max_peers : 0,
		.has_rq = service != SXRC_XRC,
	};

	CHECK(qp_count < MAX_QPS);
	sxrc_engine_init(&qp->e, &config, sim_alloc(sxrc_engine_size(&config)));
	qp->e.link_mtu = SXRC_MAX_MTU;
	if (config.has_rq) {
		qp->rq = rq_new(config.pd, NULL);
		qp->rq->qp = qp;
		qp->rq->ring = ring_new(0, 0);
	}

	/* Tests take a request's index for its ID, so this ring starts at zero. */
	qp->sq = ring_new(SQ_DEPTH, sizeof(struct sxrc_send_wqe) + MAX_INLINE);
	sxrc_ring_produce(&qp->sq, 0);
	sxrc_schedule_init(&qp->schedule, &qp->sq, qp->rq ? &qp->rq->ring : NULL);
	qp->timer_at = SXRC_NEVER;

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
		sxrc_ring_produce(&qp->sq, qp->posted);
		sxrc_ring_discard(&qp->sq);
		qp->freed = qp->posted;
		if (qp->e.has_rq)
			qp->rq->consumer = qp->rq->producer;
	}
	qp->e.now = sim_now;
	sxrc_engine_set_state(&qp->e, state);
	qp_wake(qp, SXRC_WAKE_OTHER);
}

void qp_wake(struct qp *qp, enum sxrc_wake cause)
{
	qp->wakes |= cause;
	if (!qp->runnable && network.on_wake)
		network.on_wake(qp);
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
	struct sxrc_path path = qp_path(qp, peer);

	if (!qp->e.info->datagram)
		qp->e.attr = (struct sxrc_attributes) {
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
	CHECK(qp->e.info->datagram || sxrc_engine_set_path(&qp->e, &path));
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
	if (!to->e.info->datagram)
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
	struct sxrc_send_wqe *slot = sxrc_ring_slot(&qp->sq, qp->posted);

	CHECK(qp_has_room(qp));
	memset(slot, 0, qp->sq.stride);
	*slot = wqe;
	if (local && wqe.flags & SXRC_SEND_INLINE) {
		slot->count = local->length;
		memcpy(slot + 1, buffer_contents(local), local->length);
	} else if (local) {
		slot->count = local->count;
		memcpy(slot + 1, local->sges, sizeof(local->sges));
	}
	sim_trace("QP %u posts request %llu: opcode %u, flags 0x%x, %u bytes", qp->e.qpn,
		  wqe.wr_id, wqe.opcode, wqe.flags, local ? local->length : 0);
	qp->posted++;
	/* Under the real schedule, a post may reach the ring at the worst moment. */
	if (!network.scheduled || chance(50))
		qp_publish(qp);
}

/* The second half of posting, as the provider does it. */
void qp_publish(struct qp *qp)
{
	if (sxrc_ring_producer(&qp->sq) == qp->posted)
		return;
	sxrc_ring_produce(&qp->sq, qp->posted);
	if (network.scheduled)
		qp->ringing |= qp->sq.header->flags & SXRC_RING_DOORBELL;
	else
		qp->runnable = true;
}

void rq_post(struct rq *rq, u64 wr_id, const struct buffer *buffer)
{
	CHECK(rq->producer - rq->consumer < RQ_DEPTH);
	rq->slots[rq->producer % RQ_DEPTH].wr_id = wr_id;
	rq->slots[rq->producer++ % RQ_DEPTH].buffer = *buffer;
	if (rq->qp && rq->ring.header->flags & SXRC_RING_DOORBELL)
		rq->qp->ringing = true;
}

const struct sxrc_cqe *cq_poll(struct cq *cq)
{
	if (cq->consumer == cq->producer)
		return NULL;
	cq->was_solicited = cq->solicited[cq->consumer % CQ_DEPTH];
	return &cq->entries[cq->consumer++ % CQ_DEPTH];
}
