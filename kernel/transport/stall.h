/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a QP does while a page of an on-demand region is being brought in.
 *
 * A request that it wants to send simply waits, and so does the response to a READ. A
 * packet that it cannot place is kept, with all that arrives behind it, and received
 * again when the page is there. Requests and responses queue apart, so that a fault in
 * one direction does not stop the other.
 *
 * So a short fault costs the peer only time. Before a long one would cost it a retry,
 * a reliable QP stops keeping requests, and answers with an RNR NAK.
 */
#ifndef SXRC_TRANSPORT_STALL_H
#define SXRC_TRANSPORT_STALL_H

#include "transport/descriptor.h"

struct sxrc_stall_queue {
	struct list_head bursts;	/* struct sxrc_early, in the order of arrival */
	bool due;			/* the first is worth another try */
};

struct sxrc_stall {
	u32 kept;			/* bursts in both queues */
	bool read_waits;		/* the oldest response lacks a page */
	bool read_overdue;		/* and the requester is to be told */
	bool refusing;			/* requests that still lack a page are not kept */
	u64 patience_ends_at;
	struct sxrc_stall_queue requests;
	struct sxrc_stall_queue responses;
};

void sxrc_stall_init(struct sxrc_stall *s);
void sxrc_stall_clear(struct sxrc_engine *e);

bool sxrc_stall_keep(struct sxrc_engine *e, const struct sxrc_descriptor *d);
bool sxrc_stall_join(struct sxrc_engine *e, const struct sxrc_descriptor *d);
bool sxrc_stall_recall(struct sxrc_engine *e, struct sxrc_outgoing *room);

bool sxrc_stall_read(struct sxrc_engine *e);
void sxrc_stall_end_read(struct sxrc_engine *e);

void sxrc_stall_resume(struct sxrc_engine *e);
void sxrc_stall_timeout(struct sxrc_engine *e);

#endif /* SXRC_TRANSPORT_STALL_H */
