// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* "rdma link add", and following the interface from then on. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <rdma/rdma_netlink.h>

#include "verbs/verbs.h"

static struct workqueue_struct *rescans;

static void announce_port(struct sxrc_device *dev)
{
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = SXRC_PORT_NUM,
		.event = dev->port.active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	ASSERT_RTNL();
	dev->news_missed = !ib_device_try_get(&dev->ibdev);
	if (dev->news_missed)
		return;
	ib_dispatch_event(&event);
	ib_device_put(&dev->ibdev);
}

/* Verbs have no event for a new MTU, so an active port announces itself again. */
void sxrc_device_refresh(struct sxrc_device *dev)
{
	if (dev->port.ndev && sxrc_port_refresh(&dev->port))
		announce_port(dev);
}

static void unregister_soon(struct sxrc_device *dev)
{
	/* If this fails it is going already, or sxrc_enable_driver() will notice. */
	if (!ib_device_try_get(&dev->ibdev))
		return;
	ib_unregister_device_queued(&dev->ibdev);
	ib_device_put(&dev->ibdev);
}

/*
 * The interface is being deleted, or moved to another namespace. Unregistering
 * needs the RTNL and so comes later, but the namespace may end before it does:
 * sockets and routes go now.
 */
static void lose_interface(struct sxrc_device *dev)
{
	sxrc_port_detach(&dev->port);
	sxrc_device_fail_qps(dev, SXRC_REASON_DEVICE_GONE, "its interface is gone");
	unregister_soon(dev);
}

static void update_interfaces(struct sxrc_device *dev)
{
	if (sxrc_interfaces_update(&dev->port))
		sxrc_device_release_routes(dev);
}

/* An interface has come or gone, or has changed its namespace or its place in a stack. */
static void follow_stack(struct net_device *ndev)
{
	struct sxrc_port *port;

	list_for_each_entry(port, &sxrc_ports, node) {
		if (sxrc_interfaces_concern(port, ndev))
			update_interfaces(sxrc_port_device(port));
	}
}

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(info);
	struct sxrc_port *port = sxrc_port_of(ndev);

	switch (event) {
	case NETDEV_UNREGISTER:
		if (port)
			lose_interface(sxrc_port_device(port));
		fallthrough;
	case NETDEV_REGISTER:
	case NETDEV_CHANGEUPPER:
		follow_stack(ndev);
		break;
	case NETDEV_UP:
		follow_stack(ndev);
		fallthrough;
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEMTU:
		if (port)
			sxrc_device_refresh(sxrc_port_device(port));
		break;
	}
	return NOTIFY_DONE;
}

static void rescan(struct work_struct *work)
{
	struct sxrc_device *dev = container_of(work, struct sxrc_device, rescan);

	rdma_roce_rescan_device(&dev->ibdev);
	ib_device_put(&dev->ibdev);
}

/* The core keeps GIDs current only on Ethernet, so tell it of lo's addresses. */
static int address_event(struct net_device *ndev, unsigned long event)
{
	struct ib_device *ibdev;

	if (event != NETDEV_UP || !(ndev->flags & IFF_LOOPBACK))
		return NOTIFY_DONE;

	ibdev = ib_device_get_by_netdev(ndev, (enum rdma_driver_id)SXRC_DRIVER_ID);
	if (ibdev && !queue_work(rescans, &to_sxrc_device(ibdev)->rescan))
		ib_device_put(ibdev);
	return NOTIFY_OK;
}

static int ipv4_event(struct notifier_block *block, unsigned long event, void *address)
{
	return address_event(((struct in_ifaddr *)address)->ifa_dev->dev, event);
}

static int ipv6_event(struct notifier_block *block, unsigned long event, void *address)
{
	return address_event(((struct inet6_ifaddr *)address)->idev->dev, event);
}

static struct notifier_block netdev_notifier = { .notifier_call = netdev_event };
static struct notifier_block ipv4_notifier = { .notifier_call = ipv4_event };
static struct notifier_block ipv6_notifier = { .notifier_call = ipv6_event };

/* While the core registers a device, or moves it to a namespace, it hears no news. */
static int sxrc_enable_driver(struct ib_device *ibdev)
{
	struct sxrc_device *dev = to_sxrc_device(ibdev);

	rtnl_lock();
	if (dev->port.ndev) {
		update_interfaces(dev);
		if (dev->news_missed)
			announce_port(dev);
	} else {
		unregister_soon(dev);
	}
	rtnl_unlock();
	return 0;
}

const struct ib_device_ops sxrc_netdev_ops = {
	.enable_driver = sxrc_enable_driver,
};

static int attach(struct sxrc_device *dev, const char *name, struct net_device *ndev)
{
	int err;

	ASSERT_RTNL();
	if (ndev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	if (sxrc_port_of(ndev))
		return -EEXIST;

	err = sxrc_port_attach(&dev->port, &dev->ibdev, ndev);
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
	INIT_WORK(&dev->rescan, rescan);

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

int sxrc_netdev_init(void)
{
	int err;

	rescans = alloc_ordered_workqueue("sxrc_gids", 0);
	if (!rescans)
		return -ENOMEM;

	err = register_netdevice_notifier(&netdev_notifier);
	if (err) {
		destroy_workqueue(rescans);
		return err;
	}
	register_inetaddr_notifier(&ipv4_notifier);
	register_inet6addr_notifier(&ipv6_notifier);
	rdma_link_register(&link_ops);
	return 0;
}

void sxrc_netdev_exit(void)
{
	rdma_link_unregister(&link_ops);
	ib_unregister_driver((enum rdma_driver_id)SXRC_DRIVER_ID);
	unregister_inet6addr_notifier(&ipv6_notifier);
	unregister_inetaddr_notifier(&ipv4_notifier);
	unregister_netdevice_notifier(&netdev_notifier);
	destroy_workqueue(rescans);
}
