// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Following a device's interface: its state, what is stacked on it, and its end. */
#include <linux/rtnetlink.h>

#include "net/group.h"
#include "verbs/verbs.h"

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

/* The stack forgets an interface's groups when it moves, or its MTU gets too small. */
static void follow_groups(struct net_device *ndev, bool stays)
{
	struct sxrc_port *port;

	list_for_each_entry(port, &sxrc_ports, node) {
		const struct sxrc_interface *interface = sxrc_interface_of(port, ndev);

		if (interface)
			sxrc_groups_suspend(interface);
		if (interface && stays)
			sxrc_groups_rejoin(interface);
	}
}

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(info);
	struct sxrc_port *port = sxrc_port_of(ndev);

	if (event == NETDEV_UNREGISTER || event == NETDEV_CHANGEMTU)
		follow_groups(ndev, event == NETDEV_CHANGEMTU);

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

/*
 * While the core is registering a device, or moving it to another namespace, nobody
 * can take a reference to it, and so no event can be sent or removal be queued. The
 * core calls this when that is over, and it makes up for what was missed.
 */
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

static struct notifier_block netdev_notifier = { .notifier_call = netdev_event };

int sxrc_netdev_init(void)
{
	return register_netdevice_notifier(&netdev_notifier);
}

void sxrc_netdev_exit(void)
{
	unregister_netdevice_notifier(&netdev_notifier);
}
