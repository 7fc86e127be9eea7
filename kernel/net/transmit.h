/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * From a burst of packets to IP datagrams. Callers hold RCU, with bottom halves
 * disabled, and pass a route that sxrc_route_update() has just approved.
 */
#ifndef SXRC_NET_TRANSMIT_H
#define SXRC_NET_TRANSMIT_H

#include "mem/cursor.h"
#include "net/routing.h"

/* An skb that is being filled with packets. */
struct sxrc_batch {
	struct sk_buff *skb;
	u32 size;		/* of each packet but the last */
	u32 count;
	u32 length;		/* written so far, from the IP header on */
};

/* What one QP has built in its turn, and the caller has yet to send. */
struct sxrc_outbox {
	/* For sxrc_udp_flush(), before the QP's turn ends. */
	struct sxrc_batch batch;
	/* For sxrc_udp_output(), once the QP is free: the program may be replying. */
	struct sk_buff *ack;
};

enum sxrc_reason sxrc_udp_send(struct sxrc_outbox *outbox, struct sxrc_port *port,
			       struct sxrc_route *route, const struct sxrc_packet *burst,
			       struct sxrc_cursor payload);
void sxrc_udp_flush(struct sxrc_outbox *outbox, struct sxrc_route *route);
void sxrc_udp_output(struct sk_buff *skb);
bool sxrc_udp_is_congested(struct sxrc_port *port);

#endif /* SXRC_NET_TRANSMIT_H */
