/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * UDP port 4791. All devices share one pair of sockets for each network namespace,
 * and another for each VRF. It is open for just as long as an interface needs it.
 */
#ifndef SXRC_NET_SOCKET_H
#define SXRC_NET_SOCKET_H

#include <linux/netdevice.h>
#include <net/l3mdev.h>

/* Changed under the RTNL. */
struct sxrc_listener {
	struct list_head node;
	struct list_head interfaces;	/* the oldest port's first; read under RCU */
	struct net *net;		/* no reference: its interfaces go before it does */
	int vrf;			/* the ifindex, or zero for none */
	struct socket *sockets[2];	/* IPv4, and IPv6 unless the kernel runs without */
};

static inline bool sxrc_listener_hears(const struct sxrc_listener *listener,
				       struct net_device *ndev)
{
	return net_eq(listener->net, dev_net(ndev)) && listener->vrf == l3mdev_master_ifindex(ndev);
}

/* Both need the RTNL. The second includes an RCU grace period. */
struct sxrc_listener *sxrc_listener_open(struct net_device *ndev);
void sxrc_listener_close_if_idle(struct sxrc_listener *listener);

#endif /* SXRC_NET_SOCKET_H */
