// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/jhash.h>
#include <linux/nsproxy.h>
#include <linux/rtnetlink.h>

#include "net/group.h"
#include "runtime/deliver.h"
#include "runtime/multicast.h"

/* The core refuses to destroy a QP that is still attached. */
struct attachment {
	struct hlist_node node;
	struct sxrc_qp *qp;
	struct sxrc_membership membership;	/* the QP hears the group in that namespace only */
	struct rcu_head rcu;
};

static u32 hash_group(const u8 *group)
{
	return jhash(group, SXRC_GID_SIZE, 0);
}

/* Find a QP's attachment to a group, and count the group's members. */
static struct attachment *find(struct sxrc_qp *qp, const union ib_gid *group, u32 *members)
{
	struct attachment *a, *found = NULL;

	ASSERT_RTNL();
	*members = 0;
	hash_for_each_possible(qp->dev->attachments, a, node, hash_group(group->raw)) {
		if (memcmp(&a->membership.group, group, sizeof(*group)))
			continue;
		++*members;
		if (a->qp == qp)
			found = a;
	}
	return found;
}

/* The verb names no GID. A caller in a container means the container's interface. */
static const struct sxrc_interface *choose_interface(struct sxrc_port *port)
{
	const struct sxrc_interface *own = sxrc_interface_of(port, port->ndev);
	u64 netns = current->nsproxy->net_ns->net_cookie;

	if (own && sxrc_interface_netns(own) == netns)
		return own;
	return sxrc_interface_find(port, netns, 0) ?: own;
}

static int attach(struct sxrc_qp *qp, const union ib_gid *group)
{
	struct sxrc_device *dev = qp->dev;
	const struct sxrc_interface *interface = choose_interface(&dev->port);
	struct attachment *a;
	u32 members;
	int err;

	if (find(qp, group, &members))
		return -EEXIST;
	if (!interface)
		return -ENODEV;
	if (members == SXRC_MAX_GROUP_QPS || (!members && dev->groups == SXRC_MAX_GROUPS))
		return -ENOSPC;

	a = kzalloc(sizeof(*a), GFP_KERNEL_ACCOUNT);
	if (!a)
		return -ENOMEM;
	a->qp = qp;
	err = sxrc_group_join(&a->membership, interface, group);
	if (err) {
		kfree(a);
		return err;
	}
	dev->groups += !members;
	hash_add_rcu(dev->attachments, &a->node, hash_group(group->raw));
	return 0;
}

int sxrc_multicast_attach(struct sxrc_qp *qp, const union ib_gid *group)
{
	int err;

	rtnl_lock();
	err = attach(qp, group);
	rtnl_unlock();
	return err;
}

int sxrc_multicast_detach(struct sxrc_qp *qp, const union ib_gid *group)
{
	struct attachment *a;
	u32 members;

	rtnl_lock();
	a = find(qp, group, &members);
	if (a) {
		hash_del_rcu(&a->node);
		qp->dev->groups -= members == 1;
		sxrc_group_leave(&a->membership);
		kfree_rcu(a, rcu);
	}
	rtnl_unlock();
	return a ? 0 : -EINVAL;
}

/* No QP need be attached: other users of the interface may have joined the group. */
void sxrc_multicast_deliver(struct sxrc_run *run, struct sxrc_device *dev,
			    const struct sxrc_arrival *arrival)
{
	const struct sxrc_path *path = arrival->desc->path;
	struct attachment *a;

	hash_for_each_possible_rcu(dev->attachments, a, node, hash_group(path->local)) {
		/* Each engine moves its descriptor's cursor. */
		struct sxrc_descriptor d = *arrival->desc;
		struct sxrc_arrival copy = *arrival;

		copy.desc = &d;
		if (!memcmp(&a->membership.group, path->local, SXRC_GID_SIZE) &&
		    a->membership.netns == path->netns)
			sxrc_deliver(run, a->qp, &copy);
	}
}
