// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The model of reliable datagrams. A few QPs send to each other and to themselves.
 * No message may arrive twice, one that succeeded must have arrived, and one may
 * fail only for something that was done to its own peer.
 */
#include "network.h"

#define MTU		256
#define MAX_NODES	5
#define MAX_MESSAGES	250
#define RECEIVES	8

struct message {
	struct qp *from, *to;
	struct buffer local;
	const u8 *data;
	bool immediate;
	bool oversized;
	bool bad_key;
	bool abandoned;		/* its sender was reset */
	u32 completions;
	u32 arrivals;
};

struct node {
	struct qp *qp;
	struct buffer receives[RECEIVES];
	u32 receives_posted, receives_completed;
	bool restarted;
	bool died;
	bool stalled;		/* it posts no receives */
};

struct cluster {
	struct node nodes[MAX_NODES];
	u32 node_count;
	struct message messages[MAX_MESSAGES];
	u32 count, posted, unfinished;
	u32 restarts;
};

static struct node *node_of(struct cluster *c, const struct qp *qp)
{
	return &c->nodes[qp->e.qpn - c->nodes[0].qp->e.qpn];
}

/* Without an immediate, a message's first byte is its number. */
static void post_message(struct cluster *c, struct qp *from, struct qp *to)
{
	u8 number = c->posted;
	struct message *m = &c->messages[c->posted++];
	struct sxrc_send_wqe wqe = { .wr_id = number, .immediate = number };

	m->from = from;
	m->to = to;
	m->immediate = chance(50);
	m->oversized = chance(3);
	m->local = buffer_new(from->e.pd, m->oversized ? MTU :
					  random_between(!m->immediate, chance(50) ? 8 : MTU - 1));
	buffer_store(&m->local, &number, !m->immediate);
	m->data = buffer_contents(&m->local);
	m->bad_key = m->local.length && chance(2);
	m->local.region->valid = !m->bad_key;

	wqe.opcode = m->immediate ? SXRC_WR_SEND_IMM : SXRC_WR_SEND;
	wqe.flags = !m->bad_key && chance(30) ? SXRC_SEND_INLINE : 0;
	wqe_address(&wqe, to);
	qp_post(from, wqe, &m->local);
	c->unfinished++;
}

static bool is_excused(struct cluster *c, const struct message *m, enum sxrc_reason reason)
{
	const struct node *from = node_of(c, m->from), *to = node_of(c, m->to);

	switch (reason) {
	case SXRC_REASON_LKEY_UNKNOWN:
		return m->bad_key;
	case SXRC_REASON_REMOTE_INVALID:
		return m->oversized;
	case SXRC_REASON_PEER_RESTARTED:
		/* Late OPENs from two earlier lives of the sender can displace its flow. */
		return to->restarted || (from->restarted && c->restarts > 1 && network.reordering);
	case SXRC_REASON_RETRY_EXCEEDED:
		return to->died || from->died;
	case SXRC_REASON_RNR_EXCEEDED:
		return to->stalled || to->died || from->died;
	default:
		return false;
	}
}

static void check_completion(struct cluster *c, struct node *n, const struct sxrc_cqe *cqe)
{
	struct message *m = &c->messages[cqe->wr_id];

	CHECK(m->from == n->qp && !m->abandoned);
	CHECK_EQ(m->completions++, 0);
	if (!cqe->reason)
		CHECK_EQ(m->arrivals, 1);
	else if (!is_excused(c, m, cqe->reason))
		sim_fail("message %llu failed with %s", cqe->wr_id, sxrc_reasons[cqe->reason].name);
	region_scramble(m->local.region);
	c->unfinished--;
}

static void check_arrival(struct cluster *c, struct node *n, const struct sxrc_cqe *cqe)
{
	struct buffer *receive = &n->receives[n->receives_completed % RECEIVES];
	struct message *m;
	const u8 *data;

	CHECK_EQ(cqe->wr_id, n->receives_completed++);
	CHECK_EQ(cqe->reason, SXRC_OK);
	region_accept(receive->region);
	data = buffer_contents(receive);

	m = &c->messages[cqe->flags & IB_WC_WITH_IMM ? cqe->immediate : data[0]];
	CHECK(m < c->messages + c->posted && m->to == n->qp && !m->bad_key);
	CHECK_EQ(m->arrivals++, 0);
	CHECK_EQ(cqe->flags, m->immediate ? IB_WC_WITH_IMM : 0);
	CHECK_EQ(cqe->byte_len, m->local.length);
	CHECK_EQ(cqe->src_qp, m->from->e.qpn);
	CHECK(!memcmp(cqe->source_gid, m->from->gid, SXRC_GID_SIZE));
	CHECK(!memcmp(data, m->data, m->local.length));
}

