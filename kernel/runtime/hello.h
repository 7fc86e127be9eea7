/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * How a device finds out which extensions its peer has; docs/extensions.md is the
 * specification. Each end of a pipe asks for itself, after a packet of its own traffic,
 * and believes only a reply that repeats its nonce. Silence means plain RoCEv2.
 *
 * The simulator runs this too. The caller serialises all calls for one pipe.
 */
#ifndef SXRC_RUNTIME_HELLO_H
#define SXRC_RUNTIME_HELLO_H

#include "transport/descriptor.h"

struct sxrc_pipe;

struct sxrc_hello {
	u64 due_at;		/* when to ask next; read without the lock */
	u64 asked_at;
	u64 nonce;
	u8 unanswered;
};

static inline bool sxrc_hello_is_due(const struct sxrc_hello *hello, u64 now)
{
	return now >= READ_ONCE(hello->due_at);
}

u32 sxrc_hello_features(bool go_back_n);
void sxrc_hello_doubt(struct sxrc_pipe *pipe);
bool sxrc_hello_ask(struct sxrc_pipe *pipe, struct sxrc_packet *p, u32 features, u64 random,
		    u64 now);
void sxrc_hello_hear(struct sxrc_pipe *pipe, const struct sxrc_packet *p);
struct sxrc_packet sxrc_hello_reply(const struct sxrc_packet *hello, u32 features);

#endif /* SXRC_RUNTIME_HELLO_H */
