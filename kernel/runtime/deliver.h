/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The way from either link into an engine:
 *
 *	arrival --+-- the QP is free, or this run's --+--> fault rules --> engine
 *	          +-- else its inbox, until its turn -+
 */
#ifndef SXRC_RUNTIME_DELIVER_H
#define SXRC_RUNTIME_DELIVER_H

#include "net/receive.h"
#include "runtime/owner.h"

/* The caller has found @qp under RCU. The engine may change the descriptor. */
void sxrc_deliver(struct sxrc_run *run, struct sxrc_qp *qp, const struct sxrc_arrival *arrival);
/* For the owner. Returns how many packets the engine was given. */
int sxrc_deliver_inbox(struct sxrc_qp *qp, int quota);

/* Explain a packet for QP @qpn that has reached no engine. */
void sxrc_report_stray(struct sxrc_device *dev, u32 qpn, const struct sxrc_path *path,
		       enum sxrc_reason reason);
/* Why a link drops a packet, in words. */
const char *sxrc_link_flaw(enum sxrc_reason reason);

#endif /* SXRC_RUNTIME_DELIVER_H */
