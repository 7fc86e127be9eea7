// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "pairing.h"
#include "tally.h"

/* A PSN that lies further back is no retransmission: the QP has been connected anew. */
#define MAX_REWIND (1 << 18)

u64 tally_count(const struct tally *tally, enum count count)
{
	u64 most = 0;

	for (u32 i = 0; i < tally->place_count; i++)
		most = max(most, tally->places[i].counts[count]);
	return most;
}

static struct place *find_place(struct tally *tally, u32 id)
{
	for (u32 i = 0; i < tally->place_count; i++)
		if (tally->places[i].id == id)
			return &tally->places[i];
	if (tally->place_count == TALLY_PLACES)
		return NULL;
	tally->places[tally->place_count].id = id;
	return &tally->places[tally->place_count++];
}

/* Move the frontier to @psn, unless it is there or a little further already. */
static bool advance(struct frontier *frontier, u32 psn)
{
	if (frontier->known && ((frontier->psn - psn) & SXRC_24_BITS) < MAX_REWIND)
		return false;
	*frontier = (struct frontier) { true, psn & SXRC_24_BITS };
	return true;
}

static u64 *word_of(struct psn_set *set, u32 psn)
{
	return &set->bits[psn % TALLY_PSNS / 64];
}

/* Returns whether @psn is new. One that is too old to remember is not. */
static bool psn_set_add(struct psn_set *set, u32 psn)
{
	u32 from = set->frontier.psn, skipped = (psn - from) & SXRC_24_BITS;
	u64 bit = 1ULL << psn % 64;

	if (!advance(&set->frontier, psn + 1)) {
		if (((from - psn) & SXRC_24_BITS) > TALLY_PSNS || *word_of(set, psn) & bit)
			return false;
	} else if (skipped >= TALLY_PSNS) {
		memset(set->bits, 0, sizeof(set->bits));
	} else {
		for (; skipped--; from++)
			*word_of(set, from) &= ~(1ULL << from % 64);
	}
	*word_of(set, psn) |= bit;
	return true;
}

static void stopwatch_start(struct stopwatch *watch, const struct event *event)
{
	if (watch->running)
		return;
	watch->running = true;
	watch->psn = event->packet.psn;
	watch->interface = event->sighting.interface;
	watch->start = event->time;
}

static void stopwatch_stop(struct stopwatch *watch, const struct event *event, u32 next_psn)
{
	u64 elapsed = event->time - watch->start;

	if (!watch->running || sxrc_psn_distance(next_psn, watch->psn) <= 0)
		return;
	watch->running = false;
	if (event->time < watch->start)
		return;
	watch->least = watch->samples++ ? min(watch->least, elapsed) : elapsed;
	watch->most = max(watch->most, elapsed);
	watch->sum += elapsed;
}

/* Of a request that was sent twice, nobody can tell which copy a response is for. */
static void cancel_timing(struct tally *tally)
{
	tally->on_one_interface.running = false;
	tally->on_any.running = false;
}

static void note_retransmission(struct place *place, const struct tally *reverse,
				const struct event *event)
{
	u32 psn = event->packet.psn;

	place->counts[COUNT_RETRANSMISSIONS]++;
	if (!place->stuck_repeats || sxrc_psn_distance(psn, place->stuck_psn) < 0 ||
	    (reverse && tally_acknowledges(reverse, place->stuck_psn))) {
		place->stuck_psn = psn;
		place->stuck_repeats = 0;
	}
	if (psn == place->stuck_psn) {
		place->stuck_repeats++;
		place->stuck_frame = event->frame;
	}
}

static void remember_message(struct tally *tally, const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;

	tally->messages[tally->message_count++ % TALLY_MESSAGES] = (struct message) {
		.psn = p->psn,
		.opcode = p->opcode,
		.has_address = event_has(event, SXRC_RETH | SXRC_ATOMICETH),
		.length = sxrc_packet_has(p, SXRC_RETH) ? p->dma_length : sizeof(u64),
		.rkey = p->rkey,
		.va = p->va,
	};
}

/* The latest that begins at or before @psn. */
static const struct message *find_message(const struct tally *tally, u32 psn)
{
	const struct message *best = NULL;

	for (u32 i = 0; i < min_t(u64, tally->message_count, TALLY_MESSAGES); i++) {
		const struct message *message = &tally->messages[i];

		if (sxrc_psn_distance(psn, message->psn) >= 0 &&
		    (!best || sxrc_psn_distance(message->psn, best->psn) > 0))
			best = message;
	}
	return best;
}

static void add_request(struct tally *tally, struct place *place, const struct tally *reverse,
			const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;
	bool repeated = !advance(&place->requests, p->psn + 1);

	place->counts[COUNT_REQUESTS]++;
	if (repeated) {
		note_retransmission(place, reverse, event);
		cancel_timing(tally);
	} else if (!reverse || !reverse->acknowledged.known) {
		/* If the capture has one direction only, this is the one sign of progress. */
		place->stuck_repeats = 0;
	}

	if (!psn_set_add(&tally->requests, p->psn))
		return;
	tally->reliable_bytes += p->length;
	if (sxrc_packet_has(p, SXRC_FIRST))
		remember_message(tally, event);
	if (!repeated && (p->ack_request || !sxrc_packet_has(p, SXRC_PAYLOAD) ||
			  sxrc_packet_has(p, SXRC_RDMETH))) {
		stopwatch_start(&tally->on_one_interface, event);
		stopwatch_start(&tally->on_any, event);
	}
}

