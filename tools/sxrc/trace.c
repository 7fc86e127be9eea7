// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sxrc trace. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "diagram.h"
#include "page.h"
#include "sources.h"
#include "summary.h"
#include "words.h"

struct trace {
	const char *device, *capture, *svg, *html;
	char **command;
	u32 qpn;
	bool summarize;

	u64 start;
	u64 count;
	struct pairing *pairing;
	struct event *kept;	/* the first of them, for the diagram */
	struct summary *summary;
	struct page *page;
};

/* A device selects its events itself. Of the pairs, only rdma_cm's are sure in advance. */
static bool is_selected(const struct trace *trace, const struct event *event)
{
	const struct half *half = event->half;
	u32 qpn = trace->qpn;

	if (!qpn || !event->frame || event->to.qpn == qpn || event->from.qpn == qpn)
		return true;
	return half && half->evidence == PAIRED_BY_CM &&
	       (half_source(half) == qpn || half_destination(half) == qpn);
}

static void on_event(const struct event *seen, void *context)
{
	struct trace *trace = context;
	struct event event = *seen;

	pairing_add(trace->pairing, &event);
	if (trace->summary && trace->pairing->overflowed)
		errx(EXIT_FAILURE, "frame %llu: a summary has room for %d QPs; filter the capture",
		     event.frame, PAIRING_MAX_HALVES);
	if (trace->summary)
		summary_add(trace->summary, &event);
	if (!is_selected(trace, &event))
		return;

	if (!trace->count)
		trace->start = event.time;
	if (trace->kept && trace->count < DIAGRAM_MAX_EVENTS)
		trace->kept[trace->count] = event;
	if (trace->page)
		page_add(trace->page, &event);
	trace->count++;
	if (!trace->summary)
		event_print(&event, trace->start);
}

static void take_options(struct trace *trace)
{
	while (words_left()) {
		if (take_keyword("-r"))
			trace->capture = take_word("a file");
		else if (take_keyword("--svg"))
			trace->svg = take_word("a file");
		else if (take_keyword("--html"))
			trace->html = take_word("a file");
		else if (take_keyword("--summary"))
			trace->summarize = true;
		else if (take_keyword("qp"))
			trace->qpn = take_qpn();
		else if (take_keyword("--"))
			trace->command = take_rest();
		else if (trace->device)
			expect_end();
		else
			trace->device = take_word("a device");

		if (trace->device && *trace->device == '-')
			usage_error("\"%s\" is not an option", trace->device);
	}
	if (!trace->device && !trace->capture)
		usage_error("a device or \"-r FILE\" is missing after \"trace\"");
	if (trace->capture && (trace->device || trace->command))
		usage_error("\"%s\" does not go with \"-r\"", trace->device ?: "--");
	if (trace->summarize && !trace->capture)
		usage_error("\"--summary\" goes only with \"-r\"");
	if (trace->command && !*trace->command)
		usage_error("a command is missing after \"--\"");
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return a && b && !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Find out now, and not after the trace, but leave an old file until then. */
static void check_output(const char *path, const char *capture, const char *other)
{
	bool existed = !access(path, F_OK), clashes;
	FILE *file = fopen(path, "a");

	if (!file)
		err(EXIT_FAILURE, "cannot write %s", path);
	fclose(file);
	clashes = is_same_file(path, capture) || is_same_file(path, other);
	if (!existed)
		unlink(path);
	if (clashes)
		usage_error("\"%s\" is named for two purposes", path);
}

static bool draw(const struct trace *trace)
{
	struct diagram *diagram = diagram_new(trace->kept, trace->count);
	bool drawn = diagram->row_count;

	if (diagram->omitted)
		warnx("%s leaves out the last %llu events; narrow the trace with \"qp N\"",
		      trace->svg, diagram->omitted);
	if (drawn)
		svg_write(diagram, trace->svg);
	else
		warnx("nothing happened that %s could show", trace->svg);
	free(diagram);
	return drawn;
}

static const char *source_name(const struct trace *trace)
{
	if (!trace->capture)
		return trace->device;
	return strcmp(trace->capture, "-") ? trace->capture : "standard input";
}

static int read_events(struct trace *trace)
{
	FILE *file;

	if (!trace->capture)
		return live_read(trace->device, trace->qpn, trace->command, on_event, trace);

	file = strcmp(trace->capture, "-") ? fopen(trace->capture, "rb") : stdin;
	if (!file)
		err(EXIT_FAILURE, "cannot open %s", trace->capture);
	return capture_read(file, source_name(trace), on_event, trace);
}

static void begin_outputs(struct trace *trace)
{
	trace->pairing = pairing_new();
	if (trace->summarize)
		trace->summary = summary_new();
	if (trace->html) {
		check_output(trace->html, trace->capture, trace->svg);
		trace->page = page_new();
	}
	if (trace->svg) {
		check_output(trace->svg, trace->capture, NULL);
		trace->kept = calloc(DIAGRAM_MAX_EVENTS, sizeof(*trace->kept));
		if (!trace->kept)
			err(EXIT_FAILURE, "cannot keep events");
	}
}

static bool write_page(const struct trace *trace)
{
	FILE *file;

	if (!trace->count) {
		warnx("nothing happened that %s could show", trace->html);
		return false;
	}
	if (trace->count > PAGE_MAX_EVENTS)
		warnx("%s leaves out the last %llu events; narrow the trace with \"qp N\"",
		      trace->html, trace->count - PAGE_MAX_EVENTS);
	file = fopen(trace->html, "w");
	if (file)
		page_print(trace->page, trace->pairing, source_name(trace), file);
	if (!file || ferror(file) || fclose(file))
		err(EXIT_FAILURE, "cannot write %s", trace->html);
	return true;
}

/* Returns whether each has something to show. */
static bool end_outputs(struct trace *trace)
{
	bool shown = true;

	pairing_finish(trace->pairing);
	if (trace->pairing->overflowed)
		warnx("only the first %d QPs were paired", PAIRING_MAX_HALVES);
	if (trace->summary) {
		summary_print(trace->summary, trace->pairing, trace->qpn);
		summary_free(trace->summary);
	}
	if (trace->page) {
		shown &= write_page(trace);
		page_free(trace->page);
	}
	if (trace->svg)
		shown &= draw(trace);
	free(trace->kept);
	pairing_free(trace->pairing);
	return shown;
}

static int trace(void)
{
	struct trace trace = {};
	int status;

	take_options(&trace);
	begin_outputs(&trace);
	status = read_events(&trace);
	return end_outputs(&trace) ? status : status ?: EXIT_FAILURE;
}

const struct command trace_command = {
	"trace", trace,
	"Usage: sxrc trace DEV [qp N] [--svg FILE] [--html FILE] [-- COMMAND...]\n"
	"       sxrc trace -r CAPTURE [qp N] [--svg FILE] [--html FILE] [--summary]\n"
	"\n"
	"Shows posts, packets, faults, timers, state changes and completions as they\n"
	"happen, until Ctrl-C or until COMMAND ends.\n"
	"\n"
	"  qp N         only this QP's events, or a capture's packets that name it\n"
	"  -r CAPTURE   decode a pcap or pcapng file, or its gzip; - is standard input\n"
	"  --summary    in place of the packets, say how each connection fared\n"
	"  --svg FILE   also draw a sequence diagram\n"
	"  --html FILE  also write a page that steps through the events\n"
};
