/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The interfaces that carry a port's traffic. The core gives a port the addresses
 * of all that is stacked on its own interface: VLANs, a VRF, the macvlans of
 * containers. Each may be in another namespace or VRF, and needs a listener there.
 *
 * They are added and removed under the RTNL, and found under RCU.
 */
#ifndef SXRC_NET_INTERFACE_H
#define SXRC_NET_INTERFACE_H

#include <linux/sizes.h>

#include "net/port.h"
#include "net/socket.h"

/* Less than a default qdisc holds, even of the smallest packets. */
#define SXRC_MAX_IN_TRANSIT SZ_512K

/* It never changes. One that moves to another namespace or VRF is replaced. */
struct sxrc_interface {
	struct list_head port_node;
	struct list_head listener_node;
	struct sxrc_port *port;
	struct sxrc_listener *listener;
	struct net_device *ndev;	/* no reference: this goes when that is unregistered */
	int ifindex;
	/*
	 * Never bound: it counts the bytes in transit. It is in the port's namespace,
	 * because a packet can outlive a container in the queue of the interface below.
	 */
	struct socket *sender;
	struct wait_queue_entry watch;	/* in the sender's wait queue, or empty */
};

/* Where a packet belongs. */
struct sxrc_destination {
	const struct sxrc_interface *interface;
	const struct sxrc_gid *gid;	/* NULL if nowhere */
};

int sxrc_interface_add(struct sxrc_port *port, struct net_device *ndev);
bool sxrc_interfaces_concern(struct sxrc_port *port, struct net_device *ndev);
bool sxrc_interfaces_update(struct sxrc_port *port);
void sxrc_interfaces_remove(struct sxrc_port *port);

const struct sxrc_interface *sxrc_interface_of(struct sxrc_port *port,
					       const struct net_device *ndev);
const struct sxrc_interface *sxrc_interface_find(struct sxrc_port *port, u64 netns, int ifindex);
bool sxrc_interface_watch(struct sxrc_port *port, const struct sxrc_path *path);
const struct sxrc_gid *sxrc_interface_find_gid(const struct sxrc_interface *interface,
					       const u8 *address);
struct sxrc_destination sxrc_destination_find(const struct sxrc_listener *listener, int ifindex,
					      const u8 *address, u32 qpn);

static inline u64 sxrc_interface_netns(const struct sxrc_interface *interface)
{
	return interface->listener->net->net_cookie;
}

/* Make @path one that ends, at this end, in @to. */
static inline void sxrc_path_set_end(struct sxrc_path *path, struct sxrc_destination to)
{
	path->netns = sxrc_interface_netns(to.interface);
	path->ifindex = to.interface->ifindex;
	path->gid_index = to.gid->index;
	path->vlan_id = to.gid->vlan_id;
}

#endif /* SXRC_NET_INTERFACE_H */
