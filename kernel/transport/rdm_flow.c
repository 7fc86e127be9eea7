// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The sender's side of a flow: opening it, learning what was lost, and giving up. */
#include "transport/rdm_state.h"

#define MIN_WINDOW	4U

/* A thousand flows may share a slow machine, and must not drown it in repeats. */
#define RETRY_SLACK	NSEC_PER_MSEC
#define RETRY_UNTIMED	(64 * NSEC_PER_MSEC)
#define RETRY_LONGEST	NSEC_PER_SEC
#define MAX_TIMEOUTS	10
#define MAX_OUTBID	(RETRY_LONGEST / RETRY_SLACK)

static bool is_idle(const struct sxrc_outflow *flow)
{
	return list_empty(&flow->waiting) && list_empty(&flow->sent);
}

static void note_progress(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	flow->give_up_at = e->now + SXRC_RDM_PATIENCE;
	flow->retry_at = SXRC_NEVER;
	/* A time-out that is too short would otherwise never let a round trip be timed. */
	if (!flow->slow)
		flow->backoff = min(flow->backoff + max(flow->timeouts, flow->long_wait), MAX_TIMEOUTS);
	flow->long_wait = 0;
	flow->outbid = 0;
	flow->timeouts = 0;
	flow->paused = false;
	flow->slow = false;
}

static void begin_opening(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	flow->open = false;
	flow->cookie = sxrc_env_random(e);
	flow->next_psn = sxrc_env_random(e);
	note_progress(e, flow);
}

/* The flow for a new message, created if need be; NULL if the table is full. */
struct sxrc_outflow *sxrc_outflow_get(struct sxrc_engine *e, const struct sxrc_peer_address *to)
{
	struct sxrc_rdm_sender *sender = &e->rdm->sender;
	struct sxrc_outflow *flow = sxrc_peers_find(&sender->flows, to);

	if (flow) {
		flow->peer.address.path = to->path;
		if (is_idle(flow))
			note_progress(e, flow);
		return flow;
	}

	flow = sxrc_peers_add(&sender->flows, to);
	if (!flow)
		return NULL;
	INIT_LIST_HEAD(&flow->turn);
	INIT_LIST_HEAD(&flow->waiting);
	INIT_LIST_HEAD(&flow->sent);
	flow->window = SXRC_RDM_SPAN;
	flow->verdict_at = SXRC_NEVER;
	flow->resume_at = SXRC_NEVER;
	/* If memory is short, the flow has only its own window. */
	sxrc_share_join(e, &flow->share, &to->path);
	timerqueue_init(&flow->timer);
	flow->timer.expires = KTIME_MAX;
	timerqueue_add(&sender->timers, &flow->timer);
	begin_opening(e, flow);
	return flow;
}

static u64 usual_delay(const struct sxrc_outflow *flow)
{
	const struct sxrc_round_trip *round_trip = &flow->share.round_trip;

	return round_trip->mean ?
	       sxrc_round_trip_bound(round_trip) + round_trip->mean + RETRY_SLACK : RETRY_UNTIMED;
}

/* On a path that has lost nothing, silence is more likely a busy host. */
static u32 extra_backoff(const struct sxrc_engine *e, const struct sxrc_outflow *flow)
{
	u32 extra = 0;

	if (flow->slow || flow->timeouts || sxrc_share_is_lossy(&flow->share, e->now))
		return 0;
	while (usual_delay(flow) << (flow->backoff + extra) < RETRY_UNTIMED)
		extra++;
	return extra;
}

static void start_retry_timer(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	u64 delay = usual_delay(flow) << extra_backoff(e, flow);

	delay <<= flow->backoff + flow->timeouts;
	delay = min_t(u64, delay * (flow->outbid + 1), RETRY_LONGEST);
	/* Flows that overran a queue together must not come back together. */
	if (flow->timeouts)
		delay -= (u32)sxrc_env_random(e) % (u32)(delay / 4);
	flow->retry_at = e->now + delay;
}

/* Time alone proves nothing: this machine may be the one that stalled. */
static u64 giving_up_time(const struct sxrc_outflow *flow)
{
	return flow->timeouts == MAX_TIMEOUTS ? flow->give_up_at : SXRC_NEVER;
}

