// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Drawing a diagram. Text is not measured, so widths assume a wide sans-serif font. */
#include <err.h>
#include <stdlib.h>

#include "diagram.h"

#define FONT		"font-family='Helvetica, Arial, Liberation Sans, sans-serif' font-size='14'"
#define LETTER		8.0
#define BOLD_LETTER	9.6
#define LINE_HEIGHT	18
#define WRAP_LETTERS	44

#define TIME_WIDTH	90
#define MARGIN		20
#define QP_SPACING	480
#define SRQ_SPACING	210
#define FAULT_DISTANCE	105	/* from the lane that the packet is for */
#define HEAD_HEIGHT	50
#define ARROW_HEIGHT	34
#define NOTE_PADDING	4
#define NOTE_GAP	8

#define INK		"#1f2933"
#define FAINT		"#6b7785"
#define RULE		"#c3cad3"

static const struct {
	const char *line, *fill;
} colours[] = {
	[TONE_REQUEST]	= { "#1d5fbf", "#e8f0fc" },
	[TONE_RESPONSE] = { "#4b5866", "#f1f3f5" },
	[TONE_PLAIN]	= { "#4b5866", "#f1f3f5" },
	[TONE_GOOD]	= { "#1b7a43", "#e6f5ec" },
	[TONE_WARNING]	= { "#a85c00", "#fff3df" },
	[TONE_BAD]	= { "#c2282d", "#fdeaea" },
};

struct canvas {
	FILE *file;
	const struct diagram *diagram;
	int x[DIAGRAM_MAX_LANES];
	int width;
};

/* A note's detail, cut at spaces. */
struct lines {
	struct {
		const char *start;
		int length;
	} at[16];
	int count, longest;
};

static struct lines wrap(const char *text)
{
	struct lines lines = {};

	do {
		int length = strlen(text);

		if (length > WRAP_LETTERS) {
			const char *space = memrchr(text, ' ', WRAP_LETTERS + 1);

			length = space ? space - text : WRAP_LETTERS;
		}
		lines.at[lines.count].start = text;
		lines.at[lines.count++].length = length;
		lines.longest = max(lines.longest, length);
		text += length + (text[length] == ' ');
	} while (*text && lines.count < (int)ARRAY_SIZE(lines.at));
	return lines;
}

static int text_width(const char *title, int detail_letters)
{
	return strlen(title) * BOLD_LETTER + (detail_letters + 2) * LETTER;
}

static int note_width(const struct row *row)
{
	return text_width(row->title, wrap(row->detail).longest) + 2 * NOTE_PADDING;
}

static int row_height(const struct row *row)
{
	if (row->shape != ROW_NOTE)
		return ARROW_HEIGHT;
	return wrap(row->detail).count * LINE_HEIGHT + 2 * NOTE_PADDING + NOTE_GAP;
}

static int head_width(const struct lane *lane)
{
	return max_t(int, 110, strlen(lane->subtitle) * 7 + 20);
}

/* How far what stands on a lane reaches to either side. */
static int reach(const struct diagram *diagram, const struct lane *lane)
{
	int width = head_width(lane);

	for (const struct row *row = diagram->rows; row < diagram->rows + diagram->row_count; row++)
		if (row->shape == ROW_NOTE && row->to == lane)
			width = max(width, note_width(row));
	return width / 2;
}

/* QPs stand in the order in which they appear, and SRQs to their right. */
static void place_lanes(struct canvas *c)
{
	const struct diagram *diagram = c->diagram;
	int x = 0, edge = TIME_WIDTH;

	for (int srqs = 0; srqs < 2; srqs++) {
		for (u32 i = 0; i < diagram->lane_count; i++) {
			const struct lane *lane = &diagram->lanes[i];

			if (!!lane->srqn != srqs)
				continue;
			x = x ? x + (srqs ? SRQ_SPACING : QP_SPACING) : edge + reach(diagram, lane);
			c->x[i] = x;
			edge = max(edge, x + reach(diagram, lane));
		}
	}
	/* A packet to its own sender has its label on the right. */
	c->width = max(edge, diagram->lane_count < 2 ? x + QP_SPACING : 0) + MARGIN;
}

static int lane_x(const struct canvas *c, const struct lane *lane)
{
	return c->x[lane - c->diagram->lanes];
}

static void put_escaped(struct canvas *c, const char *text, int length)
{
	for (int i = 0; i < length; i++) {
		if (text[i] == '<' || text[i] == '>' || text[i] == '&')
			fprintf(c->file, "&#%d;", text[i]);
		else
			fputc(text[i] < ' ' || text[i] > '~' ? '?' : text[i], c->file);
	}
}

