/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Which QPs are attached to which groups. Multicast always takes the wire; IP
 * loops a copy back when this host is a member.
 */
#ifndef SXRC_RUNTIME_MULTICAST_H
#define SXRC_RUNTIME_MULTICAST_H

#include "runtime/qp.h"

#define SXRC_MAX_GROUPS		1024
#define SXRC_MAX_GROUP_QPS	64

struct sxrc_arrival;
struct sxrc_run;

/* These take the RTNL. */
int sxrc_multicast_attach(struct sxrc_qp *qp, const union ib_gid *group);
int sxrc_multicast_detach(struct sxrc_qp *qp, const union ib_gid *group);

void sxrc_multicast_deliver(struct sxrc_run *run, struct sxrc_device *dev,
			    const struct sxrc_arrival *arrival);

#endif /* SXRC_RUNTIME_MULTICAST_H */
