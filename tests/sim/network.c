// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <sys/queue.h>

#include "network.h"

#define MAX_STEPS_AT_ONCE 100000

/* An IP packet or, if @burst has a count, the payload of an unserialised burst. */
struct flight {
	TAILQ_ENTRY(flight) link;
	u64 arrival;
	u32 dest_qpn;
	struct sxrc_packet burst;
	struct sxrc_path path;
	u32 size;
	u8 bytes[];
};

struct network network;

static TAILQ_HEAD(flights, flight) flights = TAILQ_HEAD_INITIALIZER(flights);
static u32 steps_at_once;

void network_reset(void)
{
	while (!TAILQ_EMPTY(&flights)) {
		struct flight *f = TAILQ_FIRST(&flights);

		TAILQ_REMOVE(&flights, f, link);
		free(f);
	}
	network = (struct network) { .max_packets = 64, .latency = LATENCY, .max_delay = MS };
	steps_at_once = 0;
}

void network_randomise(void)
{
	network.unserialised = chance(50) ? 0 : chance(50) ? 100 : 50;
	network.max_packets = 1 << random_below(7);
	network.scheduled = chance(40);
	network.congestion = chance(70) ? 0 : chance(20) ? 100 : random_between(1, 50);
	network.direct = chance(15);
	network.marking = chance(70) ? 0 : random_between(1, 30);
	if (chance(15))
		return;
	network.refusal = chance(70) ? 0 : random_between(1, 30);
	network.hold_failure = chance(70) ? 0 : random_between(1, 30);
	network.loss = chance(80) ? random_between(1, 25) : 0;
	network.duplication = chance(60) ? random_between(1, 25) : 0;
	network.reordering = chance(60) ? random_between(1, 40) : 0;
	network.max_delay = LATENCY << random_below(9);
}

bool network_is_faultless(void)
{
	return !network.loss && !network.duplication && !network.reordering && !network.refusal;
}

static struct qp *destination(const struct sxrc_path *path, u32 qpn)
{
	for (u32 i = 0; i < qp_count; i++)
		if ((qps[i]->e.qpn == qpn || qpn == SXRC_HELLO_QPN) &&
		    !memcmp(qps[i]->gid, path->local, SXRC_GID_SIZE))
			return qps[i];
	return NULL;
}

static void trace_packet(u32 qpn, const char *verb, const struct sxrc_packet *p)
{
	sim_trace("QP %u %s %s, PSN %u+%u, %u bytes, syndrome 0x%02x", qpn, verb,
		  sxrc_packet_info(p)->name, p->psn, p->count, p->length, p->syndrome);
}

static void send_hello(const struct sxrc_path *path, struct sxrc_packet p);

static void deliver(struct qp *to, struct sxrc_descriptor *d)
{
	struct sxrc_packet reply;
	bool is_part;

	if (!to)
		to = destination(d->path, d->packet.dest_qpn);
	if (!to || to->deaf)
		return;
	trace_packet(to->e.qpn, "gets", &d->packet);
	if (sxrc_packet_info(&d->packet)->service == SXRC_DEVICE &&
	    d->packet.dest_qpn == SXRC_HELLO_QPN) {
		if (pipes_hear(to, d->path, &d->packet, &reply))
			send_hello(d->path, reply);
		return;
	}
	to->e.now = sim_now;
	is_part = sxrc_packet_is_part(&d->packet);
	sxrc_engine_receive(&to->e, d);
	qp_wake(to, is_part && chance(70) ? SXRC_WAKE_PART : SXRC_WAKE_OTHER);
}

/* Parse a packet and hand it to @to, or else to the QP that it names. */
int network_deliver_bytes(struct qp *to, const struct sxrc_path *path, const u8 *bth, u32 size)
{
	struct sxrc_span span;
	struct sxrc_descriptor d = { .path = path, .payload = sxrc_cursor_at(&span) };
	int err = sxrc_packet_parse(&d.packet, bth, size);

	if (err)
		return err;
	CHECK_EQ(sxrc_packet_size(&d.packet), size);
	span = sxrc_span_of(bth + sxrc_packet_info(&d.packet)->header_size, d.packet.length);
	deliver(to, &d);
	return 0;
}

