/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One host's share of XRC. Connections are one-way, so a node has both halves:
 *
 *	initiator ==> the peer's target
 *	                                       .--> SRQ 0
 *	the peer's initiator ==> target -------+
 *	                         (3 handles)   '--> SRQ 1
 */
#ifndef EXAMPLE_NODE_H
#define EXAMPLE_NODE_H

#include "end.h"
#include "protocol.h"

#define NODE_HANDLES 3

struct handle {
	struct ib_qp *qp;
	unsigned long events;	/* a bit for each type that it has heard */
	wait_queue_head_t wait;
};

struct xrc_node {
	struct end end;
	struct ib_xrcd *xrcd;
	struct ib_srq *srqs[EXAMPLE_SRQS];
	struct waiter received[EXAMPLE_SRQS];
	struct handle handles[NODE_HANDLES];
	struct ib_qp *initiator;
	struct ib_mr *mr;
	bool registered;
	struct example_address peer;
	struct mutex lock;	/* a program runs one command at a time */
	int error;		/* and none after one has failed */
};

static inline u8 *node_slot(const struct xrc_node *node, enum example_slot slot)
{
	return node->end.buffer + slot * EXAMPLE_SLOT;
}

/* node.c: the objects. */
struct xrc_node *node_create(const char *device_name, int gid_index);
int node_destroy(struct xrc_node *node);
struct example_address node_address(const struct xrc_node *node);
int node_connect(struct xrc_node *node, struct example_address peer);
int node_hand_over(struct xrc_node *node);
int node_expect_events(struct xrc_node *node);

/* traffic.c: what they are used for. */
int node_send(struct xrc_node *node);
int node_check(struct xrc_node *node);
int node_drain(struct xrc_node *node);
int node_misaddress(struct xrc_node *node);

#endif /* EXAMPLE_NODE_H */
