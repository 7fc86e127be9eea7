// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The receiver of reliable datagrams: it issues cookies, and delivers each PSN once. */
#include "transport/rdm_state.h"
#include "transport/unreliable.h"

/* In place of a syndrome: the message is kept during a page fault, and gets no answer yet. */
#define STALLED 0xff

/* A NAK that finds the queue full is as good as lost, and the sender tries again. */
static void owe_nak(struct sxrc_engine *e, const struct sxrc_packet *p,
		    const struct sxrc_peer_address *to, u8 syndrome)
{
	struct sxrc_rdm_receiver *r = &e->rdm->receiver;
	const struct sxrc_rdm_nak *last = &r->naks[(r->naks_queued - 1) % SXRC_RDM_NAKS];
	u64 cookie = p->opcode == SXRC_RDM_OPEN ? p->nonce : p->cookie;
	bool whole_flow = syndrome != SXRC_RDM_NAK_LENGTH && syndrome != SXRC_RDM_NAK_RECEIVE;
	u32 queued = r->naks_queued - r->naks_sent;

	if (queued == SXRC_RDM_NAKS ||
	    (queued && whole_flow && last->cookie == cookie && last->syndrome == syndrome))
		return;
	r->naks[r->naks_queued++ % SXRC_RDM_NAKS] = (struct sxrc_rdm_nak) {
		.to = *to,
		.cookie = cookie,
		.psn = p->psn,
		.syndrome = syndrome,
	};
}

static void owe_reply(struct sxrc_engine *e, struct sxrc_source *source)
{
	if (list_empty(&source->turn))
		list_add_tail(&source->turn, &e->rdm->receiver.owing);
}

static void note_heard(struct sxrc_engine *e, struct sxrc_source *source,
		       const struct sxrc_inflow *flow, const struct sxrc_peer_address *from)
{
	source->peer.address.path = from->path;
	source->latest = flow - source->flows;
	source->heard_at = e->now;
	list_move_tail(&source->age, &e->rdm->receiver.by_age);
}

void sxrc_source_forget(struct sxrc_engine *e, struct sxrc_source *source)
{
	list_del_init(&source->age);
	list_del_init(&source->turn);
	sxrc_peers_remove(&e->rdm->receiver.sources, &source->peer);
}

/* The flow that an OPEN's nonce, or a message's cookie, belongs to. */
static struct sxrc_inflow *find_flow(struct sxrc_source *source, const struct sxrc_packet *p)
{
	for (int i = 0; source && i < SXRC_RDM_INFLOWS; i++) {
		struct sxrc_inflow *flow = &source->flows[i];

		if (flow->valid && (p->opcode == SXRC_RDM_OPEN ? flow->nonce == p->nonce :
								 flow->cookie == p->cookie))
			return flow;
	}
	return NULL;
}

static struct sxrc_source *add_source(struct sxrc_engine *e, const struct sxrc_peer_address *from)
{
	struct sxrc_peer_table *table = &e->rdm->receiver.sources;
	struct sxrc_source *source = sxrc_peers_add(table, from);

	if (!source) {
		sxrc_explain(e, SXRC_REASON_PEERS_FULL,
			     "refused QP %u at %pI6c: it already receives from its limit of %u peers",
			     from->qpn, from->path.remote, table->size);
		return NULL;
	}
	INIT_LIST_HEAD(&source->age);
	INIT_LIST_HEAD(&source->turn);
	return source;
}

static void take_open(struct sxrc_engine *e, struct sxrc_source *source,
		      const struct sxrc_packet *p, const struct sxrc_peer_address *from)
{
	struct sxrc_inflow *flow = find_flow(source, p);

	source = source ?: add_source(e, from);
	if (!source) {
		owe_nak(e, p, from, SXRC_RDM_NAK_FULL);
		return;
	}
	if (!flow) {
		flow = &source->flows[!source->latest];
		*flow = (struct sxrc_inflow) {
			.nonce = p->nonce,
			.cookie = sxrc_env_random(e),
			.base_psn = p->base_psn,
			.valid = true,
		};
	}
	note_heard(e, source, flow, from);
	flow->owes_opened = true;
	owe_reply(e, source);
}

/* Move the base past @skip PSNs, and then past all that have been seen. */
static void advance(struct sxrc_inflow *flow, s32 skip)
{
	if (skip >= (s32)SXRC_RDM_SPAN) {
		memset(flow->seen, 0, sizeof(flow->seen));
		flow->base_psn += skip;
		return;
	}
	for (; skip > 0 || flow->seen[0] & 1; skip--) {
		flow->seen[0] = flow->seen[0] >> 1 | flow->seen[1] << 63;
		flow->seen[1] >>= 1;
		flow->base_psn++;
	}
}

/* Returns the syndrome of a NAK, or zero once the message has been delivered. */
static u8 deliver(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	u32 length = d->packet.length;
	enum sxrc_reason reason;

	reason = sxrc_receive_take(e, &d->packet, length) ?:
		 sxrc_receive_fill(e, 0, length, &d->payload) ?:
		 sxrc_receive_complete(e, d, length);
	switch (reason) {
	case SXRC_OK:
		sxrc_env_count(e, SXRC_COUNT_RX_SENDS, 1);
		return 0;
	case SXRC_REASON_NO_RECEIVE:
		return SXRC_SYNDROME_RNR;
	case SXRC_REASON_PAGE_ABSENT:
		return sxrc_stall_keep(e, d) ? STALLED : SXRC_SYNDROME_RNR;
	case SXRC_REASON_RECEIVE_TOO_SMALL:
		return SXRC_RDM_NAK_LENGTH;
	default:
		/* A bad receive fails alone. A queue that is broken fails the QP. */
		if (e->receive.taken)
			reason = sxrc_receive_fail(e, reason);
		if (reason)
			sxrc_engine_fail(e, reason);
		return SXRC_RDM_NAK_RECEIVE;
	}
}

