// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Operations that only newer kernels have, and in which sxrc has nothing to do. */
#include "compat/base.h"

#ifdef HAVE_COUNTER_INIT
/* The core calls this without looking whether it exists. */
static void sxrc_counter_init(struct rdma_counter *counter)
{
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
#ifdef HAVE_REPORT_PORT_EVENT
	.report_port_event = sxrc_report_port_event,
#endif
};
