/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A sequence diagram: diagram.c decides what it says, and svg.c how it looks. */
#ifndef SXRC_DIAGRAM_H
#define SXRC_DIAGRAM_H

#include <stdio.h>

#include "event.h"

#define DIAGRAM_MAX_EVENTS	2000
#define DIAGRAM_MAX_ROWS	300
#define DIAGRAM_MAX_LANES	16

/* The column of a QP, or of an XRC SRQ. */
struct lane {
	struct endpoint end;
	u32 srqn;
	bool local;		/* on the traced device */
	char title[32];
	char subtitle[80];
};

enum row_shape {
	ROW_PACKET,		/* an arrow from one lane to another */
	ROW_LATE,		/* the rest of a packet's way, after it was held or copied */
	ROW_NOTE,		/* a box on the lane @to, with an arrow if @from differs */
	ROW_END,		/* of the lane @to */
	ROW_GAP,		/* events are missing */
};

enum tone {
	TONE_REQUEST,
	TONE_RESPONSE,
	TONE_PLAIN,
	TONE_GOOD,
	TONE_WARNING,
	TONE_BAD,
};

enum fate {
	FATE_ARRIVES,
	FATE_LOST,
	FATE_HELD,
	FATE_MARKED,		/* it arrives, with an ECN mark */
};

struct row {
	enum row_shape shape;
	enum tone tone;
	enum fate fate;
	u64 time;		/* in ns since the first row */
	const struct lane *from, *to;
	char title[48];
	char detail[256];
	const char *remark;	/* what a fault did, or NULL */

	const struct sxrc_packet *packet;
	u32 arrivals_due;
};

struct diagram {
	struct lane lanes[DIAGRAM_MAX_LANES];
	struct row rows[DIAGRAM_MAX_ROWS];
	u32 lane_count, row_count;
	u64 omitted;		/* events that did not fit */
};

/*
 * @events holds the first DIAGRAM_MAX_EVENTS of @count events, and must outlive
 * the result. Their ends are filled in from their halves. Use free().
 */
struct diagram *diagram_new(struct event *events, u64 count);

/* label.c: the title, detail and tone for an event. False if it is not worth a row. */
bool row_label(struct row *row, const struct event *event);

void svg_print(const struct diagram *diagram, FILE *file);
void svg_write(const struct diagram *diagram, const char *path);

#endif /* SXRC_DIAGRAM_H */
