// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "net/interface.h"

LIST_HEAD(sxrc_ports);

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

int sxrc_port_attach(struct sxrc_port *port, struct ib_device *ibdev,
		     const struct sxrc_port_client *client, struct net_device *ndev)
{
	static u64 attached;
	int err;

	ASSERT_RTNL();
	INIT_LIST_HEAD(&port->gids);
	INIT_LIST_HEAD(&port->interfaces);
	INIT_LIST_HEAD(&port->memberships);
	port->ibdev = ibdev;
	port->client = client;
	port->serial = attached++;
	port->ndev = ndev;
	sxrc_port_refresh(port);
	err = sxrc_interface_add(port, ndev);
	if (err) {
		port->ndev = NULL;
		return err;
	}
	list_add_tail(&port->node, &sxrc_ports);
	sxrc_interfaces_update(port);
	return 0;
}

/*
 * The port takes no reference to its interfaces or their namespaces. It lets go of
 * them here, before any can disappear; afterwards no packet is on its way in or out.
 */
void sxrc_port_detach(struct sxrc_port *port)
{
	ASSERT_RTNL();
	if (!port->ndev)
		return;

	WRITE_ONCE(port->active, false);
	list_del(&port->node);
	sxrc_interfaces_remove(port);
	port->ndev = NULL;
}

/* The port attached to @ndev, if any. It stays so while the RTNL is held. */
struct sxrc_port *sxrc_port_of(const struct net_device *ndev)
{
	struct sxrc_port *port;

	ASSERT_RTNL();
	list_for_each_entry(port, &sxrc_ports, node) {
		if (port->ndev == ndev)
			return port;
	}
	return NULL;
}

struct sxrc_gid *sxrc_port_add_gid(struct sxrc_port *port, const struct ib_gid_attr *attr)
{
	struct sxrc_gid *gid = kzalloc(sizeof(*gid), GFP_KERNEL);

	if (!gid)
		return NULL;

	memcpy(gid->address, attr->gid.raw, sizeof(gid->address));
	gid->ndev = rcu_access_pointer(attr->ndev);
	gid->index = attr->index;
	if (rdma_read_gid_l2_fields(attr, &gid->vlan_id, NULL))
		gid->vlan_id = 0xffff;
	list_add_tail_rcu(&gid->node, &port->gids);
	return gid;
}

void sxrc_port_del_gid(struct sxrc_gid *gid)
{
	list_del_rcu(&gid->node);
	kfree_rcu(gid, rcu);
}
