/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A socket that is never bound. It owns the packets that are on their way out of an interface,
 * and so counts their bytes. CPUs use different ones, or all would write to one counter.
 */
#ifndef SXRC_NET_SENDER_H
#define SXRC_NET_SENDER_H

#include <linux/sizes.h>

#include "net/port.h"

/* Less than a default qdisc holds, even of the smallest packets. */
#define SXRC_MAX_IN_TRANSIT	SZ_512K
#define SXRC_MAX_SENDERS	32U

struct sxrc_sender {
	struct sxrc_port *port;
	struct socket *socket;
	struct wait_queue_entry watch;	/* in the socket's wait queue, or empty */
};

static inline u32 sxrc_sender_count(void)
{
	return min(nr_cpu_ids, SXRC_MAX_SENDERS);
}

/* These two may sleep. Nobody may find the senders by the time of the second. */
struct sxrc_sender *sxrc_senders_create(struct sxrc_port *port);
void sxrc_senders_destroy(struct sxrc_sender *senders);

bool sxrc_sender_watch(struct sxrc_sender *sender);

#endif /* SXRC_NET_SENDER_H */
