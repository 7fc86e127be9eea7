/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A veth, like lo, delivers a packet by adding it to the receive backlog of the CPU
 * that sent it. The stack numbers those packets for RPS, so that a flow can change
 * CPUs without being reordered. A QP uses the same numbers, for the same purpose.
 * Without RPS there are none. That takes a kernel for one CPU, or an unusual one.
 */
#ifndef SXRC_NET_BACKLOG_H
#define SXRC_NET_BACKLOG_H

#include <linux/netdevice.h>

#ifdef CONFIG_RPS
/* How many packets have been added to a CPU's backlog, and how many received from it. */
static inline u32 sxrc_backlog_added(const struct softnet_data *backlog)
{
	return READ_ONCE(backlog->input_queue_tail);
}

static inline u32 sxrc_backlog_received(const struct softnet_data *backlog)
{
	return READ_ONCE(backlog->input_queue_head);
}
#else
static inline u32 sxrc_backlog_added(const struct softnet_data *backlog)
{
	return 0;
}

static inline u32 sxrc_backlog_received(const struct softnet_data *backlog)
{
	return 0;
}
#endif

/* Whether the CPU has begun on its backlog, and has not come to the last packet. */
static inline bool sxrc_backlog_has_more(const struct softnet_data *backlog)
{
	return !skb_queue_empty_lockless(&backlog->process_queue);
}

#endif /* SXRC_NET_BACKLOG_H */
