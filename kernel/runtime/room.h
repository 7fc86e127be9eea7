/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * QPs that wait for room in an interface's queue. The interface says when some of their
 * packets have left, in any context, and a worker then gives each of them a turn.
 */
#ifndef SXRC_RUNTIME_ROOM_H
#define SXRC_RUNTIME_ROOM_H

#include <linux/workqueue.h>

struct sxrc_port;
struct sxrc_qp;

struct sxrc_room {
	spinlock_t lock;		/* guards both lists */
	struct list_head waiting;
	struct list_head waking;
	struct work_struct work;
};

void sxrc_room_init(struct sxrc_room *room);
/* The port is detached. */
void sxrc_room_destroy(struct sxrc_room *room);

/* For the QP's owner. Returns whether anything is queued whose leaving will wake it. */
bool sxrc_room_await(struct sxrc_qp *qp);
void sxrc_room_forget(struct sxrc_qp *qp);
void sxrc_room_made(struct sxrc_port *port);

#endif /* SXRC_RUNTIME_ROOM_H */
