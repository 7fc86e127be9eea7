/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * From IP datagrams to packets. Arrival only finds the port and the QP number;
 * parsing and the ICRC are left to whichever CPU ends up owning the QP.
 */
#ifndef SXRC_NET_RECEIVE_H
#define SXRC_NET_RECEIVE_H

#include <rdma/sxrc_reason.h>

#include "net/port.h"
#include "net/skb.h"

/* What the control block of an skb holds, from its arrival on. */
struct sxrc_arrival {
	u64 netns;
	u32 qpn;
	int ifindex;		/* zero if no GID matches its destination */
	u16 gid_index;
	u16 vlan_id;
	bool multicast;
	bool from_wire;		/* otherwise the runtime made the skb */
	bool exempt;		/* from fault rules: it has met them already */
};

static inline struct sxrc_arrival *sxrc_arrival(const struct sk_buff *skb)
{
	return (struct sxrc_arrival *)skb->cb;
}

int sxrc_udp_receive(struct sock *sk, struct sk_buff *skb);
enum sxrc_reason sxrc_udp_open(const struct sk_buff *skb, struct sxrc_cursor *cursor,
			       struct sxrc_packet *p, struct sxrc_path *path);

/* The layer above supplies these. They run in softirq context. */
void sxrc_port_deliver(struct sxrc_port *port, struct sk_buff *skb);
void sxrc_port_report_drop(struct sxrc_port *port, const struct sk_buff *skb,
			   enum sxrc_reason reason);

#endif /* SXRC_NET_RECEIVE_H */
