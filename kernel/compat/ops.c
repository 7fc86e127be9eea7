// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Operations that only some kernels need. */
#include "compat/base.h"

#ifdef HAVE_COUNTER_INIT
/* The core calls this without looking whether it exists. */
static void sxrc_counter_init(struct rdma_counter *counter)
{
}
#endif

#ifndef HAVE_DEVICE_GET_NETDEV
/*
 * SMC-R cannot ask the core for a port's interface yet, and passes over a device
 * that has no answer of its own. This gives the core's.
 */
static struct net_device *sxrc_get_netdev(struct ib_device *ibdev, u32 port_num)
{
	struct ib_port_data *port = &ibdev->port_data[port_num];
	struct net_device *ndev;
	unsigned long flags;

	spin_lock_irqsave(&port->netdev_lock, flags);
	ndev = rcu_dereference_protected(port->netdev, lockdep_is_held(&port->netdev_lock));
	dev_hold(ndev);
	spin_unlock_irqrestore(&port->netdev_lock, flags);
	return ndev;
}
#endif

#ifdef HAVE_REPORT_PORT_EVENT
/* sxrc announces its port itself. Without this, the core would repeat it. */
static void sxrc_report_port_event(struct ib_device *ibdev, struct net_device *ndev,
				   unsigned long event)
{
}
#endif

const struct ib_device_ops sxrc_compat_ops = {
#ifdef HAVE_COUNTER_INIT
	.counter_init = sxrc_counter_init,
	.size_rdma_counter = sizeof(struct rdma_counter),
#endif
#ifndef HAVE_DEVICE_GET_NETDEV
	.get_netdev = sxrc_get_netdev,
#endif
#ifdef HAVE_REPORT_PORT_EVENT
	.report_port_event = sxrc_report_port_event,
#endif
};
