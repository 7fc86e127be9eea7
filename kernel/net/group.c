// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "net/group.h"

static bool has_joined(struct in_device *in_dev, __be32 group)
{
	struct ip_mc_list *entry = rtnl_dereference(in_dev->mc_list);

	while (entry && entry->multiaddr != group)
		entry = rtnl_dereference(entry->next_rcu);
	return entry;
}

static int subscribe(struct net_device *ndev, const u8 *group)
{
	const struct in6_addr *address = (const struct in6_addr *)group;
	struct in_device *in_dev = __in_dev_get_rtnl(ndev);

	if (!ipv6_addr_v4mapped(address))
		return ipv6_dev_mc_inc(ndev, address);
	if (!in_dev)
		return -EAFNOSUPPORT;

	/* This does not say whether it failed. */
	ip_mc_inc_group(in_dev, address->s6_addr32[3]);
	return has_joined(in_dev, address->s6_addr32[3]) ? 0 : -ENOMEM;
}

static void unsubscribe(struct net_device *ndev, const u8 *group)
{
	const struct in6_addr *address = (const struct in6_addr *)group;
	struct in_device *in_dev = __in_dev_get_rtnl(ndev);

	if (!ipv6_addr_v4mapped(address))
		ipv6_dev_mc_dec(ndev, address);
	else if (in_dev)
		ip_mc_dec_group(in_dev, address->s6_addr32[3]);
}

static void suspend(struct sxrc_membership *m)
{
	if (m->joined)
		unsubscribe(m->joined->ndev, m->group.raw);
	m->joined = NULL;
}

int sxrc_group_join(struct sxrc_membership *m, const struct sxrc_interface *interface,
		    const union ib_gid *group)
{
	int err = subscribe(interface->ndev, group->raw);

	if (err)
		return err;
	m->group = *group;
	m->netns = sxrc_interface_netns(interface);
	m->ifindex = interface->ifindex;
	m->joined = interface;
	list_add(&m->node, &interface->port->memberships);
	return 0;
}

void sxrc_group_leave(struct sxrc_membership *m)
{
	suspend(m);
	list_del(&m->node);
}

void sxrc_groups_suspend(const struct sxrc_interface *interface)
{
	struct sxrc_membership *m;

	list_for_each_entry(m, &interface->port->memberships, node) {
		if (m->joined == interface)
			suspend(m);
	}
}

void sxrc_groups_rejoin(const struct sxrc_interface *interface)
{
	struct sxrc_membership *m;

	list_for_each_entry(m, &interface->port->memberships, node) {
		if (!m->joined && m->netns == sxrc_interface_netns(interface) &&
		    m->ifindex == interface->ifindex && !subscribe(interface->ndev, m->group.raw))
			m->joined = interface;
	}
}
