/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Explicit congestion notification. A switch marks a packet that it has had to queue, the
 * receiver tells the sender with a CNP, and the sender's pipe shrinks its window.
 */
#ifndef SXRC_TRANSPORT_ECN_H
#define SXRC_TRANSPORT_ECN_H

#include "transport/descriptor.h"

struct sxrc_ecn {
	bool owes_cnp;
	u64 quiet_until;
};

void sxrc_ecn_take_mark(struct sxrc_engine *e, const struct sxrc_packet *p);
void sxrc_ecn_take_cnp(struct sxrc_engine *e, const struct sxrc_descriptor *d);
void sxrc_ecn_describe(struct sxrc_engine *e, struct sxrc_outgoing *out);

#endif /* SXRC_TRANSPORT_ECN_H */
