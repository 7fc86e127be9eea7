/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One device: a port, and the tables through which the data path finds things. */
#ifndef SXRC_RUNTIME_DEVICE_H
#define SXRC_RUNTIME_DEVICE_H

#include <linux/hashtable.h>
#include <linux/ratelimit.h>

#include "counters.h"
#include "mem/key.h"
#include "net/port.h"
#include "runtime/fault.h"
#include "runtime/log.h"
#include "runtime/room.h"

#define SXRC_PORT_NUM 1

/* The objects of which a device has a limited number. */
enum sxrc_resource {
	SXRC_RES_PD,
	SXRC_RES_CQ,
	SXRC_RES_QP,
	SXRC_RES_SRQ,
	SXRC_RES_MR,
	SXRC_RES_MW,
	SXRC_RES_AH,
	SXRC_NUM_RESOURCES,
};

struct sxrc_counts {
	u64 values[SXRC_NUM_COUNTERS];
};

struct sxrc_device {
	struct ib_device ibdev;
	struct sxrc_port port;
	struct work_struct rescan;
	bool news_missed;		/* of the port's state; under the RTNL */
	atomic_t in_use[SXRC_NUM_RESOURCES];
	atomic_t dm_pages;		/* of device memory, in use */

	/* By number. QPs and AHs are read under RCU, the others as mem/readers.h says. */
	struct xarray qps;
	struct xarray ahs;
	struct xarray srqs;
	struct xarray keys;
	u32 next_ah;
	u32 next_srq;
	struct mutex qps_lock;		/* keeps the QPs in the table alive */

	struct mutex xrc_lock;		/* guards this group, and each context's holders */
	struct xarray xrcds;
	struct xarray holders;
	u32 next_xrcd;

	/* Multicast attachments: changed under the RTNL, read under RCU. */
	DECLARE_HASHTABLE(attachments, 6);
	u32 groups;

	/* Each event counts either here or in the counter that its QP is bound to. */
	struct sxrc_counts __percpu *counts;
	struct mutex counters_lock;	/* guards the next two */
	struct xarray counters;
	struct sxrc_counts retired;

	bool force_wire;		/* do not use the same-device link */
	bool go_back_n;			/* recover from loss as an adapter does */

	spinlock_t pipes_lock ____cacheline_aligned_in_smp;
	struct rb_root pipes;
	struct ratelimit_state hello_replies;
	struct sxrc_room room;
	atomic_t inbox_bytes;
	atomic_t held_bytes;
	struct sxrc_log log;
	struct sxrc_faults faults;
};

struct sxrc_pd {
	struct ib_pd ibpd;
	kuid_t user;			/* who made it; not valid for a kernel user */
	struct sxrc_process creator;
};

struct sxrc_ah {
	const struct ib_pd *pd;
	struct sxrc_path path;
	struct rcu_head rcu;
};

static inline struct sxrc_device *to_sxrc_device(struct ib_device *ibdev)
{
	return container_of(ibdev, struct sxrc_device, ibdev);
}

static inline struct sxrc_pd *to_sxrc_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct sxrc_pd, ibpd);
}

static inline struct sxrc_device *sxrc_port_device(struct sxrc_port *port)
{
	return container_of(port, struct sxrc_device, port);
}

#endif /* SXRC_RUNTIME_DEVICE_H */
