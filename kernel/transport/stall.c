// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"

/* Exponents, as in the timeout attribute: the commonest, and the range that is believed. */
#define USUAL_TIMEOUT	14
#define LEAST_TIMEOUT	12
#define MOST_TIMEOUT	16

/* The peer's ACK time-out is unknown, but programs give both ends the same. Wait for half. */
static u64 patience(const struct sxrc_engine *e)
{
	u32 timeout = e->attr.timeout ?: USUAL_TIMEOUT;

	return SXRC_TIMEOUT_UNIT / 2 << min_t(u32, max_t(u32, timeout, LEAST_TIMEOUT), MOST_TIMEOUT);
}

/* Only a peer that waits for acknowledgements can run out of time. */
static void restart_clock(struct sxrc_engine *e)
{
	struct sxrc_stall *s = &e->stall;
	bool awaited = s->read_waits || (!list_empty(&s->requests.bursts) && e->info->respond);

	s->patience_ends_at = awaited ? e->now + patience(e) : SXRC_NEVER;
}

void sxrc_stall_init(struct sxrc_stall *s)
{
	*s = (struct sxrc_stall) { .patience_ends_at = SXRC_NEVER };
	INIT_LIST_HEAD(&s->requests.bursts);
	INIT_LIST_HEAD(&s->responses.bursts);
}

static struct sxrc_early *take_first(struct sxrc_stall *s, struct sxrc_stall_queue *queue)
{
	struct sxrc_early *first = list_first_entry(&queue->bursts, struct sxrc_early, node);

	list_del_init(&first->node);
	s->kept--;
	return first;
}

void sxrc_stall_clear(struct sxrc_engine *e)
{
	struct sxrc_stall *s = &e->stall;

	while (!list_empty(&s->requests.bursts))
		sxrc_env_discard(e, take_first(s, &s->requests));
	while (!list_empty(&s->responses.bursts))
		sxrc_env_discard(e, take_first(s, &s->responses));
	sxrc_stall_init(s);
}

static struct sxrc_stall_queue *queue_for(struct sxrc_stall *s, const struct sxrc_descriptor *d)
{
	return sxrc_packet_has(&d->packet, SXRC_RESPONSE) ? &s->responses : &s->requests;
}

static bool keep_after(struct sxrc_engine *e, const struct sxrc_descriptor *d,
		       struct list_head *node)
{
	struct sxrc_early *early = sxrc_env_keep(e, d);

	if (!early) {
		sxrc_explain(e, SXRC_REASON_PAGE_ABSENT,
			     "could not keep a packet (%s) during a page fault: memory is short",
			     sxrc_packet_info(&d->packet)->name);
		return false;
	}
	list_add(&early->node, node);
	e->stall.kept++;
	return true;
}

/* @d needs an absent page. Returns false if it is not kept, and so must be refused. */
bool sxrc_stall_keep(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	struct sxrc_stall *s = &e->stall;
	struct sxrc_stall_queue *queue = queue_for(s, d);

	if (queue == &s->requests && s->refusing) {
		sxrc_explain(e, SXRC_REASON_PAGE_ABSENT,
			     "could not take a %s: its page fault is taking long",
			     sxrc_operation_name(sxrc_packet_info(&d->packet)->operation));
		return false;
	}
	if (!keep_after(e, d, &queue->bursts))
		return false;
	queue->due = false;
	if (s->patience_ends_at == SXRC_NEVER)
		restart_clock(e);
	return true;
}

/* Returns whether @d has arrived behind a packet that is kept. It then waits too, or is lost. */
bool sxrc_stall_join(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	struct list_head *bursts = &queue_for(&e->stall, d)->bursts;

	if (list_empty(bursts))
		return false;
	keep_after(e, d, bursts->prev);
	return true;
}

static bool is_due(const struct sxrc_stall_queue *queue)
{
	return queue->due && !list_empty(&queue->bursts);
}

/* Receive a burst again, if one is due. @room is left with its packets. */
bool sxrc_stall_recall(struct sxrc_engine *e, struct sxrc_outgoing *room)
{
	struct sxrc_stall *s = &e->stall;
	struct sxrc_stall_queue *queue = is_due(&s->responses) ? &s->responses : &s->requests;
	struct sxrc_early *first;

	if (!is_due(queue))
		return false;

	first = take_first(s, queue);
	sxrc_env_unpack(first, room);
	e->info->receive(e, &room->desc);
	sxrc_env_discard(e, first);

	/* Unless it has been kept again, the peer is about to hear of it. */
	if (is_due(&s->requests) || list_empty(&s->requests.bursts))
		restart_clock(e);
	if (list_empty(&s->requests.bursts))
		s->refusing = false;
	return true;
}

/* A READ's response needs an absent page. Returns whether it is time for an RNR NAK. */
bool sxrc_stall_read(struct sxrc_engine *e)
{
	struct sxrc_stall *s = &e->stall;
	bool overdue = s->read_overdue;

	s->read_waits = true;
	s->read_overdue = false;
	if (s->patience_ends_at == SXRC_NEVER)
		restart_clock(e);
	if (overdue)
		sxrc_explain(e, SXRC_REASON_PAGE_ABSENT,
			     "could not answer a READ: its page fault is taking long");
	return overdue;
}

void sxrc_stall_end_read(struct sxrc_engine *e)
{
	e->stall.read_waits = false;
	e->stall.read_overdue = false;
	restart_clock(e);
}

/* A page fault has ended, for better or worse. Whatever waits tries again. */
void sxrc_stall_resume(struct sxrc_engine *e)
{
	e->stall.requests.due = true;
	e->stall.responses.due = true;
}

void sxrc_stall_timeout(struct sxrc_engine *e)
{
	struct sxrc_stall *s = &e->stall;

	s->patience_ends_at = SXRC_NEVER;
	s->read_overdue = s->read_waits;
	s->refusing = !list_empty(&s->requests.bursts);
	s->requests.due = true;
}