/* Centred: a title in bold and in colour, then a detail. */
static void put_label(struct canvas *c, int x, int y, const char *colour, const char *title,
		      const char *detail, int length)
{
	fprintf(c->file, "<text x='%d' y='%d' xml:space='preserve'>", x, y);
	if (*title) {
		fprintf(c->file, "<tspan font-weight='bold' fill='%s'>", colour);
		put_escaped(c, title, strlen(title));
		fprintf(c->file, "</tspan>%s", length ? "  " : "");
	}
	put_escaped(c, detail, length);
	fputs("</text>\n", c->file);
}

static void put_line(struct canvas *c, int from, int to, int y, const char *colour, bool dashed)
{
	fprintf(c->file, "<path d='M%d %dH%d' stroke='%s' stroke-width='1.8'%s/>\n",
		from, y, to, colour, dashed ? " stroke-dasharray='6 4'" : "");
}

static void put_arrow(struct canvas *c, int from, int to, int y, const char *colour, bool dashed)
{
	int back = to > from ? -11 : 11;

	put_line(c, from, to + back, y, colour, dashed);
	fprintf(c->file, "<path d='M%d %dl%d -5v10z' fill='%s'/>\n", to, y, back, colour);
}

static void put_cross(struct canvas *c, int x, int y, const char *colour)
{
	fprintf(c->file, "<path d='M%d %dl14 14m0 -14l-14 14' stroke='%s' stroke-width='2.6'/>\n",
		x - 7, y - 7, colour);
}

static void put_dot(struct canvas *c, int x, int y)
{
	fprintf(c->file, "<circle cx='%d' cy='%d' r='5' fill='%s'/>\n", x, y,
		colours[TONE_WARNING].line);
}

static void put_remark(struct canvas *c, int x, int y, int direction, const char *colour,
		       const char *text)
{
	fprintf(c->file, "<text x='%d' y='%d' text-anchor='%s' font-style='italic' fill='%s'>",
		x + 13 * direction, y + 5, direction > 0 ? "start" : "end", colour);
	fprintf(c->file, "%s</text>\n", text);
}

static void draw_packet(struct canvas *c, const struct row *row, int top)
{
	const char *colour = colours[row->tone].line, *warning = colours[TONE_WARNING].line;
	int from = lane_x(c, row->from), to = lane_x(c, row->to), y = top + ARROW_HEIGHT - 10;
	int direction = to >= from ? 1 : -1, stop = to - direction * FAULT_DISTANCE;
	int label_x = from + direction * (QP_SPACING - (row->remark ? FAULT_DISTANCE : 0)) / 2;
	bool dashed = row->tone != TONE_REQUEST;
	char late[100];

	if (row->shape != ROW_LATE || from == to)
		put_label(c, label_x, y - 8, colour, row->title, row->detail, strlen(row->detail));
	if (from == to) {
		put_line(c, from, from + 40, y - 14, colour, dashed);
		fprintf(c->file, "<path d='M%d %dv14' stroke='%s' stroke-width='1.8'/>\n",
			from + 40, y - 14, colour);
		put_arrow(c, from + 40, from, y, colour, dashed);
		if (row->remark)
			put_remark(c, from, y - 7, -1, warning, row->remark);
	} else if (row->shape == ROW_LATE) {
		put_arrow(c, stop, to, y, colour, dashed);
		put_dot(c, stop, y);
		snprintf(late, sizeof(late), "%s %s, PSN %u", row->remark, row->title, row->packet->psn);
		put_remark(c, stop, y, -direction, warning, late);
	} else if (row->fate == FATE_ARRIVES) {
		put_arrow(c, from, to, y, colour, dashed);
		if (row->remark)
			put_dot(c, stop, y);
	} else if (row->fate == FATE_MARKED) {
		put_arrow(c, from, to, y, colour, dashed);
		put_dot(c, stop, y);
		put_remark(c, stop, y - 12, direction, warning, row->remark);
	} else if (row->fate == FATE_HELD) {
		put_line(c, from, stop, y, colour, dashed);
		put_dot(c, stop, y);
		put_remark(c, stop, y, direction, warning, row->remark);
	} else {
		put_line(c, from, stop, y, colour, dashed);
		put_cross(c, stop, y, colours[TONE_BAD].line);
		put_remark(c, stop, y, direction, colours[TONE_BAD].line, row->remark);
	}
}

static void put_box(struct canvas *c, int x, int top, int width, int height, const char *fill,
		    const char *line)
{
	fprintf(c->file, "<rect x='%d' y='%d' width='%d' height='%d' rx='6' fill='%s' stroke='%s'/>\n",
		x - width / 2, top, width, height, fill, line);
}

