// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * From events to lanes and rows. A packet gets one arrow, although a trace may
 * have it three times: sent, hit by a fault, and received.
 */
#include <err.h>
#include <stdlib.h>

#include "diagram.h"
#include "names.h"
#include "pairing.h"

struct builder {
	struct diagram *diagram;
	struct event *events, *end;
	bool has_handshake;
};

static bool same_gid(const u8 *a, const u8 *b)
{
	return !memcmp(a, b, SXRC_GID_SIZE);
}

static bool same_endpoint(const struct endpoint *a, const struct endpoint *b)
{
	return a->qpn == b->qpn && same_gid(a->gid, b->gid);
}

/* See half_drawn_qpn(). */
static void name_ends(struct builder *b)
{
	for (struct event *event = b->events; event < b->end; event++) {
		if (!event->half)
			continue;
		event->from.qpn = half_drawn_qpn(event->half, true);
		event->to.qpn = half_drawn_qpn(event->half, false);
		b->has_handshake |= event_is_handshake(event);
	}
}

/* The traced QP's own end of a packet's way, or NULL. */
static const struct endpoint *own_end(const struct event *event)
{
	if (!event_has_packet(event) || event->frame)
		return NULL;
	return event->kind == SXRC_EVENT_SEND ? &event->from : &event->to;
}

static bool is_local(const struct builder *b, const u8 *gid)
{
	for (const struct event *event = b->events; event < b->end; event++)
		if (own_end(event) && same_gid(own_end(event)->gid, gid))
			return true;
	return false;
}

static void name_lane(const struct builder *b, struct lane *lane)
{
	static const u8 unknown[SXRC_GID_SIZE];
	char address[INET6_ADDRSTRLEN] = "";
	const char *type = "";

	for (const struct event *event = b->events; lane->local && event < b->end; event++) {
		if (event->qpn != lane->end.qpn)
			continue;
		if (event->qp_type)
			type = name_of(&qp_type_names, event->qp_type);
		if (own_end(event))
			memcpy(lane->end.gid, own_end(event)->gid, SXRC_GID_SIZE);
	}
	if (!same_gid(lane->end.gid, unknown))
		gid_text(lane->end.gid, address);

	if (lane->srqn) {
		snprintf(lane->title, sizeof(lane->title), "SRQ %u", lane->srqn);
		type = "with its own CQ";
	} else if (lane->end.qpn) {
		snprintf(lane->title, sizeof(lane->title), "QP %u", lane->end.qpn);
	} else {
		strcpy(lane->title, lane->local ? "device" : "unknown QP");
	}
	snprintf(lane->subtitle, sizeof(lane->subtitle), "%s%s%s", type,
		 *type && *address ? ", " : "", address);
}

static struct lane *find_lane(struct diagram *diagram, const struct lane *key)
{
	for (struct lane *lane = diagram->lanes; lane < diagram->lanes + diagram->lane_count; lane++)
		if (lane->srqn == key->srqn && lane->local == key->local &&
		    (key->local ? lane->end.qpn == key->end.qpn : same_endpoint(&lane->end, &key->end)))
			return lane;
	return NULL;
}

/* Returns NULL if there is no room for another. */
static struct lane *lane_for(struct builder *b, struct lane key)
{
	struct diagram *diagram = b->diagram;
	struct lane *lane = find_lane(diagram, &key);

	if (lane || diagram->lane_count == DIAGRAM_MAX_LANES)
		return lane;
	lane = &diagram->lanes[diagram->lane_count++];
	*lane = key;
	name_lane(b, lane);
	return lane;
}

static struct lane *endpoint_lane(struct builder *b, const struct endpoint *end)
{
	return lane_for(b, (struct lane) { .end = *end, .local = is_local(b, end->gid) });
}

static struct row *append(struct diagram *diagram, const struct row *row)
{
	if (diagram->row_count == DIAGRAM_MAX_ROWS)
		return NULL;
	diagram->rows[diagram->row_count] = *row;
	return &diagram->rows[diagram->row_count++];
}

/* The oldest arrow for such a packet that has yet to arrive; a held one comes last. */
static struct row *find_arrow(struct diagram *diagram, const struct row *like)
{
	struct row *held = NULL;

	for (struct row *row = diagram->rows; row < diagram->rows + diagram->row_count; row++) {
		if (!row->arrivals_due || row->from != like->from || row->to != like->to ||
		    row->packet->psn != like->packet->psn || strcmp(row->title, like->title))
			continue;
		if (row->fate != FATE_HELD)
			return row;
		held = held ?: row;
	}
	return held;
}