static void land(struct flight *f, struct qp *to)
{
	struct sxrc_span span = sxrc_span_of(f->bytes, f->size);
	struct sxrc_descriptor d = {
		.packet = f->burst, .payload = sxrc_cursor_at(&span), .path = &f->path,
	};
	u32 outer;

	if (f->burst.count) {
		deliver(to, &d);
	} else {
		sxrc_ip_parse(&f->path, f->bytes);
		outer = sxrc_path_ip_size(&f->path) + SXRC_UDP_SIZE;
		CHECK(!network_deliver_bytes(to, &f->path, f->bytes + outer, f->size - outer));
	}
	free(f);
}

static struct flight *flight_new(u32 size)
{
	struct flight *f = calloc(1, sizeof(*f) + size);

	f->size = size;
	return f;
}

/* The ICRC stays zero: the links check it, and the engine never sees it. */
static struct flight *serialise(struct sxrc_descriptor d)
{
	u32 outer = sxrc_path_ip_size(d.path) + SXRC_UDP_SIZE;
	u32 size = sxrc_packet_size(&d.packet);
	struct flight *f = flight_new(outer + size);
	u8 *bth = f->bytes + outer;

	f->dest_qpn = d.packet.dest_qpn;
	sxrc_ip_build(f->bytes, d.path, 0xc000, 0, size);
	sxrc_packet_build(&d.packet, bth);
	sxrc_cursor_read(&d.payload, bth + sxrc_packet_info(&d.packet)->header_size,
			 d.packet.length);
	return f;
}

static struct flight *copy_burst(struct sxrc_descriptor d)
{
	struct flight *f = flight_new(d.packet.length);

	f->dest_qpn = d.packet.dest_qpn;
	f->burst = d.packet;
	f->path = *d.path;
	sxrc_path_reverse(&f->path);
	sxrc_cursor_read(&d.payload, f->bytes, f->size);
	return f;
}

static void launch(struct flight *f)
{
	struct flight *before = TAILQ_LAST(&flights, flights);

	f->arrival = sim_now + network.latency;
	if (chance(network.reordering))
		f->arrival += random_u64() % network.max_delay;

	while (before && before->arrival > f->arrival)
		before = TAILQ_PREV(before, flights, link);
	if (before)
		TAILQ_INSERT_AFTER(&flights, before, f, link);
	else
		TAILQ_INSERT_HEAD(&flights, f, link);
}

static void send_hello(const struct sxrc_path *path, struct sxrc_packet p)
{
	if (!chance(network.loss))
		launch(serialise((struct sxrc_descriptor) { .packet = p, .path = path }));
}

static bool is_lost(const struct qp *from, const struct sxrc_packet *p)
{
	if (!chance(network.loss) && !(network.drops && network.drops(from, p)))
		return false;
	trace_packet(from->e.qpn, "loses", p);
	return true;
}

static void send_packets(const struct qp *from, const struct sxrc_descriptor *d)
{
	u32 size = 0;

	for (u32 i = 0; i < d->packet.count; i++) {
		struct sxrc_descriptor one = *d;

		sxrc_descriptor_slice(&one, i, 1);
		size += sxrc_packet_size(&one.packet);
		if (!is_lost(from, &one.packet))
			launch(serialise(one));
		if (chance(network.duplication))
			launch(serialise(one));
	}
	CHECK_EQ(sxrc_packet_size(&d->packet), size);
}

