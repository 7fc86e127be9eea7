// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/sock.h>

#include "net/sender.h"

/*
 * A queued packet can outlive the module, so its destructor must be the stack's own. That
 * wakes the socket's wait queue, from which this entry can be removed at any time.
 */
static int on_room(struct wait_queue_entry *watch, unsigned int mode, int flags, void *key)
{
	struct sxrc_port *port = container_of(watch, struct sxrc_sender, watch)->port;

	list_del_init(&watch->entry);
	port->client->has_room(port);
	return 0;
}

/*
 * Have the port's client told, once, when a packet leaves and less than half of
 * SXRC_MAX_IN_TRANSIT remains. Returns whether any is there to leave.
 */
bool sxrc_sender_watch(struct sxrc_sender *sender)
{
	struct wait_queue_head *queue = &sender->socket->wq.wait;
	unsigned long flags;

	spin_lock_irqsave(&queue->lock, flags);
	if (list_empty(&sender->watch.entry))
		__add_wait_queue(queue, &sender->watch);
	spin_unlock_irqrestore(&queue->lock, flags);
	/* Either the last packet's destructor sees the entry, or this sees that it has gone. */
	smp_mb();
	/* While a destructor runs, a token byte is still counted. */
	return sk_wmem_alloc_get(sender->socket->sk) >= SKB_TRUESIZE(0);
}

/*
 * They are in the port's namespace, because a packet can outlive a container in the queue of
 * the interface below. Returns NULL if memory is short.
 */
struct sxrc_sender *sxrc_senders_create(struct sxrc_port *port)
{
	struct sxrc_sender *senders = kcalloc(sxrc_sender_count(), sizeof(*senders), GFP_KERNEL);

	for (u32 i = 0; senders && i < sxrc_sender_count(); i++) {
		struct sxrc_sender *sender = &senders[i];

		if (sock_create_kern(dev_net(port->ndev), AF_INET, SOCK_DGRAM, IPPROTO_UDP,
				     &sender->socket)) {
			sxrc_senders_destroy(senders);
			return NULL;
		}
		sender->port = port;
		sender->socket->sk->sk_sndbuf = SXRC_MAX_IN_TRANSIT;
		init_waitqueue_func_entry(&sender->watch, on_room);
		INIT_LIST_HEAD(&sender->watch.entry);
	}
	return senders;
}

void sxrc_senders_destroy(struct sxrc_sender *senders)
{
	for (u32 i = 0; i < sxrc_sender_count() && senders[i].port; i++) {
		remove_wait_queue(&senders[i].socket->wq.wait, &senders[i].watch);
		sock_release(senders[i].socket);
	}
	kfree(senders);
}
