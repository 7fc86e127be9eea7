// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtime/run.h"

/* Returns whether there was a QP to wake. */
static bool wake_next(struct sxrc_room *room)
{
	struct sxrc_run *run = sxrc_run_begin();
	struct sxrc_qp *qp;

	spin_lock(&room->lock);
	qp = list_first_entry_or_null(&room->waking, struct sxrc_qp, room_node);
	if (qp) {
		list_del_init(&qp->room_node);
		sxrc_qp_wake(run, qp, SXRC_WAKE_OTHER);
	}
	spin_unlock(&room->lock);
	sxrc_run_end(run);
	return qp;
}

static void wake_all(struct work_struct *work)
{
	struct sxrc_room *room = container_of(work, struct sxrc_room, work);

	spin_lock_bh(&room->lock);
	/* The first takes most of the room, so another is first each time. */
	list_rotate_left(&room->waiting);
	list_splice_tail_init(&room->waiting, &room->waking);
	spin_unlock_bh(&room->lock);

	while (wake_next(room))
		cond_resched();
}

void sxrc_room_init(struct sxrc_room *room)
{
	spin_lock_init(&room->lock);
	INIT_LIST_HEAD(&room->waiting);
	INIT_LIST_HEAD(&room->waking);
	INIT_WORK(&room->work, wake_all);
}

void sxrc_room_destroy(struct sxrc_room *room)
{
	cancel_work_sync(&room->work);
}

bool sxrc_room_await(struct sxrc_qp *qp)
{
	struct sxrc_room *room = &qp->dev->room;

	spin_lock(&room->lock);
	if (list_empty(&qp->room_node))
		list_add_tail(&qp->room_node, &room->waiting);
	spin_unlock(&room->lock);
	return sxrc_route_watch(&qp->route, &qp->dev->port);
}

/* The QP is being retired. */
void sxrc_room_forget(struct sxrc_qp *qp)
{
	spin_lock_bh(&qp->dev->room.lock);
	list_del_init(&qp->room_node);
	spin_unlock_bh(&qp->dev->room.lock);
}

void sxrc_room_made(struct sxrc_port *port)
{
	sxrc_queue_work(&sxrc_port_device(port)->room.work);
}
