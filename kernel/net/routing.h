/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A QP's last route, kept until its path or the routing tables change. Only the
 * QP's owner uses it, under RCU.
 */
#ifndef SXRC_NET_ROUTING_H
#define SXRC_NET_ROUTING_H

#include <rdma/sxrc_reason.h>

#include "net/interface.h"

struct sxrc_route {
	struct dst_entry *dst;
	u32 cookie;
	struct net *net;
	struct sock *sender;	/* the source interface's; held as long as @dst */
	struct sxrc_path path;
	u16 source_port;
	u16 ip_id;
	u32 cpu;		/* the first that looked one up; its transmit queue and sender are used */
	bool veth;
	/* The peer is this same port, and this is the path as it sees it. */
	bool local;
	struct sxrc_path arrival;
};

bool sxrc_route_has_source(const struct sxrc_interface *interface, const struct sxrc_path *path);
enum sxrc_reason sxrc_route_update(struct sxrc_route *route, struct sxrc_port *port,
				   const struct sxrc_path *path, u32 qpn, u32 dest_qpn);
bool sxrc_route_leaves_port(const struct sxrc_route *route, struct sxrc_port *port, u32 qpn);
bool sxrc_route_watch(const struct sxrc_route *route, struct sxrc_port *port);
void sxrc_route_release(struct sxrc_route *route);

#endif /* SXRC_NET_ROUTING_H */
