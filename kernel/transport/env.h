/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the engine needs from its surroundings. The module implements these in
 * runtime/env.c, and the simulator has its own. None sleeps or calls back into
 * the engine.
 */
#ifndef SXRC_TRANSPORT_ENV_H
#define SXRC_TRANSPORT_ENV_H

#include "mem/access.h"
#include "transport/engine.h"

/*
 * Copy the next posted request, with as much of its scatter list or inline data
 * as a slot can hold. Return 0, -EAGAIN if there is none, or -EIO if the queue
 * is corrupt, as one is whose receive claims more entries than fit.
 * @srqn matters only to an XRC target. A receive with room for less than @length
 * bytes is copied too, but stays in its queue, and the result is -EMSGSIZE.
 */
int sxrc_env_take_send(struct sxrc_engine *e, struct sxrc_wr *wr);
int sxrc_env_take_receive(struct sxrc_engine *e, u32 srqn, u32 length,
			  struct sxrc_receive *receive);

/* How many receives a datagram QP's queue has given out, to any QP. It wraps. */
u32 sxrc_env_receives_taken(struct sxrc_engine *e);

/*
 * Both return false if the CQ has overrun. The first frees one slot of the send
 * queue, and takes a NULL @cqe for a request that was not signalled.
 */
bool sxrc_env_complete_send(struct sxrc_engine *e, struct sxrc_cqe *cqe);
bool sxrc_env_complete_receive(struct sxrc_engine *e, u32 srqn, struct sxrc_cqe *cqe,
			       bool solicited);

/*
 * Find the PD of the QP's SRQ or, for an XRC target, of SRQ @srqn. Return 0,
 * -ENOENT, or -EXDEV if that SRQ is in another XRC domain.
 */
int sxrc_env_find_srq(struct sxrc_engine *e, u32 srqn, const void **pd);
bool sxrc_env_find_path(struct sxrc_engine *e, u32 ah, struct sxrc_path *path);

/*
 * A span lasts until the engine returns and its descriptor has been sent. One
 * for remote access also ends at the next remote access or change to a key.
 */
enum sxrc_verdict sxrc_env_access(struct sxrc_engine *e, struct sxrc_access *access,
				  struct sxrc_span *span);

/*
 * Give pages to a span that was granted SXRC_ON_DEMAND; it may have been shortened. The
 * program cannot lose them before the QP's turn ends. After SXRC_ABSENT a call of
 * sxrc_stall_resume() is bound to come, and the @ahead bytes that follow may be there too.
 */
enum sxrc_verdict sxrc_env_find_pages(struct sxrc_engine *e, const struct sxrc_access *access,
				      struct sxrc_span *span, u32 ahead);

/* These return NULL, or why they refuse, in words that follow "because". */
const char *sxrc_env_bind(struct sxrc_engine *e, const struct sxrc_send_wqe *wqe);
const char *sxrc_env_invalidate(struct sxrc_engine *e, const void *pd, u32 key, bool remote);

/*
 * Set @share's pipe for @path, and its guess of the link. Returns false if memory is short.
 * Leaving takes a share that has given everything back.
 */
bool sxrc_env_find_pipe(struct sxrc_engine *e, const struct sxrc_path *path,
			struct sxrc_share *share);
void sxrc_env_leave_pipe(struct sxrc_engine *e, struct sxrc_share *share);
/* Call sxrc_pipe_settle(), which may wake other QPs. */
void sxrc_env_settle(struct sxrc_engine *e, struct sxrc_share *share, u32 flight,
		     struct sxrc_demand demand);

/* Whether the pipe has had answers since @since, but only to what left before @sent_at. */
bool sxrc_env_pipe_is_behind(const struct sxrc_share *share, u64 sent_at, u64 since);

/* Keep the contents of @d, which is being received. Returns NULL if there is no room. */
struct sxrc_early *sxrc_env_keep(struct sxrc_engine *e, const struct sxrc_descriptor *d);
/* Describe it in @room, as it arrived. That lasts until it is discarded. */
void sxrc_env_unpack(struct sxrc_early *early, struct sxrc_outgoing *room);
void sxrc_env_discard(struct sxrc_engine *e, struct sxrc_early *early);

/* Unpredictable, for what a peer must not be able to guess. */
u64 sxrc_env_random(struct sxrc_engine *e);

void sxrc_env_state_changed(struct sxrc_engine *e, enum ib_qp_state old);
void sxrc_env_event(struct sxrc_engine *e, enum ib_event_type event);
void sxrc_env_count(struct sxrc_engine *e, enum sxrc_counter counter, u32 amount);
__printf(3, 0)
void sxrc_env_record(struct sxrc_engine *e, enum sxrc_reason reason, const char *format,
		     va_list args);

#endif /* SXRC_TRANSPORT_ENV_H */
