// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "net/port.h"
#include "net/socket.h"

/* Returns whether the port's state or MTU changed. */
bool sxrc_port_refresh(struct sxrc_port *port)
{
	struct net_device *ndev = port->ndev;
	bool active = netif_running(ndev) && netif_carrier_ok(ndev) && !port->forced_down;
	u32 mtu = ib_mtu_enum_to_int(iboe_get_mtu(ndev->mtu) ?: IB_MTU_256);
	bool changed = active != port->active || (active && mtu != port->mtu);

	ASSERT_RTNL();
	WRITE_ONCE(port->active, active);
	WRITE_ONCE(port->mtu, mtu);
	return changed;
}

int sxrc_port_attach(struct sxrc_port *port, struct net_device *ndev)
{
	struct socket *sender;
	int err;

	ASSERT_RTNL();
	INIT_LIST_HEAD(&port->gids);
	err = sock_create_kern(dev_net(ndev), AF_INET, SOCK_DGRAM, IPPROTO_UDP, &sender);
	if (err)
		return err;

	port->ndev = ndev;
	port->ifindex = ndev->ifindex;
	sxrc_port_refresh(port);
	err = sxrc_listener_add(port);
	if (err) {
		port->ndev = NULL;
		sock_release(sender);
		return err;
	}
	rcu_assign_pointer(port->sender, sender);
	return 0;
}

/*
 * The port takes no reference to its interface or namespace. It lets go of both
 * here, before either can disappear; afterwards no packet is on its way in or out.
 */
void sxrc_port_detach(struct sxrc_port *port)
{
	struct socket *sender = rtnl_dereference(port->sender);

	if (!sender)
		return;

	WRITE_ONCE(port->active, false);
	RCU_INIT_POINTER(port->sender, NULL);
	sxrc_listener_remove(port);
	sock_release(sender);
	port->ndev = NULL;
}

static bool has_joined(struct in_device *in_dev, __be32 group)
{
	struct ip_mc_list *entry = rtnl_dereference(in_dev->mc_list);

	while (entry && entry->multiaddr != group)
		entry = rtnl_dereference(entry->next_rcu);
	return entry;
}

/* Have the interface receive a multicast group. Calls nest. */
int sxrc_port_join(struct sxrc_port *port, const u8 *group)
{
	const struct in6_addr *address = (const struct in6_addr *)group;
	struct in_device *in_dev;

	ASSERT_RTNL();
	if (!port->ndev)
		return -ENODEV;
	if (!ipv6_addr_v4mapped(address))
		return ipv6_dev_mc_inc(port->ndev, address);

	in_dev = __in_dev_get_rtnl(port->ndev);
	if (!in_dev)
		return -EAFNOSUPPORT;
	/* This does not say whether it failed. */
	ip_mc_inc_group(in_dev, address->s6_addr32[3]);
	return has_joined(in_dev, address->s6_addr32[3]) ? 0 : -ENOMEM;
}

void sxrc_port_leave(struct sxrc_port *port, const u8 *group)
{
	const struct in6_addr *address = (const struct in6_addr *)group;

	ASSERT_RTNL();
	if (!port->ndev)
		return;
	if (!ipv6_addr_v4mapped(address))
		ipv6_dev_mc_dec(port->ndev, address);
	else if (__in_dev_get_rtnl(port->ndev))
		ip_mc_dec_group(__in_dev_get_rtnl(port->ndev), address->s6_addr32[3]);
}

/*
 * The core also lists the addresses of interfaces stacked on ours, even those
 * handed to another namespace. They stay in the table, but carry nothing.
 */
struct sxrc_gid *sxrc_port_add_gid(struct sxrc_port *port, const struct ib_gid_attr *attr)
{
	struct sxrc_gid *gid = kzalloc(sizeof(*gid), GFP_KERNEL);
	struct net_device *ndev;
	struct sock *sk;

	if (!gid)
		return NULL;

	memcpy(gid->address, attr->gid.raw, sizeof(gid->address));
	gid->index = attr->index;
	if (rdma_read_gid_l2_fields(attr, &gid->vlan_id, NULL))
		gid->vlan_id = 0xffff;

	rcu_read_lock();
	sk = sxrc_port_sock(port);
	ndev = rcu_dereference(attr->ndev);
	if (sk && ndev && net_eq(dev_net(ndev), sock_net(sk)))
		gid->ifindex = ndev->ifindex;
	rcu_read_unlock();

	list_add_tail_rcu(&gid->node, &port->gids);
	return gid;
}

void sxrc_port_del_gid(struct sxrc_gid *gid)
{
	list_del_rcu(&gid->node);
	kfree_rcu(gid, rcu);
}

/* Find a usable GID. A NULL @address or a zero @ifindex matches any. */
const struct sxrc_gid *sxrc_port_find_gid(struct sxrc_port *port, const u8 *address, int ifindex)
{
	const struct sxrc_gid *gid;

	list_for_each_entry_rcu(gid, &port->gids, node) {
		if (gid->ifindex && (!ifindex || gid->ifindex == ifindex) &&
		    (!address || !memcmp(gid->address, address, SXRC_GID_SIZE)))
			return gid;
	}
	return NULL;
}
