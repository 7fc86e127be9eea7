// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/pipe.h"
#include "transport/engine.h"

#define ATTEMPTS	4
#define FIRST_WAIT	(50 * NSEC_PER_MSEC)

/* However many connections are made, a peer is asked afresh at most this often. */
#define LEAST_INTERVAL	NSEC_PER_SEC

/* What this device announces. */
u32 sxrc_hello_features(bool go_back_n)
{
	return SXRC_FEATURE_ECN | (go_back_n ? 0 : SXRC_FEATURE_SELECTIVE);
}

/* The peer may have been replaced. What is known of it holds until it has been asked. */
void sxrc_hello_doubt(struct sxrc_pipe *pipe)
{
	struct sxrc_hello *hello = &pipe->hello;

	if (hello->due_at == SXRC_NEVER)
		WRITE_ONCE(hello->due_at, hello->asked_at + LEAST_INTERVAL);
}

static void conclude(struct sxrc_pipe *pipe, u32 features)
{
	WRITE_ONCE(pipe->notice.features, features);
	WRITE_ONCE(pipe->hello.due_at, SXRC_NEVER);
	pipe->hello.unanswered = 0;
}

static struct sxrc_packet packet(u8 opcode, u32 features, u64 nonce)
{
	return (struct sxrc_packet) {
		.count = 1,
		.opcode = opcode,
		.pkey = SXRC_DEFAULT_PKEY,
		.dest_qpn = SXRC_HELLO_QPN,
		.features = features,
		.nonce = nonce,
	};
}

/* Returns whether a HELLO is due, which is then in @p. */
bool sxrc_hello_ask(struct sxrc_pipe *pipe, struct sxrc_packet *p, u32 features, u64 random,
		    u64 now)
{
	struct sxrc_hello *hello = &pipe->hello;

	if (!sxrc_hello_is_due(hello, now))
		return false;
	if (hello->unanswered == ATTEMPTS) {
		conclude(pipe, 0);
		return false;
	}

	if (!hello->unanswered)
		hello->nonce = random;
	hello->asked_at = now;
	WRITE_ONCE(hello->due_at, now + ((u64)FIRST_WAIT << hello->unanswered++));
	*p = packet(SXRC_HELLO, features, hello->nonce);
	return true;
}

/* @p, a HELLO or a reply, has come from the pipe's peer, or claims to. */
void sxrc_hello_hear(struct sxrc_pipe *pipe, const struct sxrc_packet *p)
{
	if (p->opcode == SXRC_HELLO && (p->features ^ pipe->notice.features) & ~SXRC_FEATURE_BLOCKS)
		sxrc_hello_doubt(pipe);
	if (p->opcode == SXRC_HELLO_REPLY && pipe->hello.asked_at && p->nonce == pipe->hello.nonce)
		conclude(pipe, p->features);
}

struct sxrc_packet sxrc_hello_reply(const struct sxrc_packet *hello, u32 features)
{
	return packet(SXRC_HELLO_REPLY, features, hello->nonce);
}
