/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The protocol engine of one QP. It knows nothing of the kernel: it takes no
 * lock, allocates nothing, and is told the time. Whatever else it needs comes
 * through the functions of env.h, which the simulator supplies as well.
 *
 * There are three ways in: receive a descriptor, handle a time-out, and produce
 * the next descriptor. Only the last transmits, so after either of the others
 * the caller produces until the engine says what it waits for. One caller at a time.
 */
#ifndef SXRC_TRANSPORT_ENGINE_H
#define SXRC_TRANSPORT_ENGINE_H

#include "transport/descriptor.h"
#include "transport/ecn.h"
#include "transport/message.h"
#include "transport/reason.h"
#include "transport/requester.h"
#include "transport/responder.h"
#include "transport/service.h"
#include "transport/stall.h"

#define SXRC_NEVER U64_MAX

/* The ACK time-out is 4.096 us * 2^timeout. */
#define SXRC_TIMEOUT_UNIT 4096ULL

struct sxrc_rdm;

/* What modify_qp sets. It changes only between calls into the engine. */
struct sxrc_attributes {
	struct sxrc_path path;
	u32 dest_qpn;
	u32 qkey;
	u32 mtu;		/* in bytes */
	u32 rights;		/* enum sxrc_access_flags */
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	bool notify_drained;
};

/* What a QP is created with. */
struct sxrc_engine_config {
	enum sxrc_service service;
	u32 qpn;
	const void *pd;		/* NULL for an XRC target: it uses the SRQ's */
	u32 max_send_wr;	/* a power of two, or zero for an XRC target */
	u32 max_send_sge;
	u32 max_inline;		/* no less than the scatter list takes */
	u32 max_peers;		/* of reliable datagrams */
	bool has_rq;
	bool has_srq;		/* also set for an XRC target */
	bool signal_all;
	bool in_kernel;
};

/* The key or SRQ number that the failure being explained is about. */
struct sxrc_suspect {
	u32 number;
	const void *pd;		/* that a key should have had */
};

struct sxrc_engine {
	/* Fixed at creation. */
	enum sxrc_service service;
	const struct sxrc_service_info *info;
	u32 qpn;
	const void *pd;
	bool has_rq;
	bool has_srq;
	bool signal_all;
	bool in_kernel;
	struct sxrc_rdm *rdm;

	struct sxrc_attributes attr;

	/* The caller keeps these current. */
	u32 link_mtu;		/* the most payload that the port carries */
	bool go_back_n;		/* recover as an adapter does, and hold nothing */
	u64 now;		/* in ns */

	enum ib_qp_state state;
	bool established;	/* a request has arrived */
	bool announced;		/* the last WQE was reached, or the SQ drained */
	struct sxrc_send_queue sq;
	struct sxrc_share share;	/* of a connected QP */
	atomic_t grants;		/* that pipes have made to it while it was away */
	struct sxrc_ecn ecn;
	struct sxrc_stall stall;
	struct sxrc_requester requester;
	struct sxrc_responder responder;
	struct sxrc_message message;
	struct sxrc_receive receive;
	/* Enough for most programs; a deeper responder is given more. */
	struct sxrc_response first_responses[16];
	struct sxrc_suspect suspect;
};

/* The caller provides zeroed memory of that size, and frees it after the engine. */
size_t sxrc_engine_size(const struct sxrc_engine_config *config);
void sxrc_engine_init(struct sxrc_engine *e, const struct sxrc_engine_config *config, void *memory);
/* Before its memory goes: let go of its pipes, and of what it holds. */
void sxrc_engine_release(struct sxrc_engine *e);

void sxrc_engine_receive(struct sxrc_engine *e, struct sxrc_descriptor *d);
void sxrc_engine_timeout(struct sxrc_engine *e);
enum sxrc_progress sxrc_engine_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
				       u32 max_packets);
bool sxrc_engine_take_back(struct sxrc_engine *e, const struct sxrc_descriptor *d);

bool sxrc_engine_set_path(struct sxrc_engine *e, const struct sxrc_path *path);
void sxrc_engine_set_state(struct sxrc_engine *e, enum ib_qp_state state);
void sxrc_engine_set_send_psn(struct sxrc_engine *e, u32 psn);
void sxrc_engine_fail(struct sxrc_engine *e, enum sxrc_reason reason);

/* For the transports. */
void sxrc_engine_describe(struct sxrc_engine *e, struct sxrc_outgoing *out, u8 opcode, u32 psn);

/* The hold whose gap has been filled, if any. */
static inline struct sxrc_hold *sxrc_engine_due_hold(struct sxrc_engine *e)
{
	if (sxrc_hold_is_due(&e->responder.hold, e->responder.expected_psn))
		return &e->responder.hold;
	if (sxrc_hold_is_due(&e->requester.hold, e->requester.unacked_psn))
		return &e->requester.hold;
	return NULL;
}

/* When sxrc_engine_timeout() is next due. Calling it earlier does no harm. */
static inline u64 sxrc_engine_deadline(const struct sxrc_engine *e)
{
	if (!e->info->deadline || e->state == IB_QPS_ERR)
		return SXRC_NEVER;
	return min(e->info->deadline(e), e->stall.patience_ends_at);
}

#endif /* SXRC_TRANSPORT_ENGINE_H */