void sxrc_outflow_set_timer(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	struct sxrc_rdm_sender *sender = &e->rdm->sender;
	u64 deadline = flow->heard_at + SXRC_RDM_SENDER_IDLE;

	if (flow->in_flight && flow->retry_at == SXRC_NEVER)
		start_retry_timer(e, flow);
	if (!is_idle(flow)) {
		deadline = min(flow->retry_at, giving_up_time(flow));
		deadline = min3(deadline, flow->verdict_at, flow->resume_at);
	}
	timerqueue_del(&sender->timers, &flow->timer);
	flow->timer.expires = min_t(u64, deadline, KTIME_MAX);
	timerqueue_add(&sender->timers, &flow->timer);
}

/* After any change: set the flow's timer, and give it a turn if it has use for one. */
void sxrc_outflow_update(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	sxrc_outflow_set_timer(e, flow);
	if (!flow->lost && list_empty(&flow->waiting)) {
		sxrc_share_rest(&flow->share, flow->in_flight);
		list_del_init(&flow->turn);
	} else if (list_empty(&flow->turn) || flow->share.queued) {
		list_move_tail(&flow->turn, &e->rdm->sender.ready);
	}
}

/* A packet is leaving. */
void sxrc_outflow_sent(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	flow->sent_at = e->now;
	if (flow->retry_at == SXRC_NEVER)
		start_retry_timer(e, flow);
	sxrc_outflow_update(e, flow);
}

static void hand_over(struct sxrc_engine *e, struct sxrc_rdm_send *send, enum sxrc_reason reason)
{
	sxrc_rdm_wr(e, send)->failure = reason;
	list_move_tail(&send->link, &e->rdm->sender.finished);
}

/* The fate of a message on the sent list is known. */
void sxrc_outflow_finish(struct sxrc_engine *e, struct sxrc_outflow *flow,
			 struct sxrc_rdm_send *send, enum sxrc_reason reason)
{
	if (send->lost)
		flow->lost--;
	else
		flow->in_flight--;
	send->lost = false;
	hand_over(e, send, reason);
}

static void fail_sent(struct sxrc_engine *e, struct sxrc_outflow *flow, enum sxrc_reason reason)
{
	struct sxrc_rdm_send *send, *later;

	list_for_each_entry_safe(send, later, &flow->sent, link)
		sxrc_outflow_finish(e, flow, send, reason);
}

/* Free a flow, and fail whatever messages it has. */
void sxrc_outflow_close(struct sxrc_engine *e, struct sxrc_outflow *flow, enum sxrc_reason reason)
{
	struct sxrc_rdm_sender *sender = &e->rdm->sender;
	struct sxrc_rdm_send *send, *later;

	fail_sent(e, flow, reason);
	list_for_each_entry_safe(send, later, &flow->waiting, link)
		hand_over(e, send, reason);
	list_del_init(&flow->turn);
	sxrc_share_leave(&flow->share);
	timerqueue_del(&sender->timers, &flow->timer);
	sxrc_peers_remove(&sender->flows, &flow->peer);
}

void sxrc_outflow_lose(struct sxrc_outflow *flow, struct sxrc_rdm_send *send)
{
	send->lost = true;
	flow->in_flight--;
	flow->lost++;
}

static void lose_all(struct sxrc_outflow *flow)
{
	struct sxrc_rdm_send *send;

	list_for_each_entry(send, &flow->sent, link) {
		if (!send->lost)
			sxrc_outflow_lose(flow, send);
	}
}

/* A message that a later one has overtaken is lost once it is overdue, and not before. */
static void detect_losses(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	u64 patience = sxrc_round_trip_bound(&flow->share.round_trip);
	struct sxrc_rdm_send *send;
	u32 before = flow->lost, first_times = 0;
	u64 sent_at = 0;

	flow->verdict_at = SXRC_NEVER;
	list_for_each_entry(send, &flow->sent, link) {
		if (send->lost || !sxrc_psn_before(send->serial, flow->arrived_serial))
			continue;
		if (e->now < send->sent_at + patience) {
			flow->verdict_at = min(flow->verdict_at, send->sent_at + patience);
			continue;
		}
		sxrc_outflow_lose(flow, send);
		if (!send->repeated) {
			first_times++;
			sent_at = send->sent_at;
		}
	}
	if (flow->lost == before)
		return;
	sxrc_env_count(e, SXRC_COUNT_IMPLIED_NAK, 1);
	/* One that is lost again and again while others arrive says nothing of congestion. */
	if (first_times)
		sxrc_share_trouble(&flow->share, first_times, sxrc_share_due_at(&flow->share, sent_at, e->now));
	flow->share.lossy_until = e->now + SXRC_LOSS_MEMORY;
}

