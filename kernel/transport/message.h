/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Placing the packets of a SEND or a WRITE as they arrive in order. RC, XRC and
 * UC share this; they differ in what they do about order and about failure.
 */
#ifndef SXRC_TRANSPORT_MESSAGE_H
#define SXRC_TRANSPORT_MESSAGE_H

#include "transport/receive.h"

/* The message that has begun and not ended. */
struct sxrc_message {
	bool open;
	u8 operation;
	u32 srqn;
	u32 placed;
	/* A WRITE's RETH, which only its first packet carries. */
	u32 rkey;
	u32 length;
	u64 va;
	/* The end of what a WRITE has brought, counted as placed but not yet stored. */
	u8 tail[SXRC_WHOLE_WORDS];
	u32 tail_length;
};

enum sxrc_reason sxrc_message_check_order(struct sxrc_engine *e, const struct sxrc_packet *p);
enum sxrc_reason sxrc_message_check_rights(struct sxrc_engine *e, const char *what, u32 rights);
enum sxrc_reason sxrc_message_place(struct sxrc_engine *e, struct sxrc_descriptor *d);
void sxrc_message_fail(struct sxrc_engine *e, enum sxrc_reason reason);

#endif /* SXRC_TRANSPORT_MESSAGE_H */
