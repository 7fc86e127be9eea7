/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A device's pipes: one exists for as long as some QP or flow has a share in it. This is
 * the mechanism around pipe.h and hello.h, which are the policy.
 */
#ifndef SXRC_RUNTIME_PIPES_H
#define SXRC_RUNTIME_PIPES_H

#include "net/receive.h"
#include "runtime/owner.h"
#include "runtime/pipe.h"

void sxrc_pipes_init(struct sxrc_device *dev);

/* In the QP's turn, after it has sent @d by the wire, if a HELLO is due. */
void sxrc_pipes_ask(struct sxrc_qp *qp, const struct sxrc_descriptor *d);
/* In a run. It is a HELLO or a reply. */
void sxrc_pipes_hear(struct sxrc_device *dev, const struct sxrc_arrival *arrival);

/* What the pipe of a stopped or owned QP has learnt. */
struct sxrc_pipe_figures {
	u32 window;		/* in packets */
	u32 round_trip;		/* in ns */
	u64 rate;		/* in bit/s: that of full packets in a full window */
	u32 features;
};

struct sxrc_pipe_figures sxrc_pipe_figures(const struct sxrc_share *share, u32 mtu);

#endif /* SXRC_RUNTIME_PIPES_H */
