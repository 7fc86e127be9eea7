/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The one mapping from a failure to its consequences: the completion status,
 * the NAK, the asynchronous event and the counter. The sentence that explains a
 * failure is written where it is detected, in the call to sxrc_explain().
 */
#ifndef SXRC_TRANSPORT_REASON_H
#define SXRC_TRANSPORT_REASON_H

#include <rdma/sxrc_reason.h>

#include "compat/base.h"
#include "counters.h"

#define SXRC_UNCOUNTED SXRC_NUM_COUNTERS

struct sxrc_engine;

struct sxrc_reason_info {
	const char *name;
	u8 counter;
	u8 status;	/* of the work request that it ends, if there is one */
	u8 syndrome;	/* of the NAK, if a responder meets it */
	u8 event;	/* raised if no completion reports it */
	bool private;	/* its sentence may give a program's addresses or keys */
};

extern const struct sxrc_reason_info sxrc_reasons[];

__printf(3, 4)
enum sxrc_reason sxrc_explain(struct sxrc_engine *e, enum sxrc_reason reason,
			      const char *format, ...);

#endif /* SXRC_TRANSPORT_REASON_H */
