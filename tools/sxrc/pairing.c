// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <search.h>
#include <stdlib.h>

#include "pairing.h"

/* These bound the work for a packet, and how far back a response may refer. */
#define MAX_CANDIDATES	256
#define MAX_PSN_SPAN	4096

#define HALVES_AT_ONCE	64

static void *need(void *memory)
{
	if (!memory)
		err(EXIT_FAILURE, "cannot keep track of connections");
	return memory;
}

struct pairing *pairing_new(void)
{
	struct pairing *pairing = need(calloc(1, sizeof(*pairing)));

	INIT_LIST_HEAD(&pairing->unpaired);
	return pairing;
}

/* A key is part of its half. */
static void keep_key(void *key __always_unused)
{
}

void pairing_free(struct pairing *pairing)
{
	tdestroy(pairing->by_qp, keep_key);
	tdestroy(pairing->by_cm_id, keep_key);
	for (u32 i = 0; i < pairing->count; i++)
		free(pairing->halves[i]);
	free(pairing->halves);
	free(pairing);
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct half_key));
}

static struct half_key key_of(const struct endpoint *from, const struct endpoint *to, u32 number)
{
	struct half_key key = { .number = number };

	memcpy(key.from, from->gid, SXRC_GID_SIZE);
	memcpy(key.to, to->gid, SXRC_GID_SIZE);
	return key;
}

static struct half *find_by_qp(struct pairing *pairing, struct half_key key)
{
	struct half_key **found = tfind(&key, &pairing->by_qp, compare_keys);

	return found ? container_of(*found, struct half, key) : NULL;
}

static struct half *find_by_cm_id(struct pairing *pairing, struct half_key key)
{
	struct half_key **found = tfind(&key, &pairing->by_cm_id, compare_keys);

	return found ? container_of(*found, struct half, cm_key) : NULL;
}

/* Numbers get used again, so this takes the place of an equal key. */
static void publish(void **tree, struct half_key *key)
{
	*(struct half_key **)need(tsearch(key, tree, compare_keys)) = key;
}

static bool has_room(struct pairing *pairing, u32 count)
{
	if (pairing->count + count <= PAIRING_MAX_HALVES)
		return true;
	pairing->overflowed = true;
	return false;
}

static struct half *new_half(struct pairing *pairing, struct half_key key, u8 service)
{
	struct half *half = need(malloc(sizeof(*half)));

	*half = (struct half) { .key = key, .index = pairing->count, .service = service };
	INIT_LIST_HEAD(&half->unpaired);
	if (pairing->count % HALVES_AT_ONCE == 0)
		pairing->halves = need(reallocarray(pairing->halves, pairing->count + HALVES_AT_ONCE,
						    sizeof(half)));
	pairing->halves[pairing->count++] = half;
	return half;
}

static void pair(struct half *a, struct half *b, enum evidence evidence)
{
	a->reverse = b;
	b->reverse = a;
	a->evidence = evidence;
	b->evidence = evidence;
	list_del_init(&a->unpaired);
	list_del_init(&b->unpaired);
}

/* @id is the connecting end's. Returns the half that leads away from there. */
static struct half *begin_handshake(struct pairing *pairing, const struct endpoint *active,
				    const struct endpoint *passive, u32 id,
				    const struct cm_message *message)
{
	u8 service = cm_has(message, CM_SERVICE) ? cm_service(message) : SXRC_CNP;
	struct half *out, *back;

	if (!has_room(pairing, 2))
		return NULL;
	out = new_half(pairing, key_of(active, passive, 0), service);
	back = new_half(pairing, key_of(passive, active, message->values[CM_QPN]), service);
	pair(out, back, PAIRED_BY_CM);
	out->cm_key = key_of(active, passive, id);
	publish(&pairing->by_cm_id, &out->cm_key);
	return out;
}

/* Only now do the two halves attract data: with one QP unknown, guessing does better. */
static void end_handshake(struct pairing *pairing, struct half *out, u32 passive_qpn)
{
	if (half_destination(out) || !half_source(out) || !passive_qpn)
		return;
	out->key.number = passive_qpn;
	publish(&pairing->by_qp, &out->key);
	publish(&pairing->by_qp, &out->reverse->key);
}

/* NULL for a message of a connection whose beginning is not in the capture. */
static struct half *half_of_message(struct pairing *pairing, const struct event *event)
{
	const struct endpoint *from = &event->from, *to = &event->to;
	const struct cm_message *message = &event->cm;
	u32 local = message->values[CM_LOCAL_ID], remote = message->values[CM_REMOTE_ID];
	struct half *out = find_by_cm_id(pairing, key_of(from, to, local));

	if (message->type == CM_REQ && (!out || half_source(out) != message->values[CM_QPN]))
		return begin_handshake(pairing, from, to, local, message);
	if (out && message->type != CM_REP)
		return out;
	if (!cm_has(message, CM_REMOTE_ID))
		return NULL;

