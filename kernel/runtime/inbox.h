/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Where packets wait while their QP is busy. Both links use it: an entry is an
 * skb from the wire, or a copy of a descriptor with its payload. Inboxes are
 * bounded, and what does not fit is lost.
 */
#ifndef SXRC_RUNTIME_INBOX_H
#define SXRC_RUNTIME_INBOX_H

#include "runtime/qp.h"

struct sxrc_run;

struct sk_buff *sxrc_inbox_copy(const struct sxrc_descriptor *d);
void sxrc_inbox_add(struct sxrc_run *run, struct sxrc_qp *qp, struct sk_buff *skb);
void sxrc_inbox_close(struct sxrc_qp *qp);

/* For the QP's owner. Both return how many packets the engine was given. */
int sxrc_inbox_receive(struct sxrc_qp *qp, struct sk_buff *skb);
int sxrc_inbox_drain(struct sxrc_qp *qp, int quota);

#endif /* SXRC_RUNTIME_INBOX_H */