static void mark_fault(struct row *row, enum sxrc_fault_action action)
{
	static const struct {
		const char *remark;
		enum fate fate;
		u32 arrivals;
	} effects[] = {
		[SXRC_FAULT_DROP]	= { "dropped",	  FATE_LOST,	0 },
		[SXRC_FAULT_CORRUPT]	= { "corrupted",  FATE_LOST,	0 },
		[SXRC_FAULT_DELAY]	= { "delayed",	  FATE_HELD,	1 },
		[SXRC_FAULT_REORDER]	= { "reordered",  FATE_HELD,	1 },
		[SXRC_FAULT_DUPLICATE]	= { "duplicated", FATE_ARRIVES, 2 },
		[SXRC_FAULT_RNR]	= { NULL,	  FATE_ARRIVES, 0 },
		[SXRC_FAULT_NAK]	= { NULL,	  FATE_ARRIVES, 0 },
		[SXRC_FAULT_MARK]	= { "marked",	  FATE_MARKED,	1 },
	};

	if (action >= ARRAY_SIZE(effects))
		return;
	row->remark = effects[action].remark;
	row->fate = effects[action].fate;
	row->arrivals_due = effects[action].arrivals;
}

static bool add_packet(struct builder *b, const struct event *event, struct row *row)
{
	struct row *arrow = NULL;

	row->shape = ROW_PACKET;
	row->from = endpoint_lane(b, &event->from);
	row->to = endpoint_lane(b, &event->to);
	row->packet = &event->packet;
	row->arrivals_due = 1;
	if (!row->from || !row->to)
		return false;
	if (event->sighting.ecn_marked)
		mark_fault(row, SXRC_FAULT_MARK);
	if (event->icrc == ICRC_BAD)
		mark_fault(row, SXRC_FAULT_CORRUPT);

	if (event->kind != SXRC_EVENT_SEND)
		arrow = find_arrow(b->diagram, row);
	arrow = arrow ?: append(b->diagram, row);
	if (!arrow || event->kind == SXRC_EVENT_SEND)
		return arrow;
	if (event->kind == SXRC_EVENT_FAULT) {
		mark_fault(arrow, event->action);
		return true;
	}

	/* A held packet, or a duplicate's second copy, comes from halfway. */
	if (--arrow->arrivals_due || !arrow->remark || arrow->fate == FATE_MARKED)
		return true;
	row->shape = ROW_LATE;
	row->remark = arrow->remark;
	row->arrivals_due = 0;
	return append(b->diagram, row);
}

/* Returns false if the diagram is full. */
static bool add_event(struct builder *b, const struct event *event)
{
	struct lane qp = { .end.qpn = event->qpn, .local = true };
	struct lane srq = { .srqn = event->srqn };
	struct row row = { .shape = ROW_NOTE, .time = event->time };

	/* A QP's first steps are worth their rows if they can be seen to follow from messages. */
	if (!row_label(&row, event) && !(event->kind == SXRC_EVENT_STATE && b->has_handshake))
		return true;
	if (event_has_packet(event))
		return add_packet(b, event, &row);

	if (event->kind == SXRC_EVENT_LOST) {
		row.shape = ROW_GAP;
	} else if (event->kind == SXRC_EVENT_DESTROY) {
		row.shape = ROW_END;
		row.to = find_lane(b->diagram, event->srqn ? &srq : &qp);
		if (!row.to)
			return true;
	} else {
		row.from = lane_for(b, qp);
		row.to = event->kind == SXRC_EVENT_COMPLETION && event->srqn ? lane_for(b, srq) :
									       row.from;
		if (!row.from || !row.to)
			return false;
	}
	return append(b->diagram, &row);
}

struct diagram *diagram_new(struct event *events, u64 count)
{
	struct diagram *diagram = calloc(1, sizeof(*diagram));
	struct builder b = {
		.diagram = diagram,
		.events = events,
		.end = events + min_t(u64, count, DIAGRAM_MAX_EVENTS),
	};
	const struct event *event = events;

	if (!diagram)
		err(EXIT_FAILURE, "cannot draw");

	name_ends(&b);
	while (event < b.end && add_event(&b, event))
		event++;
	diagram->omitted = count - (event - events);

	/* A program's tidying up is no news. */
	while (diagram->row_count && diagram->rows[diagram->row_count - 1].shape == ROW_END)
		diagram->row_count--;
	for (u32 i = diagram->row_count; i--;)
		diagram->rows[i].time -= min(diagram->rows[0].time, diagram->rows[i].time);
	return diagram;
}