static void time_round_trip(struct sxrc_outflow *flow, u64 elapsed)
{
	/* After time-outs the average is suspect, so it starts again. */
	if (flow->backoff)
		flow->share.round_trip.mean = 0;
	flow->backoff = 0;
	sxrc_share_measure(&flow->share, elapsed);
}

/* The flow's own window follows the receives, as the pipe's does the network. */
static void note_delivered(struct sxrc_outflow *flow, u32 acked)
{
	flow->window_credit += acked;
	if (flow->window_credit >= flow->window) {
		flow->window_credit = 0;
		flow->window = min(flow->window + 1, SXRC_RDM_SPAN);
	}

	flow->share.news.delivered += acked;
	/* Only an answer shows that the silence was not that of a dead peer. */
	if (flow->doubted)
		sxrc_share_trouble(&flow->share, flow->doubted, flow->doubted_at);
	flow->doubted = 0;
}

static void take_ack(struct sxrc_engine *e, struct sxrc_outflow *flow, const struct sxrc_packet *p)
{
	struct sxrc_rdm_send *send, *later, *newest = NULL;
	u32 acked = 0;

	if (sxrc_psn_distance(p->base_psn, flow->next_psn) > 0)
		return;
	if (p->congested) {
		sxrc_env_count(e, SXRC_COUNT_CNP_HANDLED, 1);
		sxrc_share_trouble(&flow->share, 0, e->now);
	}

	list_for_each_entry_safe(send, later, &flow->sent, link) {
		s32 index = sxrc_psn_distance(send->psn, p->base_psn);

		if (index >= 0 && !sxrc_bitmap_has(p->bitmap, index))
			continue;
		/* Of a repeated message, nobody knows which copy arrived. */
		if (!send->repeated)
			newest = send;
		sxrc_outflow_finish(e, flow, send, SXRC_OK);
		acked++;
	}
	if (!acked)
		return;

	note_progress(e, flow);
	note_delivered(flow, acked);
	if (!newest)
		return;
	time_round_trip(flow, e->now - newest->sent_at);
	flow->arrived_serial = newest->serial;
	detect_losses(e, flow);
}

static enum sxrc_reason complain(struct sxrc_engine *e, const struct sxrc_outflow *flow,
				 enum sxrc_reason reason, const char *complaint)
{
	return sxrc_explain(e, reason, "could not deliver to QP %u at %pI6c: %s",
			    flow->peer.address.qpn, flow->peer.address.path.remote, complaint);
}

/*
 * A receiver that has served others during a pause is slow, not stuck. The pause then
 * grows by a step: if it doubled, the latest winner would always be back first.
 */
static void note_outbid(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	flow->give_up_at = e->now + SXRC_RDM_PATIENCE;
	flow->outbid = min_t(u32, flow->outbid + 1, MAX_OUTBID);
	flow->timeouts--;
}

static void wait_for_receives(struct sxrc_engine *e, struct sxrc_outflow *flow, u32 taken)
{
	if (flow->paused)
		return;
	if (flow->timeouts && taken != flow->receives_taken)
		note_outbid(e, flow);
	flow->receives_taken = taken;

	sxrc_env_count(e, SXRC_COUNT_RNR_NAK, 1);
	lose_all(flow);
	flow->window = max(min(flow->window, 2 * flow->lost) / 2, MIN_WINDOW);
	flow->paused = true;
	flow->slow = true;
	start_retry_timer(e, flow);
}

static void take_message_nak(struct sxrc_engine *e, struct sxrc_outflow *flow,
			     struct sxrc_rdm_send *send, const struct sxrc_packet *p)
{
	enum sxrc_reason reason;

