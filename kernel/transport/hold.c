// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"

/* A packet is usually the latest, or fills an early gap. Others are not worth a long search. */
#define MAX_SEARCH	256

static s32 offset_of(const struct list_head *node, u32 psn)
{
	return sxrc_psn_distance(list_entry(node, struct sxrc_early, node)->psn, psn);
}

/* The node that @psn belongs after, which may be the list's head; NULL if it is too far in. */
static struct list_head *place_for(struct list_head *head, u32 psn)
{
	struct list_head *back = head->prev, *front = head->next;

	for (int i = 0; i < MAX_SEARCH; i++, back = back->prev, front = front->next) {
		if (back == head || offset_of(back, psn) <= 0)
			return back;
		if (offset_of(front, psn) > 0)
			return front->prev;
	}
	return NULL;
}

/* Hold @d, which stands for @psns PSNs some way after @expected. Returns whether it is held. */
bool sxrc_hold_add(struct sxrc_engine *e, struct sxrc_hold *h, const struct sxrc_descriptor *d,
		   u32 psns, u32 expected)
{
	const struct sxrc_packet *p = &d->packet;
	struct list_head *before = place_for(&h->bursts, p->psn);
	struct sxrc_early *early;

	if (!before || sxrc_psn_distance(p->psn, expected) >= (s32)SXRC_MAX_WINDOW)
		return false;

	early = before == &h->bursts ? NULL : list_entry(before, struct sxrc_early, node);
	if (early && sxrc_psn_distance(p->psn, early->psn) < (s32)early->psns)
		return sxrc_psn_distance(p->psn, early->psn) + psns <= early->psns;

	early = sxrc_env_keep(e, d);
	if (!early)
		return false;
	early->psn = p->psn;
	early->psns = psns;
	early->arrived_at = e->now;
	early->payloads = sxrc_packet_has(p, SXRC_PAYLOAD) ? p->count : 0;
	list_add(&early->node, before);
	h->payloads += early->payloads;
	return true;
}

static struct sxrc_early *take_first(struct sxrc_hold *h)
{
	struct sxrc_early *first = sxrc_hold_first(h);

	list_del_init(&first->node);
	h->payloads -= first->payloads;
	return first;
}

/* Receive the first burst, which is due. @room is left with its packets. */
void sxrc_hold_recall(struct sxrc_engine *e, struct sxrc_hold *h, struct sxrc_outgoing *room)
{
	struct sxrc_early *first = take_first(h);

	sxrc_env_unpack(first, room);
	e->info->receive(e, &room->desc);
	sxrc_env_discard(e, first);
}

/* Drop bursts from the front for as long as they had arrived by that time. */
void sxrc_hold_expire(struct sxrc_engine *e, struct sxrc_hold *h, u64 arrived_by)
{
	while (sxrc_hold_first(h) && sxrc_hold_first(h)->arrived_at <= arrived_by)
		sxrc_env_discard(e, take_first(h));
}

void sxrc_hold_clear(struct sxrc_engine *e, struct sxrc_hold *h)
{
	sxrc_hold_expire(e, h, U64_MAX);
}

/* How far beyond @psn the last burst ends. */
u32 sxrc_hold_reach(const struct sxrc_hold *h, u32 psn)
{
	const struct sxrc_early *last;

	if (list_empty(&h->bursts))
		return 0;
	last = list_entry(h->bursts.prev, struct sxrc_early, node);
	return max_t(s32, sxrc_psn_distance(last->psn, psn) + (s32)last->psns, 0);
}

/* How many PSNs from @psn on, up to @limit, are alike in being @held or not. */
u32 sxrc_hold_run(const struct sxrc_hold *h, u32 psn, u32 limit, bool *held)
{
	const struct sxrc_early *early;
	s32 run = 0;

	list_for_each_entry(early, &h->bursts, node) {
		s32 start = sxrc_psn_distance(early->psn, psn);

		if (start > run || run >= (s32)limit) {
			if (!run)
				limit = min_t(u32, limit, start);
			break;
		}
		run = max_t(s32, run, start + (s32)early->psns);
	}
	*held = run;
	return run ? min_t(u32, run, limit) : limit;
}

/* Set the bit of each PSN that is held, counting from @psn. */
void sxrc_hold_map(const struct sxrc_hold *h, u32 psn, u64 *bitmap)
{
	const struct sxrc_early *early;
	s32 bit = 0;

	list_for_each_entry(early, &h->bursts, node) {
		s32 start = sxrc_psn_distance(early->psn, psn);
		s32 end = min_t(s32, start + (s32)early->psns, SXRC_BITMAP_BITS);

		if (start >= SXRC_BITMAP_BITS)
			break;
		for (bit = max(bit, start); bit < end; bit++)
			bitmap[bit / 64] |= 1ULL << bit % 64;
	}
}