/* Like deliver(), but a duplicate is only acknowledged. */
static u8 take_once(struct sxrc_engine *e, struct sxrc_inflow *flow, struct sxrc_descriptor *d)
{
	s32 index;
	u8 nak;

	/* The sender has given up on whatever is missing before its base. */
	advance(flow, sxrc_psn_distance(d->packet.base_psn, flow->base_psn));

	index = sxrc_psn_distance(d->packet.psn, flow->base_psn);
	if (index < 0 || index >= (s32)SXRC_RDM_SPAN || sxrc_bitmap_has(flow->seen, index)) {
		sxrc_env_count(e, SXRC_COUNT_DUPLICATE, 1);
		return 0;
	}

	nak = deliver(e, d);
	if (!nak) {
		flow->seen[index / 64] |= 1ULL << index % 64;
		advance(flow, 0);
	}
	return nak;
}

static void take_message(struct sxrc_engine *e, struct sxrc_source *source,
			 struct sxrc_descriptor *d, const struct sxrc_peer_address *from)
{
	const struct sxrc_packet *p = &d->packet;
	struct sxrc_inflow *flow = find_flow(source, p);
	u8 nak;

	if (((p->psn - p->base_psn) & SXRC_24_BITS) >= SXRC_RDM_SPAN) {
		sxrc_explain(e, SXRC_REASON_MALFORMED,
			     "dropped a datagram whose PSN %u is not within %u of its base, %u",
			     p->psn, SXRC_RDM_SPAN, p->base_psn);
		return;
	}
	if (!flow) {
		sxrc_explain(e, SXRC_REASON_PEER_RESTARTED,
			     "refused a datagram from QP %u at %pI6c: it does not know that flow",
			     from->qpn, from->path.remote);
		owe_nak(e, p, from, SXRC_RDM_NAK_COOKIE);
		return;
	}

	note_heard(e, source, flow, from);
	flow->marked |= sxrc_path_is_marked(d->path);
	nak = take_once(e, flow, d);
	if (nak == STALLED)
		return;
	if (nak) {
		owe_nak(e, p, from, nak);
	} else {
		flow->owes_ack = true;
		owe_reply(e, source);
	}
}

void sxrc_source_receive(struct sxrc_engine *e, struct sxrc_descriptor *d,
			 const struct sxrc_peer_address *from)
{
	struct sxrc_source *source = sxrc_peers_find(&e->rdm->receiver.sources, from);

	if (sxrc_datagram_check_qkey(e, &d->packet))
		owe_nak(e, &d->packet, from, SXRC_RDM_NAK_QKEY);
	else if (d->packet.opcode == SXRC_RDM_OPEN)
		take_open(e, source, &d->packet, from);
	else
		take_message(e, source, d, from);
}

static bool describe_reply(struct sxrc_engine *e, struct sxrc_source *source,
			   struct sxrc_inflow *flow, struct sxrc_outgoing *out)
{
	struct sxrc_packet *p = &out->desc.packet;

	if (flow->owes_opened) {
		sxrc_engine_describe(e, out, SXRC_RDM_OPENED, flow->base_psn);
		p->nonce = flow->nonce;
		flow->owes_opened = false;
	} else if (flow->owes_ack) {
		sxrc_engine_describe(e, out, SXRC_RDM_ACK, flow->base_psn);
		memcpy(p->bitmap, flow->seen, sizeof(p->bitmap));
		/* A CNP could not say which flow it is for. */
		p->congested = flow->marked;
		sxrc_env_count(e, SXRC_COUNT_CNP_SENT, flow->marked);
		flow->marked = false;
		flow->owes_ack = false;
	} else {
		return false;
	}
	sxrc_rdm_address(out, &source->peer.address, flow->cookie, flow->base_psn);
	return true;
}

/* Describe a reply, if one is owed. ACKs go first: they would end an RNR pause. */
bool sxrc_rdm_respond(struct sxrc_engine *e, struct sxrc_outgoing *out,
		      u32 __always_unused max_packets)
{
	struct sxrc_rdm_receiver *r = &e->rdm->receiver;
	struct sxrc_source *source, *later;
	const struct sxrc_rdm_nak *nak;

	list_for_each_entry_safe(source, later, &r->owing, turn) {
		for (int i = 0; i < SXRC_RDM_INFLOWS; i++)
			if (describe_reply(e, source, &source->flows[i], out))
				return true;
		list_del_init(&source->turn);
	}

	if (r->naks_sent == r->naks_queued)
		return false;
	nak = &r->naks[r->naks_sent++ % SXRC_RDM_NAKS];
	sxrc_engine_describe(e, out, SXRC_RDM_NAK, nak->psn);
	sxrc_rdm_address(out, &nak->to, nak->cookie, 0);
	out->desc.packet.syndrome = nak->syndrome;
	/* From this a sender that keeps losing to others sees that the queue is moving. */
	if (nak->syndrome == SXRC_SYNDROME_RNR)
		out->desc.packet.msn = sxrc_env_receives_taken(e) & SXRC_24_BITS;
	return true;
}
