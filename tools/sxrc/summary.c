// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "json.h"
#include "names.h"
#include "summary.h"
#include "verdict.h"

#define CELL_SIZE	64
#define TITLE_WIDTH	17
#define MIN_CELL_WIDTH	28

struct summary {
	u64 malformed;
	u32 room;
	struct tally *tallies;	/* by the index of their half */
};

/* The numbers for one end of a connection. Times are in ns. */
struct figures {
	u64 packets, bytes, retransmissions, unacknowledged;
	u64 naks, sacks, rnr_waits, rnr_delay, cnps, ecn_marks, bad_icrcs;
	double rate;		/* in bits per second; zero if it is not known */
	const struct stopwatch *round_trip;
};

static const struct names evidence_names = NAMES([UNPAIRED] = "nothing", [PAIRED_BY_PORT] = "port",
						 [PAIRED_BY_PSN] = "PSN", [PAIRED_BY_CM] = "rdma_cm",
						 [PAIRED_BY_DETH] = "DETH");

struct summary *summary_new(void)
{
	struct summary *summary = calloc(1, sizeof(*summary));

	if (!summary)
		err(EXIT_FAILURE, "cannot summarise");
	return summary;
}

void summary_free(struct summary *summary)
{
	free(summary->tallies);
	free(summary);
}

static void make_room(struct summary *summary, u32 index)
{
	u32 room = ALIGN(index + 1, 16);

	if (room <= summary->room)
		return;
	summary->tallies = reallocarray(summary->tallies, room, sizeof(struct tally));
	if (!summary->tallies)
		err(EXIT_FAILURE, "cannot summarise");
	memset(summary->tallies + summary->room, 0, (room - summary->room) * sizeof(struct tally));
	summary->room = room;
}

void summary_add(struct summary *summary, const struct event *event)
{
	const struct half *half = event->half;

	summary->malformed += !!event->flaw;
	if (!half)
		return;
	make_room(summary, max(half->index, (half->reverse ?: half)->index));
	tally_add(&summary->tallies[half->index],
		  half->reverse ? &summary->tallies[half->reverse->index] : NULL, event);
}

static const struct tally *tally_of(const struct summary *summary, const struct half *half)
{
	static const struct tally nothing;

	return half && half->index < summary->room ? &summary->tallies[half->index] : &nothing;
}

static struct end end_of(const u8 *gid, u32 qpn, const struct tally *out, const struct tally *in)
{
	struct end end = { .qpn = qpn, .out = out, .in = in };

	gid_text(gid, end.address);
	strcpy(end.name, end.address);
	if (qpn)
		sprintf(end.name + strlen(end.name), " QP %u", qpn);
	return end;
}

/* From the connection's first packet to its last. */
static u64 duration(const struct end *end)
{
	const struct tally *a = tally_count(end->out, COUNT_PACKETS) ? end->out : end->in;
	const struct tally *b = tally_count(end->in, COUNT_PACKETS) ? end->in : end->out;

	return max(a->last_time, b->last_time) - min(a->first_time, b->first_time);
}

static struct figures figures_of(const struct end *end)
{
	const struct tally *out = end->out, *in = end->in;
	struct figures f = {
		.packets = tally_count(out, COUNT_PACKETS),
		.bytes = out->reliable_bytes + tally_count(out, COUNT_UNRELIABLE_BYTES),
		.retransmissions = tally_count(out, COUNT_RETRANSMISSIONS),
		.naks = tally_count(in, COUNT_NAKS),
		.sacks = tally_count(in, COUNT_SACKS),
		.rnr_waits = tally_count(in, COUNT_RNR_NAKS),
		.rnr_delay = tally_count(in, COUNT_RNR_DELAY),
		.cnps = tally_count(in, COUNT_CNPS),
		.ecn_marks = tally_count(out, COUNT_ECN_MARKS),
		.bad_icrcs = tally_count(out, COUNT_BAD_ICRCS),
		.round_trip = out->on_one_interface.samples ? &out->on_one_interface : &out->on_any,
	};

	if (duration(end))
		f.rate = 8e9 * f.bytes / duration(end);
	if (out->requests.frontier.known && in->acknowledged.known)
		f.unacknowledged = max(0, sxrc_psn_distance(out->requests.frontier.psn,
							    in->acknowledged.psn));
	return f;
}

