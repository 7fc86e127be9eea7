// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/ip6_fib.h>
#include <net/ipv6.h>
#include <net/route.h>
#include <net/rtnetlink.h>

#include "net/routing.h"

/*
 * Whether answers to the path's local GID would reach us. The core makes up GID
 * 0 from the MAC address, whether or not the interface has that IPv6 address.
 */
bool sxrc_route_has_source(struct sxrc_port *port, const struct sxrc_path *path)
{
	struct sock *sk = sxrc_port_sock(port);
	struct net_device *ndev;

	ndev = sk ? dev_get_by_index_rcu(sock_net(sk), path->ifindex) : NULL;
	if (!ndev)
		return false;
	if (sxrc_path_is_ipv4(path))
		return __ip_dev_find(sock_net(sk), path->local_words[3], false);
	return ipv6_chk_addr_and_flags(sock_net(sk), (const struct in6_addr *)path->local, ndev,
				       false, true, IFA_F_DADFAILED);
}

static struct dst_entry *look_up_ipv4(struct net *net, const struct sxrc_path *path, u16 port)
{
	struct flowi4 flow;
	struct rtable *rt;

	flowi4_init_output(&flow, path->ifindex, 0, 0, RT_SCOPE_UNIVERSE, IPPROTO_UDP, 0,
			   path->remote_words[3], path->local_words[3], htons(SXRC_UDP_PORT),
			   htons(port), sock_net_uid(net, NULL));
	rt = ip_route_output_key(net, &flow);
	return IS_ERR(rt) ? ERR_CAST(rt) : &rt->dst;
}

static struct dst_entry *look_up_ipv6(struct net *net, const struct sxrc_path *path, u16 port)
{
	struct flowi6 flow = {
		.flowi6_oif = path->ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.flowlabel = ip6_make_flowinfo(path->traffic_class, htonl(path->flow_label)),
		.fl6_sport = htons(port),
		.fl6_dport = htons(SXRC_UDP_PORT),
	};

	memcpy(&flow.saddr, path->local, sizeof(flow.saddr));
	memcpy(&flow.daddr, path->remote, sizeof(flow.daddr));
	return ip6_dst_lookup_flow(net, NULL, &flow, NULL);
}

static void classify(struct sxrc_route *route, struct sxrc_port *port)
{
	const struct net_device *out = READ_ONCE(route->dst->dev);
	const struct sxrc_gid *peer = NULL;

	route->veth = out->rtnl_link_ops && !strcmp(out->rtnl_link_ops->kind, "veth");
	if (out->flags & IFF_LOOPBACK)
		peer = sxrc_port_find_gid(port, route->path.remote, route->path.ifindex) ?:
		       sxrc_port_find_gid(port, route->path.remote, 0);
	route->local = peer;
	if (!peer)
		return;

	route->arrival = route->path;
	sxrc_path_reverse(&route->arrival);
	route->arrival.ifindex = peer->ifindex;
	route->arrival.gid_index = peer->index;
	route->arrival.vlan_id = peer->vlan_id;
}

/* A multicast route depends on who has joined, which no check would reveal. */
static bool is_current(const struct sxrc_route *route, const struct sxrc_path *path)
{
	return route->dst && !memcmp(&route->path, path, offsetofend(struct sxrc_path, hop_limit)) &&
	       dst_check(route->dst, route->cookie) && !sxrc_gid_is_multicast(path->remote);
}

enum sxrc_reason sxrc_route_update(struct sxrc_route *route, struct sxrc_port *port,
				   const struct sxrc_path *path, u16 source_port)
{
	struct sock *sk = sxrc_port_sock(port);
	bool ipv4 = sxrc_path_is_ipv4(path);
	struct dst_entry *dst;

	if (!sk || !READ_ONCE(port->active))
		return SXRC_REASON_PORT_DOWN;

	route->source_port = source_port;
	if (is_current(route, path))
		return SXRC_OK;

	sxrc_route_release(route);
	if (!sxrc_route_has_source(port, path))
		return SXRC_REASON_NO_ADDRESS;

	dst = ipv4 ? look_up_ipv4(sock_net(sk), path, source_port) :
		     look_up_ipv6(sock_net(sk), path, source_port);
	if (IS_ERR(dst))
		return SXRC_REASON_NO_ROUTE;

	route->dst = dst;
	route->cookie = ipv4 ? 0 : rt6_get_cookie(container_of(dst, struct rt6_info, dst));
	route->path = *path;
	classify(route, port);
	return SXRC_OK;
}

void sxrc_route_release(struct sxrc_route *route)
{
	dst_release(route->dst);
	route->dst = NULL;
}
