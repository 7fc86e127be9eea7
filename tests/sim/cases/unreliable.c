// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The model of UC and UD: a message arrives whole or not at all, more than once
 * only if the network duplicates, and always if the network is faultless.
 */
#include "network.h"
#include "plan.h"

#define MTU		256
#define MESSAGES	40
#define RECEIVES	(2 * MESSAGES)

struct message {
	struct sxrc_send_wqe wqe;
	struct buffer local;
	const u8 *data;		/* starts with the message's number */
	struct region *remote;	/* of a WRITE */
	bool bad;
	bool sent;
	u32 arrivals;
};

struct exchange {
	struct pair pair;
	u32 prefix;		/* bytes before a received message */
	u32 max_length;
	struct message messages[MESSAGES];
	struct buffer receives[RECEIVES];
	u32 posted, completed, received;
	bool stopped;
};

static void compose(struct exchange *x, u8 number)
{
	struct message *m = &x->messages[number];
	struct qp *a = x->pair.a, *b = x->pair.b;
	bool write = a->e.service == SXRC_UC && chance(40);
	u32 length = min(random_length(MTU, x->max_length / MTU) ?: 1, x->max_length);

	m->local = buffer_new(a->e.pd, length);
	buffer_store(&m->local, &number, 1);
	m->data = buffer_contents(&m->local);
	m->wqe = (struct sxrc_send_wqe) {
		.wr_id = number,
		.opcode = (write ? SXRC_WR_WRITE : SXRC_WR_SEND) + chance(50),
		.flags = SXRC_SEND_SIGNALED,
		.immediate = number,
	};
	wqe_address(&m->wqe, b);
	if (write) {
		m->remote = region_new(b->e.pd, length, ALL_RIGHTS);
		m->wqe.rkey = m->remote->key;
		m->wqe.addr = m->remote->map.iova;
	}
	m->bad = chance(2);
	if (m->bad)
		m->local.region->valid = false;
	else if (length <= MAX_INLINE && chance(30))
		m->wqe.flags |= SXRC_SEND_INLINE;
}

/* A bad request stops the send queue, and it flushes until it is started again. */
static void poll_sends(struct exchange *x)
{
	struct qp *a = x->pair.a;
	const struct sxrc_cqe *cqe;

	while ((cqe = cq_poll(&a->cq))) {
		struct message *m = &x->messages[x->completed];

		CHECK_EQ(cqe->wr_id, x->completed++);
		CHECK_EQ(cqe->reason, x->stopped ? SXRC_REASON_FLUSHED :
				      m->bad ? SXRC_REASON_LKEY_UNKNOWN : SXRC_OK);
		m->sent = !cqe->reason;
		x->stopped = cqe->reason;
		region_scramble(m->local.region);
	}
	CHECK_EQ(a->e.state, x->stopped ? IB_QPS_SQE : IB_QPS_RTS);
	if (x->stopped && x->completed == x->posted) {
		qp_set_state(a, IB_QPS_RTS);
		x->stopped = false;
	}
}

static void check_grh(const struct exchange *x, const u8 *grh)
{
	struct sxrc_path path, expected = qp_path(x->pair.b, x->pair.a);

	sxrc_ip_parse(&path, grh[0] ? grh : grh + SXRC_GRH_SIZE - SXRC_IPV4_SIZE);
	CHECK(sxrc_path_same_ends(&path, &expected));
}

static struct message *check_arrival(struct exchange *x, const struct sxrc_cqe *cqe)
{
	struct buffer *receive = &x->receives[x->received];
	struct message *m;
	const u8 *data;

	CHECK_EQ(cqe->wr_id, x->received++);
	region_accept(receive->region);
	/* A shared receive goes back to its program when its message is broken off. */
	if (cqe->reason && x->pair.b->e.has_srq && !x->prefix && !network_is_faultless()) {
		CHECK_EQ(cqe->status, IB_WC_REM_INV_REQ_ERR);
		return NULL;
	}
	CHECK_EQ(cqe->reason, SXRC_OK);
	CHECK_EQ(cqe->src_qp, x->pair.a->e.qpn);
	CHECK_EQ(!!(cqe->flags & IB_WC_GRH), !!x->prefix);
	data = buffer_contents(receive);

