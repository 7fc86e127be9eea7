/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A device's attachment to its network interface. Attaching, detaching and the
 * interface's state are under the RTNL; the data path reads under RCU.
 */
#ifndef SXRC_NET_PORT_H
#define SXRC_NET_PORT_H

#include <linux/netdevice.h>
#include <rdma/sxrc_netlink.h>

#include "wire/ip.h"

/* A copy of an entry of the core's GID table, for lookups by address. */
struct sxrc_gid {
	struct list_head node;
	u8 address[SXRC_GID_SIZE];
	int ifindex;		/* zero if the interface is in another namespace */
	u16 index;
	u16 vlan_id;
	struct rcu_head rcu;
};

struct sxrc_port {
	/* Under the RTNL. Once detached, a port is so for good. */
	struct net_device *ndev;	/* NULL when detached */
	struct sxrc_listener *listener;
	struct list_head node;		/* among the listener's ports */
	/* Never bound: it stands for the namespace, and counts bytes in transit. */
	struct socket __rcu *sender;

	/* Written under the RTNL, and read anywhere. */
	int ifindex;
	bool active;
	bool forced_down;
	u32 mtu;			/* the active MTU, in bytes */
	enum sxrc_gso gso;

	struct list_head gids;		/* the core serialises changes */
};

int sxrc_port_attach(struct sxrc_port *port, struct net_device *ndev);
void sxrc_port_detach(struct sxrc_port *port);
bool sxrc_port_refresh(struct sxrc_port *port);
int sxrc_port_join(struct sxrc_port *port, const u8 *group);
void sxrc_port_leave(struct sxrc_port *port, const u8 *group);

struct sxrc_gid *sxrc_port_add_gid(struct sxrc_port *port, const struct ib_gid_attr *attr);
void sxrc_port_del_gid(struct sxrc_gid *gid);
const struct sxrc_gid *sxrc_port_find_gid(struct sxrc_port *port, const u8 *address, int ifindex);

static inline struct sock *sxrc_port_sock(struct sxrc_port *port)
{
	struct socket *sender = rcu_dereference(port->sender);

	return sender ? sender->sk : NULL;
}

static inline bool sxrc_gid_is_multicast(const u8 *gid)
{
	return gid[0] == 0xff || (!get_unaligned_be64(gid) && get_unaligned_be32(gid + 8) == 0xffff &&
				  (gid[12] & 0xf0) == 0xe0);
}

#endif /* SXRC_NET_PORT_H */
