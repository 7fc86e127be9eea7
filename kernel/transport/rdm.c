// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The memory of a reliable datagram QP, and the engine's ways into its two halves. */
#include "transport/rdm_state.h"

/* After a long stall, the rest wait for the next call. */
#define MAX_EXPIRIES	64

size_t sxrc_rdm_size(u32 max_peers, u32 sq_size)
{
	size_t peer = sizeof(struct sxrc_outflow) + sizeof(struct sxrc_source) +
		      2 * sizeof(struct hlist_head);

	return sizeof(struct sxrc_rdm) + sq_size * sizeof(struct sxrc_rdm_send) + max_peers * peer;
}

static void *carve(void **memory, u32 count, size_t size)
{
	void *array = *memory;

	*memory += count * size;
	return array;
}

static void carve_table(void **memory, struct sxrc_peer_table *table, u32 size, u32 stride)
{
	table->entries = carve(memory, size, stride);
	table->buckets = carve(memory, size, sizeof(*table->buckets));
	table->size = size;
	table->stride = stride;
}

void sxrc_rdm_init(struct sxrc_engine *e, void *zeroed, u32 max_peers)
{
	struct sxrc_rdm *rdm = carve(&zeroed, 1, sizeof(*rdm));

	rdm->sender.sends = carve(&zeroed, e->sq.size, sizeof(struct sxrc_rdm_send));
	carve_table(&zeroed, &rdm->sender.flows, max_peers, sizeof(struct sxrc_outflow));
	carve_table(&zeroed, &rdm->receiver.sources, max_peers, sizeof(struct sxrc_source));
	e->rdm = rdm;
}

void sxrc_rdm_reset(struct sxrc_engine *e)
{
	struct sxrc_rdm_receiver *receiver = &e->rdm->receiver;
	struct sxrc_rdm_sender *sender = &e->rdm->sender;

	sxrc_peers_reset(e, &sender->flows);
	timerqueue_init_head(&sender->timers);
	INIT_LIST_HEAD(&sender->ready);
	INIT_LIST_HEAD(&sender->starved);
	INIT_LIST_HEAD(&sender->finished);
	INIT_LIST_HEAD(&sender->free);
	for (u32 i = 0; i < e->sq.size; i++) {
		sender->sends[i].lost = false;
		list_add_tail(&sender->sends[i].link, &sender->free);
	}

	sxrc_peers_reset(e, &receiver->sources);
	INIT_LIST_HEAD(&receiver->by_age);
	INIT_LIST_HEAD(&receiver->owing);
	receiver->naks_sent = receiver->naks_queued;
}

/* Complete a descriptor with its destination, the DETH and the RDMETH. */
void sxrc_rdm_address(struct sxrc_outgoing *out, const struct sxrc_peer_address *to, u64 cookie,
		      u32 base_psn)
{
	out->path = to->path;
	out->desc.path = &out->path;
	out->desc.packet.dest_qpn = to->qpn;
	out->desc.packet.qkey = to->qkey;
	out->desc.packet.cookie = cookie;
	out->desc.packet.base_psn = base_psn & SXRC_24_BITS;
}

void sxrc_rdm_receive(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	const struct sxrc_packet *p = &d->packet;
	struct sxrc_peer_address from = { .path = *d->path, .qpn = p->src_qpn, .qkey = p->qkey };

	sxrc_path_for_reply(&from.path);
	if (sxrc_packet_has(p, SXRC_RESPONSE))
		sxrc_outflow_receive(e, p, &from);
	else
		sxrc_source_receive(e, d, &from);
}

static struct sxrc_outflow *most_urgent(const struct sxrc_engine *e)
{
	struct timerqueue_node *timer = timerqueue_getnext(&e->rdm->sender.timers);

	return timer ? container_of(timer, struct sxrc_outflow, timer) : NULL;
}

/* Only sxrc_rdm_reset() can follow. */
void sxrc_rdm_release(struct sxrc_engine *e)
{
	struct sxrc_outflow *flow;

	while ((flow = most_urgent(e))) {
		timerqueue_del(&e->rdm->sender.timers, &flow->timer);
		sxrc_share_leave(&flow->share);
	}
}

/* Take a step towards flushing: first what was begun, then what was only posted. */
bool sxrc_rdm_flush(struct sxrc_engine *e)
{
	struct sxrc_outflow *flow = most_urgent(e);

	if (sxrc_rdm_complete(e))
		return true;
	if (!flow)
		return sxrc_sq_flush(e);
	sxrc_outflow_close(e, flow, SXRC_REASON_FLUSHED);
	return true;
}

static struct sxrc_source *longest_silent(const struct sxrc_engine *e)
{
	return list_first_entry_or_null(&e->rdm->receiver.by_age, struct sxrc_source, age);
}

static u64 sender_deadline(const struct sxrc_engine *e)
{
	const struct sxrc_outflow *flow = most_urgent(e);

	return flow && flow->timer.expires != KTIME_MAX ? (u64)flow->timer.expires : SXRC_NEVER;
}

static u64 receiver_deadline(const struct sxrc_engine *e)
{
	const struct sxrc_source *source = longest_silent(e);

	return source ? source->heard_at + SXRC_RDM_RECEIVER_IDLE : SXRC_NEVER;
}

u64 sxrc_rdm_deadline(const struct sxrc_engine *e)
{
	return min(sender_deadline(e), receiver_deadline(e));
}

void sxrc_rdm_timeout(struct sxrc_engine *e)
{
	for (int i = 0; i < MAX_EXPIRIES && e->now >= sender_deadline(e); i++)
		sxrc_outflow_timeout(e, most_urgent(e));
	for (int i = 0; i < MAX_EXPIRIES && e->now >= receiver_deadline(e); i++)
		sxrc_source_forget(e, longest_silent(e));
}
