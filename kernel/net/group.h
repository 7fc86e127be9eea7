/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Having an interface receive a multicast group. Calls nest, and need the RTNL. */
#ifndef SXRC_NET_GROUP_H
#define SXRC_NET_GROUP_H

#include <linux/netdevice.h>

int sxrc_group_join(struct net_device *ndev, const u8 *group);
void sxrc_group_leave(struct net_device *ndev, const u8 *group);

#endif /* SXRC_NET_GROUP_H */
