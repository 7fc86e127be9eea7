// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/udp_tunnel.h>

#include "net/receive.h"
#include "net/socket.h"

static LIST_HEAD(listeners);

static int open_socket(struct net *net, int family, struct sxrc_listener *listener,
		       struct socket **sock)
{
	/* RoCEv2 has its own CRC, and normally leaves the UDP checksum zero. */
	struct udp_port_cfg port = {
		.family = family,
		.local_udp_port = htons(SXRC_UDP_PORT),
		.ipv6_v6only = true,
	};
	struct udp_tunnel_sock_cfg tunnel = {
		.sk_user_data = listener,
		.encap_type = 1,
		.encap_rcv = sxrc_udp_receive,
	};
	int err = udp_sock_create(net, &port, sock);

	if (err) {
		*sock = NULL;
		return err;
	}
	setup_udp_tunnel_sock(net, (*sock)->sk, &tunnel);
	/* Tunnels want checksums worked out for what they carry. RoCEv2 does not. */
	inet_dec_convert_csum((*sock)->sk);
	return 0;
}

static void close_listener(struct sxrc_listener *listener)
{
	if (listener->ipv6)
		udp_tunnel_sock_release(listener->ipv6->sk);
	if (listener->ipv4)
		udp_tunnel_sock_release(listener->ipv4->sk);
	/* A packet may still be on its way through a socket, and this module. */
	synchronize_net();
	kfree(listener);
}

static struct sxrc_listener *open_listener(struct net *net)
{
	struct sxrc_listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	int err;

	if (!listener)
		return ERR_PTR(-ENOMEM);

	INIT_LIST_HEAD(&listener->ports);
	err = open_socket(net, AF_INET, listener, &listener->ipv4) ?:
	      open_socket(net, AF_INET6, listener, &listener->ipv6);
	if (err && err != -EAFNOSUPPORT) {
		close_listener(listener);
		return ERR_PTR(err);
	}
	list_add(&listener->node, &listeners);
	return listener;
}

static struct sxrc_listener *find_listener(struct net *net)
{
	struct sxrc_listener *listener;

	ASSERT_RTNL();
	list_for_each_entry(listener, &listeners, node) {
		if (net_eq(sock_net(listener->ipv4->sk), net))
			return listener;
	}
	return NULL;
}

int sxrc_listener_add(struct sxrc_port *port)
{
	struct net *net = dev_net(port->ndev);
	struct sxrc_listener *listener = find_listener(net) ?: open_listener(net);

	if (IS_ERR(listener))
		return PTR_ERR(listener);

	port->listener = listener;
	list_add_tail_rcu(&port->node, &listener->ports);
	return 0;
}

/* Includes an RCU grace period. */
void sxrc_listener_remove(struct sxrc_port *port)
{
	struct sxrc_listener *listener = port->listener;

	ASSERT_RTNL();
	list_del_rcu(&port->node);
	if (!list_empty(&listener->ports)) {
		synchronize_net();
		return;
	}
	list_del(&listener->node);
	close_listener(listener);
}

/* The port attached to @ndev, if any. It stays so while the RTNL is held. */
struct sxrc_port *sxrc_listener_find_port(struct net_device *ndev)
{
	struct sxrc_listener *listener = find_listener(dev_net(ndev));
	struct sxrc_port *port;

	if (!listener)
		return NULL;

	list_for_each_entry(port, &listener->ports, node) {
		if (port->ndev == ndev)
			return port;
	}
	return NULL;
}
