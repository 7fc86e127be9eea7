// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sxrc trace. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "diagram.h"
#include "sources.h"
#include "words.h"

struct trace {
	const char *device, *capture, *svg;
	char **command;
	u32 qpn;

	u64 start;
	u64 count;
	struct event *kept;	/* the first of them, for the diagram */
};

static void on_event(const struct event *event, void *context)
{
	struct trace *trace = context;

	if (!trace->count)
		trace->start = event->time;
	if (trace->kept && trace->count < DIAGRAM_MAX_EVENTS)
		trace->kept[trace->count] = *event;
	trace->count++;
	event_print(event, trace->start);
}

/* Only datagrams name their source QP. */
static void on_captured(const struct event *event, void *context)
{
	const struct trace *trace = context;

	if (!trace->qpn || event->to.qpn == trace->qpn || event->from.qpn == trace->qpn)
		on_event(event, context);
}

static void take_options(struct trace *trace)
{
	while (words_left()) {
		if (take_keyword("-r"))
			trace->capture = take_word("a file");
		else if (take_keyword("--svg"))
			trace->svg = take_word("a file");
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
	if (trace->command && !*trace->command)
		usage_error("a command is missing after \"--\"");
}

/* Find out now, and not after the trace, but leave an old diagram until then. */
static void check_writable(const char *path)
{
	bool existed = !access(path, F_OK);
	FILE *file = fopen(path, "a");

	if (!file)
		err(EXIT_FAILURE, "cannot write %s", path);
	fclose(file);
	if (!existed)
		unlink(path);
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

static int trace(void)
{
	struct trace trace = {};
	int status;

	take_options(&trace);
	if (trace.svg) {
		check_writable(trace.svg);
		trace.kept = calloc(DIAGRAM_MAX_EVENTS, sizeof(*trace.kept));
		if (!trace.kept)
			err(EXIT_FAILURE, "cannot keep events");
	}

	if (trace.capture)
		status = capture_read(trace.capture, on_captured, &trace);
	else
		status = live_read(trace.device, trace.qpn, trace.command, on_event, &trace);

	if (trace.svg && !draw(&trace))
		status = status ?: EXIT_FAILURE;
	free(trace.kept);
	return status;
}

const struct command trace_command = {
	"trace", trace,
	"Usage: sxrc trace DEV [qp N] [--svg FILE] [-- COMMAND...]\n"
	"       sxrc trace -r CAPTURE [qp N] [--svg FILE]\n"
	"\n"
	"Shows posts, packets, faults, timers, state changes and completions as they\n"
	"happen, until Ctrl-C or until COMMAND ends.\n"
	"\n"
	"  qp N        only this QP's events, or a capture's packets that name it\n"
	"  -r CAPTURE  decode a pcap or pcapng file instead; - is standard input\n"
	"  --svg FILE  also draw a sequence diagram\n"
};
