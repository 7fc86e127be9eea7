/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Having an interface receive a multicast group. A membership outlasts its interface,
 * and takes effect again if that comes back. All of this needs the RTNL.
 */
#ifndef SXRC_NET_GROUP_H
#define SXRC_NET_GROUP_H

#include <rdma/ib_verbs.h>

#include "net/interface.h"

struct sxrc_membership {
	struct list_head node;		/* in the port's */
	union ib_gid group;
	u64 netns;
	int ifindex;
	const struct sxrc_interface *joined;	/* NULL while there is none */
};

int sxrc_group_join(struct sxrc_membership *m, const struct sxrc_interface *interface,
		    const union ib_gid *group);
void sxrc_group_leave(struct sxrc_membership *m);

/* For an interface that is going, and one that has come. */
void sxrc_groups_suspend(const struct sxrc_interface *interface);
void sxrc_groups_rejoin(const struct sxrc_interface *interface);

#endif /* SXRC_NET_GROUP_H */
