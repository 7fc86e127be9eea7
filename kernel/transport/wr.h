/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Work requests (WRs) of the send queue. The engine copies each out of the mapped
 * queue, validates the copy once, and from then on uses nothing else.
 */
#ifndef SXRC_TRANSPORT_WR_H
#define SXRC_TRANSPORT_WR_H

#include "transport/descriptor.h"
#include "transport/reason.h"

/*
 * How a step of producing ends. Either the caller asks again, or it is told what the
 * QP is waiting for, and need not ask before that has happened. A packet or a verb
 * can change any of these.
 */
enum sxrc_progress {
	SXRC_PRODUCED,		/* send the descriptor, and ask again */
	SXRC_RECALLED,		/* it has received the descriptor, which was held; ask again */
	SXRC_AGAIN,		/* nothing to send, but ask again */

	SXRC_WAIT_POST,		/* the program has nothing more posted */
	SXRC_WAIT_WINDOW,	/* an ACK or a response must come first, here or in its pipe */
	SXRC_WAIT_TIME,		/* it is pausing, until its deadline */
	SXRC_WAIT_LINK,		/* the interface has enough queued */
	SXRC_WAIT_PAGE,		/* the next request's data is being paged in */
	SXRC_WAIT_VERB,		/* it takes no requests in this state, or has no send queue */
};

static inline bool sxrc_is_waiting(enum sxrc_progress progress)
{
	return progress >= SXRC_WAIT_POST;
}

enum sxrc_wr_kind {
	SXRC_KIND_DATA,		/* SEND and WRITE: an ACK completes them */
	SXRC_KIND_RD_ATOMIC,	/* READ and the like: they need their own response */
	SXRC_KIND_LOCAL,	/* changes a key; sends nothing */
};

struct sxrc_wr {
	u32 psn;		/* the first; all 32 bits count */
	u32 psns;		/* none if it is local or invalid */
	u32 length;
	u16 failure;		/* enum sxrc_reason, to report when its turn comes */
	u8 kind;
	bool done : 1;		/* it only awaits its turn to complete */
	bool refused : 1;	/* by the peer: @failure is reported even in a flush */
	struct sxrc_send_wqe wqe;
	u8 body[];		/* scatter list or inline data */
};

/* The requests in progress: a ring of private copies, in posting order. */
struct sxrc_send_queue {
	void *slots;		/* NULL for an XRC target */
	u32 size;		/* a power of two */
	u32 stride;
	u32 max_sge;
	u32 max_inline;

	u32 head;		/* the oldest that has not completed */
	u32 next;		/* the one to transmit */
	u32 tail;		/* where the next one taken goes */
	u32 psn;		/* and its PSN */
};

static inline struct sxrc_wr *sxrc_sq_at(const struct sxrc_send_queue *sq, u32 index)
{
	return sq->slots + (size_t)(index & (sq->size - 1)) * sq->stride;
}

static inline u32 sxrc_wr_end_psn(const struct sxrc_wr *wr)
{
	return wr->psn + wr->psns;
}

/* A page that is absent only delays a request. */
static inline void sxrc_wr_set_failure(struct sxrc_wr *wr, enum sxrc_reason reason)
{
	if (reason != SXRC_REASON_PAGE_ABSENT)
		wr->failure = reason;
}

static inline u32 sxrc_wqe_body_size(const struct sxrc_send_wqe *wqe)
{
	return wqe->count * (wqe->flags & SXRC_SEND_INLINE ? 1 : sizeof(struct sxrc_sge));
}

static inline const struct sxrc_sge *sxrc_wr_sges(const struct sxrc_wr *wr)
{
	return (const struct sxrc_sge *)wr->body;
}

static inline u32 sxrc_packets_for(u32 length, u32 mtu)
{
	return length ? DIV_ROUND_UP(length, mtu) : 1;
}

const char *sxrc_wr_name(const struct sxrc_wr *wr);
u32 sxrc_wr_qkey(const struct sxrc_engine *e, const struct sxrc_wr *wr);
bool sxrc_wr_take(struct sxrc_engine *e, struct sxrc_wr *wr);
enum sxrc_reason sxrc_wr_describe(struct sxrc_engine *e, const struct sxrc_wr *wr,
				    struct sxrc_outgoing *out, u32 skip, u32 count);
enum sxrc_reason sxrc_wr_execute(struct sxrc_engine *e, const struct sxrc_wr *wr);
void sxrc_wr_complete(struct sxrc_engine *e, const struct sxrc_wr *wr,
			enum sxrc_reason reason);

struct sxrc_wr *sxrc_sq_current(struct sxrc_engine *e);
enum sxrc_progress sxrc_sq_wait(const struct sxrc_engine *e);
void sxrc_sq_retire(struct sxrc_engine *e, enum sxrc_reason reason);
bool sxrc_sq_flush(struct sxrc_engine *e);

#endif /* SXRC_TRANSPORT_WR_H */
