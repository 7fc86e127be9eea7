/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * From a run of packets to IP datagrams. Callers hold RCU, with bottom halves
 * disabled, and pass a route that sxrc_route_update() has just approved.
 */
#ifndef SXRC_NET_TRANSMIT_H
#define SXRC_NET_TRANSMIT_H

#include "mem/cursor.h"
#include "net/routing.h"

enum sxrc_reason sxrc_udp_send(struct sxrc_port *port, struct sxrc_route *route,
			       const struct sxrc_packet *run, struct sxrc_cursor payload,
			       struct sk_buff **keep);
void sxrc_udp_output(struct sk_buff *skb);
bool sxrc_udp_is_congested(struct sxrc_port *port);

#endif /* SXRC_NET_TRANSMIT_H */
