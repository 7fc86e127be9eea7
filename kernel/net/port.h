/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A device's attachment to its network interface. Attaching, detaching and the
 * interface's state are under the RTNL; the data path reads under RCU.
 */
#ifndef SXRC_NET_PORT_H
#define SXRC_NET_PORT_H

#include <linux/if_vlan.h>
#include <linux/netdevice.h>
#include <rdma/sxrc_netlink.h>

#include "wire/ip.h"

/* A copy of an entry of the core's GID table, for lookups by address. */
struct sxrc_gid {
	struct list_head node;
	u8 address[SXRC_GID_SIZE];
	const struct net_device *ndev;	/* only compared */
	u16 index;
	u16 vlan_id;
	struct rcu_head rcu;
};

struct sxrc_arrival;
struct sxrc_port;
struct sxrc_run;

/* Whoever a port works for. All but the last are called in a softirq, or as in one. */
struct sxrc_port_client {
	bool (*has_qp)(struct sxrc_port *port, u32 qpn);
	/* What comes in one skb is received between these two, and answered in the second. */
	struct sxrc_run *(*begin)(void);
	void (*end)(struct sxrc_run *run);
	void (*receive)(struct sxrc_run *run, struct sxrc_port *port,
			const struct sxrc_arrival *arrival);
	/* In any context, after sxrc_sender_watch(). */
	void (*has_room)(struct sxrc_port *port);
};

struct sxrc_port {
	struct ib_device *ibdev;
	const struct sxrc_port_client *client;
	u64 serial;			/* in the order of attachment */

	/* Under the RTNL. Once detached, a port is so for good. */
	struct net_device *ndev;	/* NULL when detached */
	struct list_head node;		/* in sxrc_ports */
	struct list_head interfaces;	/* also read under RCU */
	struct list_head memberships;	/* of multicast groups */

	/* Written under the RTNL, and read anywhere. */
	bool active;
	bool forced_down;
	u32 mtu;			/* the active MTU, in bytes */
	enum sxrc_gso gso;

	struct list_head gids;		/* the core serialises changes */
};

/* Those that are attached. Under the RTNL. */
extern struct list_head sxrc_ports;

int sxrc_port_attach(struct sxrc_port *port, struct ib_device *ibdev,
		     const struct sxrc_port_client *client, struct net_device *ndev);
void sxrc_port_detach(struct sxrc_port *port);
struct sxrc_port *sxrc_port_of(const struct net_device *ndev);
bool sxrc_port_refresh(struct sxrc_port *port);

struct sxrc_gid *sxrc_port_add_gid(struct sxrc_port *port, const struct ib_gid_attr *attr);
void sxrc_port_del_gid(struct sxrc_gid *gid);

/* What the core takes GIDs from. It gives a VLAN's only to a device on the parent. */
static inline struct net_device *sxrc_port_base(const struct sxrc_port *port)
{
	return is_vlan_dev(port->ndev) ? vlan_dev_real_dev(port->ndev) : port->ndev;
}

static inline bool sxrc_port_has_qp(struct sxrc_port *port, u32 qpn)
{
	return port->client->has_qp(port, qpn);
}

static inline bool sxrc_gid_is_multicast(const u8 *gid)
{
	return gid[0] == 0xff || (!get_unaligned_be64(gid) && get_unaligned_be32(gid + 8) == 0xffff &&
				  (gid[12] & 0xf0) == 0xe0);
}

#endif /* SXRC_NET_PORT_H */
