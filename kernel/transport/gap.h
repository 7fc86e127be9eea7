/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a responder does about a gap in its requests. It holds what comes early. To a
 * peer that repeats selectively, it then reports what it holds with every ACK. Any
 * other can only go back, so it gets a NAK, but not before the gap looks like a loss.
 */
#ifndef SXRC_TRANSPORT_GAP_H
#define SXRC_TRANSPORT_GAP_H

#include "transport/responder.h"

void sxrc_gap_take(struct sxrc_engine *e, const struct sxrc_descriptor *d);
void sxrc_gap_narrowed(struct sxrc_engine *e);
void sxrc_gap_forget(struct sxrc_engine *e);
void sxrc_gap_describe(struct sxrc_engine *e, struct sxrc_packet *ack);
void sxrc_gap_timeout(struct sxrc_engine *e);

#endif /* SXRC_TRANSPORT_GAP_H */