/* What a reader should know before believing the figures. */
static const char *caveat(const struct end *end)
{
	u64 repeats = tally_count(end->out, COUNT_RETRANSMISSIONS);
	u64 firsts = tally_count(end->out, COUNT_REQUESTS) - repeats;

	if (tally_count(end->in, COUNT_CUT_ACKS))
		return "the snapshot length cuts its ACKs short, so NAKs count as ACKs";
	if (firsts && !end->in->acknowledged.known && !tally_count(end->in, COUNT_PACKETS))
		return "no response to its requests was found";
	if (firsts >= 3 && 10 * repeats >= 9 * firsts && 10 * repeats <= 11 * firsts &&
	    !tally_count(end->in, COUNT_NAKS) && !tally_count(end->in, COUNT_RNR_NAKS) &&
	    !tally_count(end->in, COUNT_SACKS))
		return "its requests appear twice. A mirror port can cause that, and so can mergecap without \"-I none\"";
	return NULL;
}

static void print_json_end(const struct end *end)
{
	struct figures f = figures_of(end);

	json_open('{');
	json_string("address", end->address);
	if (end->qpn)
		json_number("qp", end->qpn);
	json_number("packets", f.packets);
	json_number("bytes", f.bytes);
	if (f.rate)
		json_real("bits_per_second", f.rate);
	json_number("round_trip_samples", f.round_trip->samples);
	if (f.round_trip->samples) {
		json_time("round_trip", f.round_trip->sum / f.round_trip->samples);
		json_time("round_trip_min", f.round_trip->least);
		json_time("round_trip_max", f.round_trip->most);
	}
	json_number("retransmissions", f.retransmissions);
	json_number("naks", f.naks);
	json_number("sacks", f.sacks);
	json_number("rnr_waits", f.rnr_waits);
	json_time("rnr_delay", f.rnr_delay);
	json_number("cnps", f.cnps);
	json_number("ecn_marks", f.ecn_marks);
	json_number("bad_icrcs", f.bad_icrcs);
	json_number("unacknowledged", f.unacknowledged);
	if (caveat(end))
		json_string("caveat", caveat(end));
	json_close('}');
}

struct cell {
	char text[CELL_SIZE];
};

static __printf(1, 2) struct cell cell(const char *format, ...)
{
	struct cell cell;
	va_list args;

	va_start(args, format);
	vsnprintf(cell.text, sizeof(cell.text), format, args);
	va_end(args);
	return cell;
}

/* Three digits, in the largest of four units that are a thousand apart. */
static struct cell scaled(double value, const char *const units[4])
{
	int unit = 0;

	for (; value >= 999.5 && unit < 3; unit++)
		value /= 1000;
	return cell(value < 999.5 ? "%.3g %s" : "%.0f %s", value, units[unit]);
}

static struct cell time_cell(u64 ns)
{
	return scaled(ns, (const char *const[]) { "ns", "us", "ms", "s" });
}

static struct cell rate_cell(double rate)
{
	static const char *const units[] = { "bit/s", "kbit/s", "Mbit/s", "Gbit/s" };

	return rate ? scaled(rate, units) : cell("-");
}

static struct cell round_trip_cell(const struct stopwatch *watch)
{
	if (!watch->samples)
		return cell("-");
	if (watch->least == watch->most)
		return time_cell(watch->least);
	return cell("%s (%s to %s)", time_cell(watch->sum / watch->samples).text,
		    time_cell(watch->least).text, time_cell(watch->most).text);
}

static struct cell rnr_cell(const struct figures *f)
{
	if (!f->rnr_delay)
		return cell("%llu", f->rnr_waits);
	return cell("%llu (%s)", f->rnr_waits, time_cell(f->rnr_delay).text);
}

static void print_row(int width, const char *title, struct cell a, struct cell b)
{
	printf("  %-*s%-*s  %s\n", TITLE_WIDTH, title, width, a.text, b.text);
}

static void print_counts(int width, const char *title, u64 a, u64 b)
{
	print_row(width, title, cell("%llu", a), cell("%llu", b));
}

