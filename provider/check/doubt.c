// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The sends of which a program cannot know the fate, and so must leave all they use alone.
 *
 * Strictly, only a completion ends that doubt. But a reply proves delivery just as well,
 * and correct programs rely on it. So a send that the device has finished is cleared
 * once the program receives any message. A reply can also come by WRITE or by TCP,
 * where the checker cannot see it. Programs that count on those ask for no completion,
 * so a finished send that is unsignalled gets the benefit of the doubt too.
 */
#include "check.h"

static struct list_head doubting = { &doubting, &doubting };	/* queues */

void doubt_add(struct request *r)
{
	list_add_tail(&r->doubt_node, &r->queue->in_doubt);
	list_move_tail(&r->queue->doubting_node, &doubting);
}

static void clear(struct queue *queue, bool signalled_too)
{
	struct request *r, *next;

	list_for_each_entry_safe(r, next, &queue->in_doubt, doubt_node) {
		if (!request_is_finished(r) || (r->signalled && !signalled_too)) {
			if (queue->ordered)
				break;
			continue;
		}
		/* No reply says that a READ's data has landed. */
		if (!is_op(r, FETCH_OPS)) {
			buffer_inspect(r);
			buffer_return(r);
		}
		list_del_init(&r->doubt_node);
	}
	if (list_empty(&queue->in_doubt))
		list_del_init(&queue->doubting_node);
}

/* The program posts again. */
void doubt_clear_unsignalled(struct queue *queue)
{
	if (queue->ordered)
		clear(queue, false);
}

/* The program has received a message. */
void doubt_clear_finished(void)
{
	struct queue *queue, *next;

	list_for_each_entry_safe(queue, next, &doubting, doubting_node)
		clear(queue, true);
}

static struct request *find_user(struct queue *queue, uses_fn uses, u32 number)
{
	struct request *r;

	list_for_each_entry(r, &queue->in_doubt, doubt_node)
		if (uses(r, number) && (r->signalled || !request_is_finished(r)))
			return r;
	return NULL;
}

/* An MR, AH or window is about to go. Its users start first, so that the program gets on. */
void doubt_object_goes(struct ibv_context *context, enum finding finding, const char *what,
		       uses_fn uses, u32 number)
{
	struct queue *queue;

	list_for_each_entry(queue, &doubting, doubting_node) {
		struct request *r;

		if (queue->context != context || queue->failed)
			continue;
		r = find_user(queue, uses, number);
		if (!r)
			continue;
		report(finding, r,
		       "%s while %s on QP %u used it, and before its completion was polled. An adapter may not have got to the request yet, and then fails it.",
		       what, request_name(r), queue->qp->number);
		hold_release(queue);
	}
}
