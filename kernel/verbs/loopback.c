// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The core keeps GIDs current only on Ethernet. This tells it of lo's new addresses. */
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "verbs/verbs.h"

static struct workqueue_struct *rescans;

/* The work of sxrc_device.rescan, which holds a reference to the device. */
void sxrc_loopback_rescan(struct work_struct *work)
{
	struct sxrc_device *dev = container_of(work, struct sxrc_device, rescan);

	rdma_roce_rescan_device(&dev->ibdev);
	ib_device_put(&dev->ibdev);
}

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

static struct notifier_block ipv4_notifier = { .notifier_call = ipv4_event };
static struct notifier_block ipv6_notifier = { .notifier_call = ipv6_event };

int sxrc_loopback_init(void)
{
	rescans = alloc_ordered_workqueue("sxrc_gids", 0);
	if (!rescans)
		return -ENOMEM;

	register_inetaddr_notifier(&ipv4_notifier);
	register_inet6addr_notifier(&ipv6_notifier);
	return 0;
}

void sxrc_loopback_exit(void)
{
	unregister_inet6addr_notifier(&ipv6_notifier);
	unregister_inetaddr_notifier(&ipv4_notifier);
	destroy_workqueue(rescans);
}
