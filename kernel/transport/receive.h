/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The receive request that a QP is filling. It is the QP's from the first packet of
 * a message to its completion. An abandoned message leaves it for the next one,
 * unless it came from an SRQ: then other QPs may be in need of the buffer.
 */
#ifndef SXRC_TRANSPORT_RECEIVE_H
#define SXRC_TRANSPORT_RECEIVE_H

#include "transport/descriptor.h"
#include "transport/reason.h"

struct sxrc_receive {
	bool taken;
	u32 srqn;		/* for an XRC target, where it came from */
	u32 capacity;
	struct sxrc_recv_wqe wqe;
	struct sxrc_sge sges[SXRC_MAX_SGE];
};

/* For whoever has just copied a request into @receive. */
bool sxrc_receive_measure(struct sxrc_receive *receive, u32 length);

enum sxrc_reason sxrc_receive_pd(struct sxrc_engine *e, u32 srqn, const void **pd);
enum sxrc_reason sxrc_receive_take(struct sxrc_engine *e, const struct sxrc_packet *p, u32 length);
enum sxrc_reason sxrc_receive_fill(struct sxrc_engine *e, u32 offset, u32 length,
				   struct sxrc_cursor *from);
enum sxrc_reason sxrc_receive_complete(struct sxrc_engine *e, const struct sxrc_descriptor *d,
				       u32 length);
enum sxrc_reason sxrc_receive_fail(struct sxrc_engine *e, enum sxrc_reason reason);
bool sxrc_receive_flush(struct sxrc_engine *e);

#endif /* SXRC_TRANSPORT_RECEIVE_H */
