/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From IP datagrams to descriptors, which go to the client of the port that they are for. */
#ifndef SXRC_NET_RECEIVE_H
#define SXRC_NET_RECEIVE_H

#include <rdma/sxrc_reason.h>

#include "net/skb.h"
#include "transport/descriptor.h"

/* Something that has come in by either link. Its receiver only borrows it. */
struct sxrc_arrival {
	/* The path's ifindex is zero if the port has no such GID on that interface. */
	struct sxrc_descriptor *desc;
	/* It came in one block with others, and so has crossed no card on its way. */
	bool in_block;
	/* If this is set, only the path and the destination's QP number can be used. */
	enum sxrc_reason flaw;
};

int sxrc_udp_receive(struct sock *sk, struct sk_buff *skb);

#endif /* SXRC_NET_RECEIVE_H */
