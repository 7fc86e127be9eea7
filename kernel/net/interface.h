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

#include "net/sender.h"
#include "net/socket.h"

/* It never changes. One that moves to another namespace or VRF is replaced. */
struct sxrc_interface {
	struct list_head port_node;
	struct list_head listener_node;
	struct sxrc_port *port;
	struct sxrc_listener *listener;
	struct net_device *ndev;	/* no reference: this goes when that is unregistered */
	int ifindex;
	struct sxrc_sender *senders;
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
const struct sxrc_gid *sxrc_interface_find_gid(const struct sxrc_interface *interface,
					       const u8 *address);
struct sxrc_destination sxrc_destination_find(const struct sxrc_listener *listener, int ifindex,
					      const u8 *address, u32 qpn);

static inline struct sxrc_sender *sxrc_interface_sender(const struct sxrc_interface *interface, u32 cpu)
{
	const struct net_device *ndev = interface->ndev;

	/* Each may fill a queue, so there are no more of them than queues. */
	if (!(ndev->priv_flags & IFF_NO_QUEUE))
		cpu %= READ_ONCE(ndev->real_num_tx_queues) ?: 1;
	return &interface->senders[cpu % sxrc_sender_count()];
}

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
