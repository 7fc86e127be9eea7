/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * UDP port 4791. All devices of a network namespace share one pair of sockets,
 * which is open for just as long as the namespace has a device.
 */
#ifndef SXRC_NET_SOCKET_H
#define SXRC_NET_SOCKET_H

#include "net/port.h"

/* Changed under the RTNL. */
struct sxrc_listener {
	struct list_head node;
	struct list_head ports;		/* oldest first; read under RCU */
	struct socket *ipv4;
	struct socket *ipv6;		/* NULL if the kernel runs without IPv6 */
};

int sxrc_listener_add(struct sxrc_port *port);
void sxrc_listener_remove(struct sxrc_port *port);
struct sxrc_port *sxrc_listener_find_port(struct net_device *ndev);

#endif /* SXRC_NET_SOCKET_H */