static void send_burst(const struct qp *from, const struct sxrc_descriptor *d)
{
	struct sxrc_descriptor part = *d;
	struct sxrc_path path = *d->path;
	u32 skip = random_below(d->packet.count);

	/* A part that arrives first makes the whole a partial duplicate. */
	if (chance(network.duplication)) {
		sxrc_descriptor_slice(&part, skip, random_between(1, d->packet.count - skip));
		launch(copy_burst(part));
	}
	if (is_lost(from, &d->packet))
		return;
	if (!TAILQ_EMPTY(&flights) || chance(30)) {
		launch(copy_burst(*d));
		return;
	}

	/* With nothing ahead of it, the receiver borrows the sender's own pages. */
	sxrc_path_reverse(&path);
	part = *d;
	part.path = &path;
	deliver(NULL, &part);
}

/* Hand @to a packet of the test's own making, at once and through the parser. */
void network_inject(const struct qp *from, struct qp *to, struct sxrc_packet p, const u8 *payload)
{
	static const u8 zeros[SXRC_MAX_MTU];
	struct sxrc_span span = sxrc_span_of(payload ?: zeros, p.length);
	struct sxrc_path path = qp_path(from, to);

	p.count = 1;
	p.psn &= SXRC_24_BITS;
	p.dest_qpn = to->e.qpn;
	p.src_qpn = from->e.qpn;
	p.pkey = p.pkey ?: SXRC_DEFAULT_PKEY;
	land(serialise((struct sxrc_descriptor) {
		.packet = p, .payload = sxrc_cursor_at(&span), .path = &path,
	}), to);
}

void network_send(struct qp *from, const struct sxrc_descriptor *d)
{
	struct sxrc_descriptor sent = *d;
	struct sxrc_path path = *d->path;
	struct sxrc_packet hello;

	CHECK(d->packet.count);
	from->last_sent = d->packet;
	trace_packet(from->e.qpn, "sends", &d->packet);
	if (network.carry) {
		network.carry(from, d);
		return;
	}

	sent.path = &path;
	if (sxrc_pipe_wants_marks(d))
		path.traffic_class |= chance(network.marking) ? SXRC_ECN_BITS : SXRC_ECN_CAPABLE;
	if (chance(network.unserialised))
		send_burst(from, &sent);
	else
		send_packets(from, &sent);
	if (pipes_ask(from, d, &hello))
		send_hello(d->path, hello);
}

static struct flight *first_arrived(const struct qp *to)
{
	struct flight *f;

	TAILQ_FOREACH(f, &flights, link) {
		if (f->arrival > sim_now)
			break;
		if (!to || f->dest_qpn == to->e.qpn)
			return f;
	}
	return NULL;
}

bool network_has_arrived(const struct qp *to)
{
	return first_arrived(to);
}

/* A NULL @to stands for all QPs. */
int network_drain(const struct qp *to, int quota)
{
	struct flight *f;
	int packets = 0;

	while (packets < quota && (f = first_arrived(to))) {
		packets += f->burst.count ?: 1;
		TAILQ_REMOVE(&flights, f, link);
		land(f, NULL);
	}
	return packets;
}

static u64 next_event(void)
{
	u64 next = TAILQ_EMPTY(&flights) ? SXRC_NEVER : TAILQ_FIRST(&flights)->arrival;

	for (u32 i = 0; i < qp_count; i++)
		next = min(next, turns_next(qps[i]));
	return next;
}

/* Let a little happen. Returns false, at time @limit, if nothing was left before it. */
bool run_step(u64 limit)
{
	u64 next = next_event();

	if (min(next, limit) > sim_now) {
		for (u32 i = 0; network.scheduled && i < qp_count; i++)
			turns_check_idle(qps[i]);
		sim_now = min(next, limit);
		steps_at_once = 0;
	}
	if (next > limit)
		return false;
	if (++steps_at_once > MAX_STEPS_AT_ONCE)
		sim_fail("the engine never becomes idle");

	network_drain(NULL, random_below(6));
	turns_give();
	return true;
}

void run_for(u64 duration)
{
	u64 limit = sim_now + duration;

	while (run_step(limit))
		;
}
