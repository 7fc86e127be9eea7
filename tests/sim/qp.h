/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A simulated QP: the real engine, with a real send ring, plain arrays for its other
 * queues, and a record of all that it reports. qp.c is the program's side, and env.c
 * the engine's.
 */
#ifndef SXRC_SIM_QP_H
#define SXRC_SIM_QP_H

#include "paging.h"
#include "runtime/queue.h"
#include "runtime/schedule.h"

#define MAX_QPS		2048
#define SQ_DEPTH	32
#define RQ_DEPTH	256
#define CQ_DEPTH	256
#define USUAL_DEPTH	16	/* of READs and atomics */
#define MAX_INLINE	300
#define QKEY		0x11223344
#define REASONS		(SXRC_REASON_RKEY_UNMAPPED + 1)

struct cq {
	u32 producer, consumer;
	struct sxrc_cqe entries[CQ_DEPTH];
	bool solicited[CQ_DEPTH];
	bool was_solicited;	/* the entry polled last */
	u32 limit;		/* if set, it overruns beyond this many entries */
	bool overrun;
};

/* A receive queue or an SRQ. Either way it has its own CQ. */
struct rq {
	u32 srqn;
	const void *pd;
	const void *xrcd;
	bool destroyed;
	bool corrupt;
	struct qp *qp;		/* unless it is an SRQ */
	struct sxrc_ring ring;	/* only for its doorbell flag */
	u32 producer, consumer;
	struct {
		u64 wr_id;
		struct buffer buffer;
	} slots[RQ_DEPTH];
	struct cq cq;
};

struct qp {
	struct sxrc_engine e;
	u8 gid[SXRC_GID_SIZE];
	const void *xrcd;
	struct rq *rq;

	u32 posted, freed;
	struct sxrc_ring sq;
	struct cq cq;

	bool runnable;		/* something has happened since it was last idle */
	/* Only where the real schedule gives the turns. */
	struct sxrc_schedule schedule;
	u32 wakes;
	u64 timer_at;
	bool ringing;		/* its program has seen the flag, and is about to ring */

	bool awaits_link;
	u64 link_frees_at;
	u32 held;		/* packets that the engine holds */

	struct page_fault fault;

	bool foreign;		/* its device answers no HELLO */
	bool deaf;		/* the network drops all that is sent to it */
	struct sxrc_packet last_sent;

	u64 counters[SXRC_NUM_COUNTERS];
	u32 settlements;
	u32 events[32];
	u32 reasons[REASONS];
	char *explanations[REASONS];	/* the first of each */
};

/* @a sends requests to @b. With any service but XRC, @b can answer in kind. */
struct pair {
	struct qp *a, *b;
};

extern struct qp *qps[MAX_QPS];
extern u32 qp_count;

struct sxrc_ring ring_new(u32 slots, u32 stride);
void qps_reset(void);
const void *domain_new(void);
struct rq *rq_new(const void *pd, const void *xrcd);
struct rq *srq_find(u32 srqn);
struct qp *qp_new(enum sxrc_service service);
struct qp *qp_new_rdm(u32 max_peers);
void qp_keep_responses(struct qp *qp, u32 count);
void qp_use_srq(struct qp *qp);
void qp_set_state(struct qp *qp, enum ib_qp_state state);
void qp_start(struct qp *qp);
struct sxrc_path qp_path(const struct qp *from, const struct qp *to);
void pair_connect(struct pair p, u32 mtu);
struct pair pair_new(enum sxrc_service service, u32 mtu);

/* A QP's number serves as the address handle that leads to it. */
void wqe_address(struct sxrc_send_wqe *wqe, const struct qp *to);
bool qp_has_room(const struct qp *qp);
void qp_post(struct qp *qp, struct sxrc_send_wqe wqe, const struct buffer *local);
void qp_publish(struct qp *qp);
void qp_wake(struct qp *qp, enum sxrc_wake cause);
void rq_post(struct rq *rq, u64 wr_id, const struct buffer *buffer);
const struct sxrc_cqe *cq_poll(struct cq *cq);

static inline u64 qp_counter(const struct qp *qp, enum sxrc_counter counter)
{
	return qp->counters[counter];
}

#define COUNTER(qp, name) qp_counter(qp, SXRC_COUNT_##name)

#endif /* SXRC_SIM_QP_H */