	m = &x->messages[cqe->flags & IB_WC_WITH_IMM ? cqe->immediate : data[x->prefix]];
	CHECK(m < x->messages + MESSAGES && m->sent);
	CHECK_EQ(cqe->byte_len, x->prefix + m->local.length);
	CHECK_EQ(cqe->opcode, m->remote ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV);
	if (!m->remote)
		CHECK(!memcmp(data + x->prefix, m->data, m->local.length));
	if (x->prefix)
		check_grh(x, data);
	m->arrivals++;
	return m;
}

/* Of a WRITE that lost packets, some bytes may have been placed. */
static void check_write(const struct message *m)
{
	u8 *actual = sim_alloc(m->local.length);
	bool whole = m->arrivals || (m->sent && network_is_faultless());

	region_read(m->remote, actual);
	for (u32 i = 0; i < m->local.length; i++)
		if (whole || (m->sent && actual[i] == m->data[i]))
			m->remote->shadow[i] = m->data[i];
}

static void check_arrivals(struct exchange *x)
{
	struct message *m, *previous = NULL;
	const struct sxrc_cqe *cqe;

	for (; (cqe = cq_poll(&x->pair.b->rq->cq)); previous = m ?: previous) {
		m = check_arrival(x, cqe);
		CHECK(network.reordering || !previous || !m || m >= previous);
	}
	CHECK(!x->pair.b->e.has_srq || !x->pair.b->e.receive.taken || x->pair.b->e.message.open);
	/* A receive that a broken message had begun to fill is still held. */
	if (x->pair.b->e.receive.taken)
		region_accept(x->receives[x->received].region);

	for (m = x->messages; m < x->messages + MESSAGES; m++) {
		CHECK(m->arrivals <= (network.duplication ? 2 : 1));
		if (network_is_faultless())
			CHECK_EQ(m->arrivals, m->sent && m->wqe.opcode != SXRC_WR_WRITE);
		if (m->remote)
			check_write(m);
	}
}

static void simulate(enum sxrc_service service, u32 prefix, u32 max_length)
{
	struct exchange *x = sim_alloc(sizeof(*x));
	u64 give_up = sim_now + SECONDS;

	network_randomise();
	paging_randomise();
	/* A packet that is dropped for lack of memory would be a loss like any other. */
	paging.on &= !network.hold_failure && paging.most_delay < MS;
	x->pair = pair_new(service, MTU);
	x->prefix = prefix;
	x->max_length = max_length;
	if (chance(30))
		qp_use_srq(x->pair.b);
	for (u32 i = 0; i < MESSAGES; i++)
		compose(x, i);
	for (u32 i = 0; i < (network.duplication ? RECEIVES : MESSAGES + 1); i++) {
		x->receives[i] = buffer_new(x->pair.b->rq->pd, prefix + max_length);
		rq_post(x->pair.b->rq, i, &x->receives[i]);
	}

	while (x->completed < MESSAGES) {
		for (u32 n = random_below(4); n && x->posted < MESSAGES; n--) {
			struct message *m = &x->messages[x->posted];

			if (!qp_has_room(x->pair.a))
				break;
			qp_post(x->pair.a, m->wqe, &m->local);
			x->posted++;
		}
		run_step(sim_now + LATENCY);
		poll_sends(x);
		CHECK(sim_now < give_up);
	}

	run_for(SECONDS);
	check_arrivals(x);
	CHECK_EQ(x->pair.b->e.state, IB_QPS_RTS);
	CHECK_EQ(COUNTER(x->pair.b, TX_PACKETS), 0);
	regions_check();
}

MODEL(uc, 1000)
{
	simulate(SXRC_UC, 0, 4 * MTU);
}

MODEL(ud, 500)
{
	simulate(SXRC_UD, SXRC_GRH_SIZE, MTU);
}