	if ((p->syndrome & SXRC_SYNDROME_KIND) == SXRC_SYNDROME_RNR) {
		/* A flow that has to repeat every message gets no other sample. */
		if (!send->repeated)
			time_round_trip(flow, e->now - send->sent_at);
		wait_for_receives(e, flow, p->msn);
		return;
	}
	if (p->syndrome == SXRC_RDM_NAK_LENGTH)
		reason = complain(e, flow, SXRC_REASON_REMOTE_INVALID,
				  "the message is larger than its next receive");
	else
		reason = complain(e, flow, SXRC_REASON_REMOTE_OPERATION, "an error at that end");
	sxrc_outflow_finish(e, flow, send, reason);
	note_progress(e, flow);
}

/* Returns why the whole flow must end, if it must. */
static enum sxrc_reason take_nak(struct sxrc_engine *e, struct sxrc_outflow *flow,
				 const struct sxrc_packet *p)
{
	struct sxrc_rdm_send *send;

	switch (p->syndrome) {
	case SXRC_RDM_NAK_QKEY:
		return complain(e, flow, SXRC_REASON_REMOTE_ACCESS, "it has another Q_Key");
	case SXRC_RDM_NAK_FULL:
		return complain(e, flow, SXRC_REASON_PEERS_FULL, "its table of peers is full");
	case SXRC_RDM_NAK_COOKIE:
		if (!flow->open)
			return SXRC_OK;
		/* What it had received is forgotten, so nothing may be sent twice. */
		fail_sent(e, flow, complain(e, flow, SXRC_REASON_PEER_RESTARTED,
					    "it has been reset or replaced"));
		begin_opening(e, flow);
		return SXRC_OK;
	}

	list_for_each_entry(send, &flow->sent, link) {
		if (!sxrc_psn_distance(send->psn, p->psn)) {
			take_message_nak(e, flow, send, p);
			break;
		}
	}
	return SXRC_OK;
}

/* A response counts only if it repeats the flow's cookie or, until it has one, nonce. */
void sxrc_outflow_receive(struct sxrc_engine *e, const struct sxrc_packet *p,
			  const struct sxrc_peer_address *from)
{
	struct sxrc_outflow *flow = sxrc_peers_find(&e->rdm->sender.flows, from);
	bool opened = p->opcode == SXRC_RDM_OPENED;
	enum sxrc_reason reason = SXRC_OK;

	if (!flow || flow->cookie != (opened ? p->nonce : p->cookie) || (opened && flow->open))
		return;

	flow->heard_at = e->now;
	if (opened) {
		flow->cookie = p->cookie;
		flow->open = true;
		note_progress(e, flow);
	} else if (p->opcode == SXRC_RDM_ACK) {
		take_ack(e, flow, p);
	} else {
		reason = take_nak(e, flow, p);
	}

	if (reason)
		sxrc_outflow_close(e, flow, reason);
	else
		sxrc_outflow_update(e, flow);
}

static enum sxrc_reason explain_giving_up(struct sxrc_engine *e, const struct sxrc_outflow *flow)
{
	if (flow->slow && e->now - flow->heard_at < SXRC_RDM_PATIENCE)
		return complain(e, flow, SXRC_REASON_RNR_EXCEEDED,
				"it has posted no receive for seconds");
	return complain(e, flow, SXRC_REASON_RETRY_EXCEEDED, "it has not answered for seconds");
}

void sxrc_outflow_timeout(struct sxrc_engine *e, struct sxrc_outflow *flow)
{
	if (is_idle(flow)) {
		sxrc_outflow_close(e, flow, SXRC_OK);
		return;
	}
	if (e->now >= giving_up_time(flow)) {
		sxrc_outflow_close(e, flow, explain_giving_up(e, flow));
		return;
	}
	if (e->now < flow->retry_at) {
		flow->resume_at = SXRC_NEVER;
		detect_losses(e, flow);
		sxrc_outflow_update(e, flow);
		return;
	}

	if (!flow->paused) {
		sxrc_env_count(e, SXRC_COUNT_TIMEOUT, 1);
		if (!flow->timeouts)
			flow->long_wait = extra_backoff(e, flow) + 1;
		flow->doubted = max(flow->doubted, flow->in_flight);
		flow->doubted_at = sxrc_share_due_at(&flow->share, flow->sent_at, e->now);
		flow->share.lossy_until = e->now + SXRC_LOSS_MEMORY;
	}
	lose_all(flow);
	flow->paused = false;
	flow->timeouts = min(flow->timeouts + 1, MAX_TIMEOUTS);
	flow->retry_at = SXRC_NEVER;
	sxrc_outflow_update(e, flow);
}
