// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* "rdma link add". */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>

#include "runtime/arrival.h"
#include "verbs/verbs.h"

static int attach(struct sxrc_device *dev, const char *name, struct net_device *ndev)
{
	int err;

	ASSERT_RTNL();
	if (ndev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	if (sxrc_port_of(ndev))
		return -EEXIST;

	err = sxrc_port_attach(&dev->port, &dev->ibdev, &sxrc_arrival_client, ndev);
	if (err == -EADDRINUSE)
		pr_err("cannot add %s: UDP port %d is in use in the namespace of %s (is rdma_rxe loaded?)\n",
		       name, SXRC_UDP_PORT, ndev->name);
	return err ?: ib_device_set_netdev(&dev->ibdev, sxrc_port_base(&dev->port), SXRC_PORT_NUM);
}

static int sxrc_newlink(const char *name, struct net_device *ndev)
{
	struct sxrc_device *dev;
	int err;

	if (ndev->type != ARPHRD_ETHER && ndev->type != ARPHRD_LOOPBACK)
		return -EOPNOTSUPP;

	dev = sxrc_device_alloc(ndev);
	if (!dev)
		return -ENOMEM;
	INIT_WORK(&dev->rescan, sxrc_loopback_rescan);

	rtnl_lock();
	err = attach(dev, name, ndev);
	rtnl_unlock();

	if (!err)
		err = ib_register_device(&dev->ibdev, name, NULL);
	if (err)
		ib_dealloc_device(&dev->ibdev);
	return err;
}

static struct rdma_link_ops link_ops = {
	.type = "sxrc",
	.newlink = sxrc_newlink,
};

/* Once this returns, devices can be added. */
int sxrc_newlink_init(void)
{
	int err = sxrc_loopback_init();

	if (err)
		return err;
	err = sxrc_netdev_init();
	if (err) {
		sxrc_loopback_exit();
		return err;
	}
	rdma_link_register(&link_ops);
	return 0;
}

/* This removes all devices. */
void sxrc_newlink_exit(void)
{
	rdma_link_unregister(&link_ops);
	ib_unregister_driver((enum rdma_driver_id)SXRC_DRIVER_ID);
	sxrc_netdev_exit();
	sxrc_loopback_exit();
}
