/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The two links beneath the engine. The wire turns a descriptor into packets.
 * The same-device link hands it straight to the destination's engine, which
 * makes every check as usual and copies the payload once, page to page.
 */
#ifndef SXRC_RUNTIME_LINK_H
#define SXRC_RUNTIME_LINK_H

#include "runtime/qp.h"

struct sxrc_run;

/* The most packets for one descriptor: what an skb can hold. */
static inline int sxrc_link_max_burst(const struct sxrc_qp *qp)
{
	return SZ_64K / max(qp->engine.attr.mtu, 1U);
}

/* For the owner of @qp. */
void sxrc_link_send(struct sxrc_run *run, struct sxrc_qp *qp, struct sxrc_descriptor *d);
void sxrc_link_receive(struct sxrc_qp *qp, struct sxrc_descriptor *d, bool exempt);
void sxrc_link_accept(struct sxrc_qp *qp, struct sxrc_descriptor *d);

void sxrc_link_offer(struct sxrc_run *run, struct sxrc_qp *qp, struct sk_buff *skb);
const char *sxrc_link_flaw(enum sxrc_reason reason);

#endif /* SXRC_RUNTIME_LINK_H */
