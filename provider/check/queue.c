// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The two rings of a work queue, and the records of the requests between them. */
#include <sys/mman.h>

#include "check.h"

static void *front_slot(const struct queue *queue)
{
	return sxrc_ring_slot(&queue->front, queue->recorded);
}

/* Slots are counted here, and not placed: a request leaves the front ring as it is recorded. */
static void publish_room(struct queue *queue)
{
	u32 surplus = queue->front.slots - queue->max_wr;

	sxrc_ring_consume(&queue->front, queue->recorded - queue->outstanding - surplus);
}

/* Takes the kernel's ring from the provider, and gives it an empty one of the same shape. */
void queue_intercept(struct queue *queue)
{
	queue->ring = queue->provider->ring;
	free(queue->front.header);
	queue->front = queue->ring;
	queue->front.header = check_need(calloc(1, queue->ring.size));
	queue->front.size = 0;
	queue->recorded = 0;
	publish_room(queue);
	queue->provider->ring = queue->front;
}

/* Gives the provider the kernel's ring back, to resize. */
void queue_bypass(struct queue *queue)
{
	queue->provider->ring = queue->ring;
}

void queue_init(struct queue *queue, struct ibv_context *context, struct sxrc_work_queue *provider)
{
	queue->context = context;
	queue->provider = provider;
	queue->random = check.streams++;
	pthread_mutex_init(&queue->post_lock, NULL);
	INIT_LIST_HEAD(&queue->requests);
	INIT_LIST_HEAD(&queue->held);
	INIT_LIST_HEAD(&queue->in_doubt);
	INIT_LIST_HEAD(&queue->fetches);
	INIT_LIST_HEAD(&queue->holding_node);
	INIT_LIST_HEAD(&queue->doubting_node);
	list_add_tail(&queue->node, &check.queues);
	queue_intercept(queue);
}

/* No CQ that may be read again holds a completion of the queue's. */
void queue_empty(struct queue *queue)
{
	struct request *r, *next;

	hold_cancel(queue);
	list_for_each_entry_safe(r, next, &queue->requests, node)
		request_free(r);
	list_del_init(&queue->doubting_node);
	queue->failed = false;
}

void queue_destroy(struct queue *queue)
{
	queue_empty(queue);
	list_del_init(&queue->node);
	munmap(queue->ring.header, queue->ring.size);
	free(queue->front.header);
}

static struct request *copy_send(const struct queue *queue, const struct sxrc_send_wqe *wqe)
{
	u32 sges = wqe->flags & SXRC_SEND_INLINE ? 0 : wqe->count;
	size_t size = sizeof(*wqe) + (sges ? sges * sizeof(struct sxrc_sge) : wqe->count);
	struct request *r = check_need(calloc(1, sizeof(*r) + sges * sizeof(*r->pieces) + size));

	r->wqe = memcpy(r->pieces + sges, wqe, size);
	r->entry = r->wqe;
	r->entry_size = size;
	r->sges = (void *)(r->wqe + 1);
	r->sge_count = sges;
	r->signalled = queue->signal_all || wqe->flags & SXRC_SEND_SIGNALED;
	r->wr_id = wqe->wr_id;
	r->wqe->wr_id = (uintptr_t)r;
	return r;
}

static struct request *copy_receive(const struct sxrc_recv_wqe *wqe)
{
	size_t size = sizeof(*wqe) + wqe->count * sizeof(struct sxrc_sge);
	struct request *r;
	struct sxrc_recv_wqe *copy;

	r = check_need(calloc(1, sizeof(*r) + wqe->count * sizeof(*r->pieces) + size));
	copy = memcpy(r->pieces + wqe->count, wqe, size);
	r->entry = copy;
	r->entry_size = size;
	r->sges = (void *)(copy + 1);
	r->sge_count = wqe->count;
	r->wr_id = wqe->wr_id;
	copy->wr_id = (uintptr_t)r;
	return r;
}

/* Makes a record of the next request in the front ring. */
struct request *request_record(struct queue *queue, struct stack *stack)
{
	struct request *r = queue->sends ? copy_send(queue, front_slot(queue)) :
					   copy_receive(front_slot(queue));

	r->queue = queue;
	r->stack = stack;
	INIT_LIST_HEAD(&r->waiting_node);
	INIT_LIST_HEAD(&r->doubt_node);
	INIT_LIST_HEAD(&r->fetch_node);
	list_add_tail(&r->node, &queue->requests);
	queue->recorded++;
	queue->outstanding++;
	return r;
}

/* There is room: the kernel frees a slot before it completes the request. */
void request_start(struct request *r)
{
	struct sxrc_ring *ring = &r->queue->ring;

	r->started = true;
	r->index = sxrc_ring_producer(ring);
	memcpy(sxrc_ring_slot(ring, r->index), r->entry, r->entry_size);
	sxrc_ring_produce(ring, r->index + 1);
}

/* If this fails the device is gone, which the next post or poll says. */
void queue_ring_doorbell(struct queue *queue)
{
	if (queue->qp && sxrc_ring_wants_doorbell(&queue->ring))
		sxrc_qp_doorbell(&queue->qp->qp->ibv);
}

/* Whether the device is done with a send, whatever the program knows. */
bool request_is_finished(const struct request *r)
{
	return r->arrived || (r->started && r->queue->ordered &&
			      (s32)(sxrc_ring_consumer(&r->queue->ring) - r->index) > 0);
}

void request_free(struct request *r)
{
	buffer_return(r);
	if (r->cq)
		r->cq->owed--;
	if (r->arrived)
		__atomic_store_n(&r->cq->waiting, r->cq->waiting - 1, __ATOMIC_RELEASE);
	list_del_init(&r->node);
	list_del_init(&r->waiting_node);
	list_del_init(&r->doubt_node);
	list_del_init(&r->fetch_node);
	r->queue->outstanding--;
	publish_room(r->queue);
	free(r);
}

const char *request_name(const struct request *r)
{
	static const char *const names[] = {
		[SXRC_WR_WRITE]		= "a WRITE",
		[SXRC_WR_WRITE_IMM]	= "a WRITE with immediate",
		[SXRC_WR_SEND]		= "a SEND",
		[SXRC_WR_SEND_IMM]	= "a SEND with immediate",
		[SXRC_WR_READ]		= "a READ",
		[SXRC_WR_COMPARE_SWAP]	= "a compare-and-swap",
		[SXRC_WR_FETCH_ADD]	= "a fetch-and-add",
		[SXRC_WR_LOCAL_INV]	= "a local invalidation",
		[SXRC_WR_BIND_MW]	= "a bind",
		[SXRC_WR_SEND_INV]	= "a SEND with invalidate",
		[SXRC_WR_FLUSH]		= "a FLUSH",
		[SXRC_WR_ATOMIC_WRITE]	= "an atomic WRITE",
	};

	return r->wqe ? names[r->wqe->opcode] : "a receive";
}