	out = find_by_cm_id(pairing, key_of(to, from, remote));
	if (!out && message->type == CM_REJ)
		out = begin_handshake(pairing, to, from, remote, message);
	if (out && message->type == CM_REP)
		end_handshake(pairing, out, message->values[CM_QPN]);
	return out ? out->reverse : NULL;
}

static struct half *half_of_datagram(struct pairing *pairing, const struct event *event)
{
	struct half_key key = key_of(&event->from, &event->to, event->to.qpn);
	struct half_key back = key_of(&event->to, &event->from, event->from.qpn);
	struct half *half, *reverse;

	key.source_qpn = event->from.qpn;
	back.source_qpn = event->to.qpn;
	half = find_by_qp(pairing, key);
	if (half || !has_room(pairing, 1))
		return half;

	reverse = event->from.qpn && event->to.qpn ? find_by_qp(pairing, back) : NULL;
	half = new_half(pairing, key, sxrc_packet_info(&event->packet)->service);
	publish(&pairing->by_qp, &half->key);
	if (reverse)
		pair(half, reverse, PAIRED_BY_DETH);
	return half;
}

/* Linux derives the source port from both QP numbers, so both halves tend to have the same. */
static int affinity(const struct half *half, const struct half *other,
		    const struct sxrc_packet *response)
{
	bool same_port = half->source_port && half->source_port == other->source_port;

	if (other == half || other->service != half->service ||
	    memcmp(half->key.from, other->key.to, SXRC_GID_SIZE) ||
	    memcmp(half->key.to, other->key.from, SXRC_GID_SIZE))
		return 0;
	if (!response)
		return same_port;
	return ((other->last_psn - response->psn) & SXRC_24_BITS) < other->psn_span ? 1 + same_port : 0;
}

/* The one that fits best, by @response's PSN or else by port. NULL if two fit equally. */
static struct half *best_reverse(struct pairing *pairing, const struct half *half,
				 const struct sxrc_packet *response)
{
	struct half *other, *best = NULL;
	int best_affinity = 0, seen = 0;

	list_for_each_entry(other, &pairing->unpaired, unpaired) {
		int value = affinity(half, other, response);

		if (value && value >= best_affinity) {
			best = value > best_affinity ? other : NULL;
			best_affinity = value;
		}
		if (++seen == MAX_CANDIDATES)
			break;
	}
	return best;
}

static void note_request(struct half *half, u32 psn)
{
	s32 advance = sxrc_psn_distance(psn, half->last_psn);

	if (half->psn_span && advance <= 0 && advance > -MAX_PSN_SPAN)
		return;
	half->psn_span = half->psn_span && advance > 0 ?
			 min_t(u32, half->psn_span + advance, MAX_PSN_SPAN) : 1;
	half->last_psn = psn;
}

static struct half *half_of_packet(struct pairing *pairing, const struct event *event)
{
	struct half_key key = key_of(&event->from, &event->to, event->to.qpn);
	struct half *half = find_by_qp(pairing, key), *reverse;
	const struct sxrc_packet *p = &event->packet;
	u8 service = sxrc_packet_info(p)->service;

	if (!half) {
		if (!has_room(pairing, 1))
			return NULL;
		half = new_half(pairing, key, service);
		publish(&pairing->by_qp, &half->key);
	}
	if (service != SXRC_RC && service != SXRC_UC && service != SXRC_XRC)
		return half;
	half->service = service;
	if (half->reverse)
		return half;

	half->source_port = event->sighting.source_port;
	list_move(&half->unpaired, &pairing->unpaired);
	if (!sxrc_packet_has(p, SXRC_RESPONSE)) {
		note_request(half, p->psn);
		return half;
	}
	reverse = best_reverse(pairing, half, p);
	if (reverse)
		pair(half, reverse, PAIRED_BY_PSN);
	return half;
}

void pairing_add(struct pairing *pairing, struct event *event)
{
	if (!event_has_packet(event) || event->flaw || event_is_hello(event))
		return;
	event->half = cm_has(&event->cm, CM_LOCAL_ID) ? half_of_message(pairing, event) : NULL;

	/* A device names both QPs of its own packets. */
	if (event->half || !event->frame)
		return;
	event->half = sxrc_packet_has(&event->packet, SXRC_DETH) ? half_of_datagram(pairing, event) :
								   half_of_packet(pairing, event);
}

void pairing_finish(struct pairing *pairing)
{
	for (u32 i = pairing->count; i--;) {
		struct half *half = pairing->halves[i], *reverse;

		if (list_empty(&half->unpaired))
			continue;
		list_move(&half->unpaired, &pairing->unpaired);
		reverse = best_reverse(pairing, half, NULL);
		if (reverse && best_reverse(pairing, reverse, NULL) == half)
			pair(half, reverse, PAIRED_BY_PORT);
	}
}