static void poll(struct cluster *c)
{
	const struct sxrc_cqe *cqe;

	for (struct node *n = c->nodes; n < c->nodes + c->node_count; n++)
		while ((cqe = cq_poll(&n->qp->rq->cq)))
			check_arrival(c, n, cqe);
	for (struct node *n = c->nodes; n < c->nodes + c->node_count; n++)
		while ((cqe = cq_poll(&n->qp->cq)))
			check_completion(c, n, cqe);
}

static void post_receives(struct node *n)
{
	while (!n->stalled && n->receives_posted - n->receives_completed < RECEIVES) {
		rq_post(n->qp->rq, n->receives_posted, &n->receives[n->receives_posted % RECEIVES]);
		n->receives_posted++;
	}
}

/* A message that met a page fault may have begun to fill a receive, and never come again. */
static void accept_open_receive(struct node *n)
{
	if (n->qp->e.receive.taken) {
		CHECK(paging.on);
		region_accept(n->receives[n->qp->e.receive.wqe.wr_id % RECEIVES].region);
	}
}

static void restart(struct cluster *c, struct node *n)
{
	sim_trace("QP %u restarts", n->qp->e.qpn);
	accept_open_receive(n);
	qp_set_state(n->qp, IB_QPS_RESET);
	qp_start(n->qp);
	n->receives_completed = n->receives_posted;
	n->restarted = true;
	c->restarts++;

	for (struct message *m = c->messages; m < c->messages + c->posted; m++) {
		if (m->from == n->qp && !m->completions && !m->abandoned) {
			m->abandoned = true;
			c->unfinished--;
		}
	}
}

static void act(struct cluster *c, u32 restart_odds)
{
	struct node *n = &c->nodes[random_below(c->node_count)];
	struct qp *to = c->nodes[random_below(c->node_count)].qp;

	poll(c);
	for (u32 i = 0; i < c->node_count; i++)
		if (chance(50) || sim_now % MS == 0)
			post_receives(&c->nodes[i]);
	if (c->posted == c->count)
		return;

	for (u32 i = chance(20) ? random_below(12) : 0; i; i--)
		if (c->posted < c->count && qp_has_room(n->qp))
			post_message(c, n->qp, to);
	if (restart_odds && !random_below(restart_odds))
		restart(c, node_of(c, to));
}

static struct cluster *cluster_new(void)
{
	struct cluster *c = sim_alloc(sizeof(*c));

	c->node_count = random_between(2, MAX_NODES);
	c->count = random_between(1, chance(90) ? 60 : MAX_MESSAGES);
	for (struct node *n = c->nodes; n < c->nodes + c->node_count; n++) {
		n->qp = qp_new_rdm(c->node_count);
		n->qp->e.link_mtu = MTU;
		for (u32 i = 0; i < RECEIVES; i++)
			n->receives[i] = buffer_new(n->qp->e.pd, MTU - 1);
	}
	return c;
}

static void simulate(struct cluster *c, u32 restart_odds, struct node *doomed)
{
	u64 give_up = sim_now + 600 * SECONDS;
	u32 death = random_below(c->count);
	u32 loss, refusal;

	network_randomise();
	paging_randomise();
	loss = network.loss;
	refusal = network.refusal;
	while (c->posted < c->count || c->unfinished) {
		/* Bad luck could outlast a sender's patience, so every other second is safe. */
		network.loss = sim_now / SECONDS % 2 ? loss : 0;
		network.refusal = sim_now / SECONDS % 2 ? refusal : 0;
		if (doomed && c->posted >= death)
			doomed->qp->deaf = doomed->died = true;
		act(c, restart_odds);
		/* Programs rest longer when nothing happens, to let seconds pass quickly. */
		if (!run_step(sim_now + MS) && c->unfinished)
			run_step(sim_now + 100 * MS);
		CHECK(sim_now < give_up);
	}

	/* Stragglers must deliver nothing twice, and then all state expires. */
	for (u32 i = 0; i < c->node_count; i++)
		post_receives(&c->nodes[i]);
	run_for(31 * SECONDS);
	poll(c);
	for (u32 i = 0; i < c->node_count; i++) {
		accept_open_receive(&c->nodes[i]);
		CHECK_EQ(c->nodes[i].qp->e.state, IB_QPS_RTS);
		CHECK_EQ(sxrc_engine_deadline(&c->nodes[i].qp->e), SXRC_NEVER);
	}
	regions_check();
}

MODEL(steady, 1000)
{
	simulate(cluster_new(), 0, NULL);
}

MODEL(restarts, 10000)
{
	simulate(cluster_new(), 5 << random_below(5), NULL);
}

MODEL(dead_or_stalled_peer, 500)
{
	struct cluster *c = cluster_new();

	c->nodes[0].stalled = chance(50);
	simulate(c, 0, c->nodes[0].stalled ? NULL : &c->nodes[0]);
}
