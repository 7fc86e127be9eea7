/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One call of a verb that can fail. A fault rule may fail it before it starts, and however
 * it fails, "sxrc why" gets a sentence. Those are public, so they hold no address or key.
 */
#ifndef SXRC_VERBS_CALL_H
#define SXRC_VERBS_CALL_H

#include "runtime/device.h"

struct sxrc_call {
	struct sxrc_device *dev;
	const char *verb;
	u32 qpn;			/* zero if it concerns no QP */
	bool explained;
};

/* Carries out verb @name as @function(call, ...). Needs a context that may sleep. */
#define SXRC_CALL(ibdev, name, number, function, ...) ({				\
	struct sxrc_call call_ = { to_sxrc_device(ibdev), #name, number };		\
	sxrc_call_end(&call_, sxrc_call_begin(&call_) ?: function(&call_, __VA_ARGS__));	\
})

int sxrc_call_begin(struct sxrc_call *call);

/* The rest work in any context, and return the error. */
int sxrc_call_end(struct sxrc_call *call, int err);
__printf(3, 4) __cold
int sxrc_refuse(struct sxrc_call *call, int err, const char *format, ...);
/* Zero if @value is within its limits. */
int sxrc_limit(struct sxrc_call *call, const char *name, u64 value, u64 lowest, u64 highest);

#endif /* SXRC_VERBS_CALL_H */
