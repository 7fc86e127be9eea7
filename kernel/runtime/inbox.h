/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Where packets from either link wait while their QP is busy or stopped. Inboxes are
 * bounded, and what does not fit is lost.
 */
#ifndef SXRC_RUNTIME_INBOX_H
#define SXRC_RUNTIME_INBOX_H

#include "runtime/owner.h"
#include "runtime/parcel.h"

void sxrc_inbox_add(struct sxrc_run *run, struct sxrc_qp *qp, struct sxrc_parcel *parcel);
struct sxrc_parcel *sxrc_inbox_take(struct sxrc_qp *qp);
void sxrc_inbox_close(struct sxrc_qp *qp);

/* Without the lock. Whoever adds to it just afterwards also wakes the QP. */
static inline bool sxrc_inbox_is_empty(const struct sxrc_qp *qp)
{
	return list_empty(&qp->inbox);
}

#endif /* SXRC_RUNTIME_INBOX_H */
