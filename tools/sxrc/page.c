// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The data is one JSON value a line: the events, then one about them all. See page/model.js. */
#include <err.h>
#include <stdlib.h>

#include "diagram.h"
#include "json.h"
#include "names.h"
#include "page.h"

#define INCLUDE(file)	".incbin \"tools/sxrc/page/" file "\"\n"
#define TEXT(text)	".ascii \"" text "\"\n"

asm(".pushsection .rodata\npage_viewer:\n"
	INCLUDE("page.html")
	TEXT("<style>\\n") INCLUDE("page.css") TEXT("</style>\\n")
	TEXT("<script>\\n") INCLUDE("model.js") INCLUDE("fields.js") INCLUDE("panels.js")
	INCLUDE("ladder.js") INCLUDE("main.js") TEXT("</script>\\n")
	".byte 0\n.popsection");

struct page {
	FILE *data;		/* a temporary file, so memory does not grow with it */
	u64 count;
	u64 start;
};

static const struct names tones = NAMES([TONE_REQUEST] = "request", [TONE_RESPONSE] = "response",
					[TONE_PLAIN] = "plain", [TONE_GOOD] = "good",
					[TONE_WARNING] = "warning", [TONE_BAD] = "bad");

struct page *page_new(void)
{
	struct page *page = calloc(1, sizeof(*page));

	if (page)
		page->data = tmpfile();
	if (!page || !page->data)
		err(EXIT_FAILURE, "cannot make a temporary file for the page");
	return page;
}

void page_free(struct page *page)
{
	fclose(page->data);
	free(page);
}

/* Returns what end_line() needs to restore the user's choice of output. */
static bool begin_line(struct page *page)
{
	bool before = use_json;

	use_json = true;
	json_stream = page->data;
	json_open('{');
	return before;
}

static void end_line(bool before)
{
	json_close('}');
	json_stream = NULL;
	use_json = before;
}

void page_add(struct page *page, const struct event *event)
{
	struct row row = { .tone = TONE_PLAIN };
	bool before;

	if (!page->count)
		page->start = event->time;
	if (++page->count > PAGE_MAX_EVENTS)
		return;

	row_label(&row, event);
	before = begin_line(page);
	/* Apart from the time of day, which has more digits than JavaScript's numbers. */
	json_number(event->time < page->start ? "before" : "after",
		    max(event->time, page->start) - min(event->time, page->start));
	json_string("title", row.title);
	json_string("detail", row.detail);
	json_string("tone", name_of(&tones, row.tone));
	if (event->qp_type)
		json_string("type", name_of(&qp_type_names, event->qp_type));
	if (event->half) {
		json_number("half", event->half->index);
	} else if (event_has_packet(event) && !event_is_hello(event)) {
		json_number("from", event->from.qpn);
		json_number("to", event->to.qpn);
	}
	json_open_member("fields", '[');
	event_print(event, page->start);
	json_close(']');
	end_line(before);
}

static void add_last_line(struct page *page, const struct pairing *pairing, const char *title)
{
	bool before = begin_line(page);

	json_string("title", title);
	json_number("omitted", page->count - min_t(u64, page->count, PAGE_MAX_EVENTS));
	json_open_member("halves", '[');
	for (u32 i = 0; i < pairing->count; i++) {
		json_open('[');
		json_number(NULL, half_drawn_qpn(pairing->halves[i], true));
		json_number(NULL, half_drawn_qpn(pairing->halves[i], false));
		json_close(']');
	}
	json_close(']');
	end_line(before);
}

/* Only a '<' could end the element, and JSON has those only within strings. */
static void copy_escaped(FILE *from, FILE *to)
{
	for (int c = getc_unlocked(from); c != EOF; c = getc_unlocked(from)) {
		if (c == '<')
			fputs("\\u003c", to);
		else
			putc_unlocked(c, to);
	}
}

void page_print(struct page *page, const struct pairing *pairing, const char *title, FILE *file)
{
	add_last_line(page, pairing, title);
	fputs(page_viewer, file);
	fputs("<script id=\"data\" type=\"application/x-ndjson\">", file);
	if (!fseek(page->data, 0, SEEK_SET))
		copy_escaped(page->data, file);
	if (ferror(page->data) || !feof(page->data))
		err(EXIT_FAILURE, "cannot keep the page's events in a temporary file");
	fputs("</script>\n", file);
}
