/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Reliable datagrams: one QP exchanges messages of up to one MTU with any number
 * of peers, each exactly once and in any order. docs/rdm.md has the protocol.
 *
 * A sender opens a flow to each peer, and gets a random cookie for it. The
 * receiver delivers only under a cookie that it remembers, together with the PSNs
 * seen under it. So whatever either end forgets, no message arrives twice.
 */
#ifndef SXRC_TRANSPORT_RDM_H
#define SXRC_TRANSPORT_RDM_H

#include "transport/wr.h"

/* For engine.c, which has set up e->sq. */
size_t sxrc_rdm_size(u32 max_peers, u32 sq_size);
void sxrc_rdm_init(struct sxrc_engine *e, void *zeroed, u32 max_peers);
void sxrc_rdm_release(struct sxrc_engine *e);
void sxrc_rdm_reset(struct sxrc_engine *e);

/* For service.c. */
void sxrc_rdm_receive(struct sxrc_engine *e, struct sxrc_descriptor *d);
enum sxrc_progress sxrc_rdm_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
				    u32 max_packets);
bool sxrc_rdm_take_back(struct sxrc_engine *e, const struct sxrc_descriptor *d);
bool sxrc_rdm_respond(struct sxrc_engine *e, struct sxrc_outgoing *out, u32 max_packets);
bool sxrc_rdm_flush(struct sxrc_engine *e);
u64 sxrc_rdm_deadline(const struct sxrc_engine *e);
void sxrc_rdm_timeout(struct sxrc_engine *e);

#endif /* SXRC_TRANSPORT_RDM_H */
