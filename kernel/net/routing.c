// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/ip6_fib.h>
#include <net/ip6_route.h>
#include <net/ipv6.h>
#include <net/route.h>
#include <net/rtnetlink.h>

#include "net/routing.h"

/*
 * Whether answers to the path's local GID would reach us. The core makes up GID
 * 0 from the MAC address, whether or not the interface has that IPv6 address.
 */
bool sxrc_route_has_source(const struct sxrc_interface *interface, const struct sxrc_path *path)
{
	struct net *net = interface->listener->net;

	if (sxrc_path_is_ipv4(path))
		return __ip_dev_find(net, path->local_words[3], false);
	return ipv6_chk_addr_and_flags(net, (const struct in6_addr *)path->local, interface->ndev,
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

static bool stays_on_host(const struct net_device *out)
{
	return out->flags & IFF_LOOPBACK || netif_is_l3_master(out);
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
	const struct net_device *out;
	struct dst_entry *dst;

	memcpy(&flow.saddr, path->local, sizeof(flow.saddr));
	memcpy(&flow.daddr, path->remote, sizeof(flow.daddr));
	dst = ip6_dst_lookup_flow(net, NULL, &flow, NULL);
	if (IS_ERR(dst))
		return dst;
	out = READ_ONCE(dst->dev);
	if (out->ifindex == path->ifindex || stays_on_host(out))
		return dst;

	/* Unlike IPv4, that lookup only prefers the interface. This one insists. */
	dst_release(dst);
	dst = ip6_route_output_flags(net, NULL, &flow, RT6_LOOKUP_F_IFACE);
	if (!dst->error && READ_ONCE(dst->dev)->ifindex == path->ifindex)
		return xfrm_lookup_route(net, dst, flowi6_to_flowi(&flow), NULL, 0);
	dst_release(dst);
	return ERR_PTR(-ENETUNREACH);
}

/* Where on this host a packet for QP @qpn would arrive, if it is looped back. */
static struct sxrc_destination find_peer(const struct sxrc_interface *source,
					 const struct sxrc_path *path, u32 qpn)
{
	struct sxrc_destination peer;

	peer = sxrc_destination_find(source->listener, source->ifindex, path->remote, qpn);
	return peer.gid ? peer : sxrc_destination_find(source->listener, 0, path->remote, qpn);
}

static void classify(struct sxrc_route *route, const struct sxrc_interface *source, u32 own_qpn)
{
	const struct net_device *out = READ_ONCE(route->dst->dev);
	struct sxrc_destination peer = {};

	route->veth = out->rtnl_link_ops && !strcmp(out->rtnl_link_ops->kind, "veth");
	/* Of several devices with that GID, the QP's own number picks its own. */
	if (stays_on_host(out))
		peer = find_peer(source, &route->path, own_qpn);
	route->local = peer.gid && peer.interface->port == source->port;
	if (!route->local)
		return;

	route->arrival = route->path;
	sxrc_path_reverse(&route->arrival);
	sxrc_path_set_end(&route->arrival, peer);
}

/* Whether a local route's address is also that of another device, which has QP @qpn. */
bool sxrc_route_leaves_port(const struct sxrc_route *route, struct sxrc_port *port, u32 qpn)
{
	const struct sxrc_path *path = &route->path;
	const struct sxrc_interface *source = sxrc_interface_find(port, path->netns, path->ifindex);
	const struct sxrc_interface *peer = source ? find_peer(source, path, qpn).interface : NULL;

	return peer && peer->port != port && sxrc_port_has_qp(peer->port, qpn);
}

/* A multicast route depends on who has joined, which no check would reveal. */
static bool is_current(const struct sxrc_route *route, const struct sxrc_path *path)
{
	return route->dst && !memcmp(&route->path, path, offsetofend(struct sxrc_path, hop_limit)) &&
	       dst_check(route->dst, route->cookie) && !sxrc_gid_is_multicast(path->remote);
}

enum sxrc_reason sxrc_route_update(struct sxrc_route *route, struct sxrc_port *port,
				   const struct sxrc_path *path, u32 qpn, u32 dest_qpn)
{
	bool ipv4 = sxrc_path_is_ipv4(path);
	const struct sxrc_interface *source;
	struct dst_entry *dst;

	if (!READ_ONCE(port->active))
		return SXRC_REASON_PORT_DOWN;

	route->source_port = rdma_get_udp_sport(path->flow_label, qpn, dest_qpn);
	if (is_current(route, path))
		return SXRC_OK;

	sxrc_route_release(route);
	source = sxrc_interface_find(port, path->netns, path->ifindex);
	if (!source || !sxrc_route_has_source(source, path))
		return SXRC_REASON_NO_ADDRESS;

	dst = ipv4 ? look_up_ipv4(source->listener->net, path, route->source_port) :
		     look_up_ipv6(source->listener->net, path, route->source_port);
	if (IS_ERR(dst))
		return SXRC_REASON_NO_ROUTE;

	route->dst = dst;
	route->cpu = route->net ? route->cpu : raw_smp_processor_id();
	route->net = source->listener->net;
	route->sender = sxrc_interface_sender(source, route->cpu)->socket->sk;
	sock_hold(route->sender);
	route->cookie = ipv4 ? 0 : rt6_get_cookie(container_of(dst, struct rt6_info, dst));
	route->path = *path;
	classify(route, source, qpn);
	return SXRC_OK;
}

/* As sxrc_sender_watch(). A route can outlast its interface for a moment. */
bool sxrc_route_watch(const struct sxrc_route *route, struct sxrc_port *port)
{
	const struct sxrc_interface *source = sxrc_interface_find(port, route->path.netns,
								  route->path.ifindex);

	return source && sxrc_sender_watch(sxrc_interface_sender(source, route->cpu));
}

void sxrc_route_release(struct sxrc_route *route)
{
	if (!route->dst)
		return;
	sock_put(route->sender);
	dst_release(route->dst);
	route->dst = NULL;
}
