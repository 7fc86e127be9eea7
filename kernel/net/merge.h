/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Getting batches to the socket whole. The stack would merge no RoCEv2 packets, since they
 * have no UDP checksum and the ICRC needs each one's own IP header. And it would cut up any
 * batch before it reached a tunnel's socket.
 */
#ifndef SXRC_NET_MERGE_H
#define SXRC_NET_MERGE_H

#include <net/sock.h>

/* The sockets' gro_receive. */
struct sk_buff *sxrc_merge_receive(struct sock *sk, struct list_head *held, struct sk_buff *skb);

/* Once for each namespace that has a listener. They may sleep. */
int sxrc_merge_open(struct net *net);
void sxrc_merge_close(struct net *net);

#endif /* SXRC_NET_MERGE_H */