/*
 * A READ takes a PSN for each packet of its response, and only that shows the MTU.
 * From here on, a request for the rest of the READ counts as a retransmission.
 */
static void reserve_read_psns(struct tally *requester, const struct sxrc_packet *first)
{
	const struct message *read = find_message(requester, first->psn);

	if (!read || read->psn != first->psn || !read->has_address || !first->length)
		return;
	for (u32 i = 0; i < requester->place_count; i++)
		if (requester->places[i].requests.known)
			advance(&requester->places[i].requests,
				read->psn + DIV_ROUND_UP((u64)read->length, first->length));
}

/* The codes stand for 10, 20, 30, 40, 60, 80, 120 us and so on, and 0 comes after 31. */
static u64 rnr_delay(u8 syndrome)
{
	u32 code = syndrome & SXRC_SYNDROME_CODE ?: 32;

	return (u64)(code % 2 && code > 1 ? 15 : 10) * NSEC_PER_USEC << code / 2;
}

static void add_nak(struct tally *tally, struct place *place, const struct tally *requester,
		    const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;
	const struct message *message = requester ? find_message(requester, p->psn) : NULL;
	struct refusal refusal = { .frame = event->frame, .psn = p->psn, .code = p->syndrome };

	if (message) {
		refusal.has_message = true;
		refusal.message = *message;
	}
	if ((p->syndrome & SXRC_SYNDROME_KIND) == SXRC_SYNDROME_RNR) {
		place->counts[COUNT_RNR_NAKS]++;
		if (!sxrc_packet_has(p, SXRC_RDMETH))
			place->counts[COUNT_RNR_DELAY] += rnr_delay(p->syndrome);
		tally->last_rnr = refusal;
		return;
	}
	place->counts[COUNT_NAKS]++;
	if (p->syndrome != SXRC_NAK_SEQUENCE && !tally->refusal.frame)
		tally->refusal = refusal;
}

static void add_response(struct tally *tally, struct place *place, struct tally *requester,
			 const struct event *event)
{
	const struct sxrc_packet *p = &event->packet;
	bool rdm = sxrc_packet_has(p, SXRC_RDMETH);
	bool sack = sxrc_packet_has(p, SXRC_HELD);
	u32 next_psn = rdm ? p->base_psn : p->psn + !sack;

	place->counts[COUNT_CNPS] += rdm && p->congested;
	if (event_is_nak(event)) {
		add_nak(tally, place, requester, event);
		/* A NAK acknowledges all that came before. */
		if (!rdm)
			advance(&tally->acknowledged, p->psn);
		return;
	}
	if (sack)
		place->counts[COUNT_SACKS]++;
	else if (sxrc_packet_info(p)->operation == SXRC_OP_ACK && event->missing)
		place->counts[COUNT_CUT_ACKS]++;
	if (rdm && !event_has(event, SXRC_BITMAP))
		return;

	advance(&tally->acknowledged, next_psn);
	if (p->length && psn_set_add(&tally->responses, p->psn))
		tally->reliable_bytes += p->length;
	if (!requester)
		return;
	if (sxrc_packet_has(p, SXRC_FIRST) && !sxrc_packet_has(p, SXRC_LAST))
		reserve_read_psns(requester, p);
	stopwatch_stop(&requester->on_any, event, next_psn);
	if (event->sighting.interface == requester->on_one_interface.interface)
		stopwatch_stop(&requester->on_one_interface, event, next_psn);
}

static void add_cm_message(struct tally *tally, struct place *place, const struct event *event)
{
	const struct cm_message *message = &event->cm;

	tally->cm_types |= BIT(message->type);
	if (message->type == CM_REQ) {
		place->counts[COUNT_CM_REQS]++;
		tally->cm_port = message->values[CM_PORT];
		tally->cm_req_frame = event->frame;
	}
	if (message->type == CM_REJ && !tally->refusal.frame)
		tally->refusal = (struct refusal) {
			.frame = event->frame,
			.code = message->values[CM_REASON],
			.rejected = true,
		};
}

void tally_add(struct tally *tally, struct tally *reverse, const struct event *event)
{
	const struct sxrc_opcode_info *info = sxrc_packet_info(&event->packet);
	struct place spare = {}, *place = find_place(tally, event->sighting.place) ?: &spare;

	if (event_is_handshake(event)) {
		add_cm_message(tally, place, event);
		return;
	}

	tally->first_time = tally_count(tally, COUNT_PACKETS) ? min(tally->first_time, event->time) :
								event->time;
	tally->last_time = max(tally->last_time, event->time);
	place->counts[COUNT_PACKETS]++;
	place->counts[COUNT_ECN_MARKS] += event->sighting.ecn_marked;
	place->counts[COUNT_BAD_ICRCS] += event->icrc == ICRC_BAD;

	if (info->operation == SXRC_OP_CONGESTION)
		place->counts[COUNT_CNPS]++;
	else if (info->service == SXRC_UC || info->service == SXRC_UD)
		place->counts[COUNT_UNRELIABLE_BYTES] += event->packet.length;
	else if (info->operation <= SXRC_OP_ATOMIC_WRITE)
		add_request(tally, place, reverse, event);
	else if (info->operation <= SXRC_OP_NAK)
		add_response(tally, place, reverse, event);
}
