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

int sxrc_group_join(struct net_device *ndev, const u8 *group)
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

void sxrc_group_leave(struct net_device *ndev, const u8 *group)
{
	const struct in6_addr *address = (const struct in6_addr *)group;
	struct in_device *in_dev = __in_dev_get_rtnl(ndev);

	if (!ipv6_addr_v4mapped(address))
		ipv6_dev_mc_dec(ndev, address);
	else if (in_dev)
		ip_mc_dec_group(in_dev, address->s6_addr32[3]);
}