static void draw_note(struct canvas *c, const struct row *row, int top)
{
	int x = lane_x(c, row->to), width = note_width(row), height = row_height(row) - NOTE_GAP;
	const char *colour = colours[row->tone].line;
	struct lines lines = wrap(row->detail);

	top += NOTE_GAP / 2;
	if (row->from != row->to)
		put_arrow(c, lane_x(c, row->from), x - width / 2, top + height / 2, colour, false);
	put_box(c, x, top, width, height, colours[row->tone].fill, colour);
	for (int i = 0; i < lines.count; i++)
		put_label(c, x, top + NOTE_PADDING + i * LINE_HEIGHT + 14, colour,
			  i ? "" : row->title, lines.at[i].start, lines.at[i].length);
}

static void draw_gap(struct canvas *c, const char *text, int top)
{
	put_box(c, c->width / 2, top + 4, c->width - 2 * MARGIN, ARROW_HEIGHT - 8, "white", RULE);
	put_label(c, c->width / 2, top + 22, INK, "", text, strlen(text));
}

static void draw_row(struct canvas *c, const struct row *row, int top)
{
	int middle = top + row_height(row) / 2;

	if (row->shape == ROW_GAP) {
		draw_gap(c, row->detail, top);
		return;
	}
	fprintf(c->file, "<text x='%d' y='%d' text-anchor='end' font-size='12' fill='" FAINT "'>",
		TIME_WIDTH - MARGIN, middle + 4);
	fprintf(c->file, "%.2f</text>\n", row->time / 1e6);

	if (row->shape == ROW_NOTE) {
		draw_note(c, row, top);
	} else if (row->shape == ROW_END) {
		put_cross(c, lane_x(c, row->to), middle, INK);
		put_remark(c, lane_x(c, row->to), middle, -1, INK, row->title);
	} else {
		draw_packet(c, row, top);
	}
}

/* Where a lane ends or, for NULL, where the rows do. */
static int bottom_of(const struct diagram *diagram, const struct lane *lane)
{
	int y = MARGIN + HEAD_HEIGHT + NOTE_GAP;

	for (const struct row *row = diagram->rows; row < diagram->rows + diagram->row_count; row++) {
		if (row->shape == ROW_END && row->to == lane)
			return y + row_height(row) / 2;
		y += row_height(row);
	}
	return y + NOTE_GAP;
}

static void draw_lane(struct canvas *c, const struct lane *lane)
{
	const char *fill = lane->srqn ? colours[TONE_GOOD].line : INK;
	int x = lane_x(c, lane);

	fprintf(c->file, "<path d='M%d %dV%d' stroke='" RULE "' stroke-width='2'/>\n",
		x, MARGIN, bottom_of(c->diagram, lane));
	put_box(c, x, MARGIN, head_width(lane), HEAD_HEIGHT, fill, fill);
	fprintf(c->file, "<text x='%d' y='%d' font-size='17' font-weight='bold' fill='white'>%s</text>\n",
		x, MARGIN + 22, lane->title);
	fprintf(c->file, "<text x='%d' y='%d' font-size='12' fill='white'>%s</text>\n",
		x, MARGIN + 40, lane->subtitle);
}

void svg_print(const struct diagram *diagram, FILE *file)
{
	int top = MARGIN + HEAD_HEIGHT + NOTE_GAP;
	int height = bottom_of(diagram, NULL) + !!diagram->omitted * ARROW_HEIGHT + MARGIN;
	struct canvas c = { .file = file, .diagram = diagram };
	char rest[64];

	place_lanes(&c);
	fprintf(file, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'",
		c.width, height);
	fprintf(file, " viewBox='0 0 %d %d' " FONT " text-anchor='middle' fill='" INK "'>\n",
		c.width, height);
	fputs("<rect width='100%' height='100%' fill='white'/>\n", file);
	fprintf(file, "<text x='%d' y='%d' text-anchor='end' font-size='12' fill='" FAINT "'>ms</text>\n",
		TIME_WIDTH - MARGIN, MARGIN + 40);

	for (u32 i = 0; i < diagram->lane_count; i++)
		draw_lane(&c, &diagram->lanes[i]);
	for (u32 i = 0; i < diagram->row_count; i++) {
		draw_row(&c, &diagram->rows[i], top);
		top += row_height(&diagram->rows[i]);
	}
	if (diagram->omitted) {
		snprintf(rest, sizeof(rest), "%llu more events are not drawn", diagram->omitted);
		draw_gap(&c, rest, top + NOTE_GAP);
	}
	fputs("</svg>\n", file);
}

void svg_write(const struct diagram *diagram, const char *path)
{
	FILE *file = fopen(path, "w");

	if (file)
		svg_print(diagram, file);
	if (!file || ferror(file) || fclose(file))
		err(EXIT_FAILURE, "cannot write %s", path);
}
