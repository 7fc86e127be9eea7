// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The vhost-user protocol, by which QEMU hands over the guest's memory and queues. */
#include <linux/vhost_types.h>
#include <linux/virtio_config.h>
#include <stddef.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "queue.h"
#include "share.h"

enum {
	GET_FEATURES = 1,
	SET_MEM_TABLE = 5,
	SET_VRING_NUM = 8,
	SET_VRING_ADDR = 9,
	SET_VRING_BASE = 10,
	GET_VRING_BASE = 11,
	SET_VRING_KICK = 12,
	SET_VRING_CALL = 13,
	GET_PROTOCOL_FEATURES = 15,
};

#define FLAG_REPLY 4
/* QEMU insists that the protocol can be extended, though no extension is offered. */
#define FEATURE_EXTENSIONS 30

struct message {
	struct {
		uint32_t type, flags, size;
	} header;
	union {
		uint64_t number;
		struct vhost_vring_state state;
		struct vhost_vring_addr addresses;
		struct {
			uint32_t count;
			struct region regions[MAX_REGIONS];
		} memory;
	} body;
	int fds[MAX_REGIONS];
	unsigned int fd_count;
};

/* virtio-fs has one queue for requests without a reply, and one for the others. */
#define QUEUES 2
static struct queue queues[QUEUES];

/* Returns false once QEMU has gone. */
static bool receive(int socket, struct message *message)
{
	_Alignas(struct cmsghdr) char control[sizeof(struct cmsghdr) + sizeof(message->fds)];
	struct iovec header = { &message->header, sizeof(message->header) };
	struct msghdr parts = {
		.msg_iov = &header, .msg_iovlen = 1,
		.msg_control = control, .msg_controllen = sizeof(control),
	};
	struct cmsghdr *rights;
	ssize_t size;

	memset(message, 0, sizeof(*message));
	if (recvmsg(socket, &parts, MSG_WAITALL) != sizeof(message->header))
		return false;
	rights = CMSG_FIRSTHDR(&parts);
	if (rights) {
		message->fd_count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(message->fds, CMSG_DATA(rights), message->fd_count * sizeof(int));
	}
	size = message->header.size;
	if (message->header.size > sizeof(message->body)) {
		errno = EMSGSIZE;
		die("QEMU's message");
	}
	return !size || recv(socket, &message->body, size, MSG_WAITALL) == size;
}

static void reply(int socket, struct message *message)
{
	struct iovec parts[] = {
		{ &message->header, sizeof(message->header) },
		{ &message->body, sizeof(message->body.number) },
	};

	message->header.flags |= FLAG_REPLY;
	message->header.size = parts[1].iov_len;
	sendmsg(socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, 0);
}

/* Replace *fd by the descriptor that came with the message, if any did. */
static void take_fd(int *fd, struct message *message)
{
	close(*fd);
	*fd = message->fd_count ? message->fds[--message->fd_count] : -1;
}

/* The other messages need no action when no optional feature is offered. */
static void obey(int socket, struct message *message)
{
	struct queue *queue = &queues[message->body.state.index % QUEUES];
	const struct vhost_vring_addr *addresses = &message->body.addresses;

	switch (message->header.type) {
	case GET_FEATURES:
		message->body.number = 1ULL << VIRTIO_F_VERSION_1 | 1ULL << FEATURE_EXTENSIONS;
		reply(socket, message);
		break;
	case GET_PROTOCOL_FEATURES:
		message->body.number = 0;
		reply(socket, message);
		break;
	case SET_MEM_TABLE:
		memory_map(message->body.memory.regions, message->fds, message->fd_count);
		break;
	case SET_VRING_NUM:
		queue->ring.size = message->body.state.num;
		break;
	case SET_VRING_ADDR:
		queue->ring.buffers = memory_at_qemu_address(addresses->desc_user_addr);
		queue->ring.available = memory_at_qemu_address(addresses->avail_user_addr);
		queue->ring.used = memory_at_qemu_address(addresses->used_user_addr);
		break;
	case SET_VRING_BASE:
		queue->next = message->body.state.num;
		break;
	case GET_VRING_BASE:
		/* This also stops the queue. */
		take_fd(&queue->kick, message);
		queue->waiting = 0;
		message->body.state.num = queue->next;
		reply(socket, message);
		break;
	case SET_VRING_KICK:
		take_fd(&queue->kick, message);
		break;
	case SET_VRING_CALL:
		take_fd(&queue->call, message);
		/* The last call may have gone to the old descriptor. */
		eventfd_write(queue->call, 1);
		break;
	}
	while (message->fd_count)
		close(message->fds[--message->fd_count]);
}

void vhost_serve(int socket)
{
	static struct pollfd fds[1 + QUEUES * (1 + MAX_QUEUE_SIZE)];
	struct message message;
	eventfd_t kicks;

	for (int i = 0; i < QUEUES; i++)
		queues[i].kick = queues[i].call = -1;
	for (;;) {
		nfds_t count = 1 + QUEUES;

		fds[QUEUES] = (struct pollfd){ .fd = socket, .events = POLLIN };
		for (int i = 0; i < QUEUES; i++) {
			fds[i] = (struct pollfd){ .fd = queues[i].kick, .events = POLLIN };
			memcpy(fds + count, queues[i].waits, queues[i].waiting * sizeof(*fds));
			count += queues[i].waiting;
		}
		if (poll(fds, count, -1) < 0)
			die("poll");
		if (fds[QUEUES].revents) {
			if (!receive(socket, &message))
				return;
			obey(socket, &message);
			continue;
		}
		for (int i = 0; i < QUEUES; i++) {
			if (fds[i].revents)
				eventfd_read(queues[i].kick, &kicks);
			if (queues[i].kick >= 0)
				queue_run(&queues[i]);
		}
	}
}