static void print_table(const struct end ends[2])
{
	struct figures a = figures_of(&ends[0]), b = figures_of(&ends[1]);
	int width = max_t(int, strlen(ends[0].name), MIN_CELL_WIDTH);

	print_row(width, "from", cell("%s", ends[0].name), cell("%s", ends[1].name));
	print_counts(width, "packets", a.packets, b.packets);
	if (!a.packets && !b.packets)
		return;
	print_counts(width, "bytes", a.bytes, b.bytes);
	print_row(width, "rate", rate_cell(a.rate), rate_cell(b.rate));
	print_row(width, "round trip", round_trip_cell(a.round_trip), round_trip_cell(b.round_trip));
	print_counts(width, "retransmissions", a.retransmissions, b.retransmissions);
	print_counts(width, "NAKs received", a.naks, b.naks);
	if (a.sacks || b.sacks)
		print_counts(width, "SACKs received", a.sacks, b.sacks);
	print_row(width, "RNR waits", rnr_cell(&a), rnr_cell(&b));
	print_counts(width, "CNPs received", a.cnps, b.cnps);
	if (a.ecn_marks || b.ecn_marks)
		print_counts(width, "ECN marks", a.ecn_marks, b.ecn_marks);
	if (a.bad_icrcs || b.bad_icrcs)
		print_counts(width, "bad ICRCs", a.bad_icrcs, b.bad_icrcs);
	if (a.unacknowledged || b.unacknowledged)
		print_counts(width, "unacknowledged", a.unacknowledged, b.unacknowledged);
	for (int i = 0; i < 2; i++)
		if (caveat(&ends[i]))
			printf("  Note on %s: %s.\n", ends[i].name, caveat(&ends[i]));
}

struct connection {
	struct end ends[2];
	const char *service;
	enum evidence evidence;
	u32 port;
	bool datagrams, disconnected;
	struct verdict verdict;
};

static struct connection connection_of(const struct summary *summary, const struct half *half)
{
	const struct tally *out = tally_of(summary, half), *in = tally_of(summary, half->reverse);
	u8 service = half->service == SXRC_CNP && half->reverse ? half->reverse->service :
								  half->service;
	struct connection c = {
		.ends = { end_of(half->key.from, half_source(half), out, in),
			  end_of(half->key.to, half_destination(half), in, out) },
		.service = name_of(&service_names, service),
		.evidence = half->evidence,
		.port = out->cm_port,
		.datagrams = service == SXRC_UD || service == SXRC_RDM,
		.disconnected = (out->cm_types | in->cm_types) & BIT(CM_DREQ),
	};

	c.verdict = verdict_of(c.ends, service);
	return c;
}

static void print_json(const struct connection *c)
{
	json_open('{');
	json_string("service", c->service);
	json_string("paired_by", name_of(&evidence_names, c->evidence));
	if (c->port)
		json_number("port", c->port);
	json_time("duration", duration(&c->ends[0]));
	json_bool("disconnected", c->disconnected);
	if (c->verdict.name) {
		json_string("error", c->verdict.name);
		json_number("error_frame", c->verdict.frame);
		json_string("error_text", c->verdict.text);
	}
	json_open_member("ends", '[');
	print_json_end(&c->ends[0]);
	print_json_end(&c->ends[1]);
	json_close(']');
	json_close('}');
}

static void print_text(const struct connection *c)
{
	printf("%s %s", c->service, c->datagrams ? "datagrams" : "connection");
	if (c->port)
		printf(", port %u", c->port);
	if (c->evidence != UNPAIRED && !c->datagrams)
		printf(", paired by %s", name_of(&evidence_names, c->evidence));
	if (duration(&c->ends[0]))
		printf(", %s", time_cell(duration(&c->ends[0])).text);
	puts(c->disconnected ? ", disconnected" : "");
	print_table(c->ends);
	if (c->verdict.name)
		printf("  Error in frame %llu: %s\n", c->verdict.frame, c->verdict.text);
	putchar('\n');
}

void summary_print(const struct summary *summary, const struct pairing *pairing, u32 qpn)
{
	u32 shown = 0, failed = 0;

	json_open('[');
	for (u32 i = 0; i < pairing->count; i++) {
		const struct half *half = pairing->halves[i];
		struct connection c;

		if ((half->reverse && half->reverse->index < i) ||
		    (qpn && half_source(half) != qpn && half_destination(half) != qpn))
			continue;
		c = connection_of(summary, half);
		if (use_json)
			print_json(&c);
		else
			print_text(&c);
		shown++;
		failed += !!c.verdict.name;
	}
	json_close(']');
	if (!use_json)
		printf("%u connection%s, %u with an error\n", shown, shown == 1 ? "" : "s", failed);
	fflush(stdout);
	if (summary->malformed)
		warnx("the summary leaves out %llu malformed packets", summary->malformed);
}
