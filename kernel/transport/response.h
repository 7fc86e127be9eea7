/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The requests that get more than an ACK: READ, the atomics, and FLUSH. An
 * atomic is executed once and its result remembered. A READ is repeated from
 * memory, with its key checked again for every descriptor.
 */
#ifndef SXRC_TRANSPORT_RESPONSE_H
#define SXRC_TRANSPORT_RESPONSE_H

#include "transport/responder.h"

void sxrc_response_keep_in(struct sxrc_responder *r, struct sxrc_response *slots, u32 count);
enum sxrc_reason sxrc_response_prepare(struct sxrc_engine *e, const struct sxrc_packet *p,
				     u32 *psns);
void sxrc_response_repeat(struct sxrc_engine *e, const struct sxrc_packet *p);
bool sxrc_response_take_back(struct sxrc_responder *r, const struct sxrc_packet *p, u32 psn);
void sxrc_response_cancel_all(struct sxrc_responder *r);
bool sxrc_response_spans(struct sxrc_responder *r, u32 psn, u32 later);
enum sxrc_reason sxrc_response_describe(struct sxrc_engine *e, struct sxrc_outgoing *out,
				      u32 max_packets);

#endif /* SXRC_TRANSPORT_RESPONSE_H */
