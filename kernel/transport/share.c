// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"

/* Packets in flight for which nobody need ask a calm pipe. */
#define EXEMPT_PACKETS	2

/* Leave the present pipe, if any, for that of @path. Fails only if memory is short. */
bool sxrc_share_join(struct sxrc_engine *e, struct sxrc_share *s, const struct sxrc_path *path)
{
	struct sxrc_share joined = { .engine = e };

	if (!sxrc_env_find_pipe(e, path, &joined))
		return false;
	sxrc_share_leave(s);
	*s = joined;
	INIT_LIST_HEAD(&s->turn);
	return true;
}

void sxrc_share_leave(struct sxrc_share *s)
{
	if (s->pipe) {
		sxrc_share_rest(s, 0);
		sxrc_env_leave_pipe(s->engine, s);
	}
	memset(s, 0, sizeof(*s));
}

/* A request and its answer are a round trip, and should not pay for a shared lock. */
bool sxrc_share_is_exempt(const struct sxrc_share *s, u32 packets)
{
	return packets <= EXEMPT_PACKETS && !sxrc_share_is_open(s) && READ_ONCE(s->pipe->calm);
}

/* Whether the pipe should hear now of what has been acknowledged or lost. */
static bool has_news(const struct sxrc_share *s, u32 flight)
{
	u32 kept = flight + s->credit.packets;

	return s->news.trouble_at ||
	       (s->charged > kept &&
		(!flight || s->news.round_trip || s->charged - kept >= s->credit.usual / 2));
}

/**
 * sxrc_share_ask() - find how many packets a sender may send now
 * @s: its share, of a pipe that controls it
 * @flight: how many it has in the network
 * @least: fewer than this are not worth sending, unless the pipe grants no more at a time
 * @demand: what to ask the pipe for, if its credit is less
 *
 * Return: its credit, or zero. Then the sender is either paced, or queued at the pipe,
 * which will wake it.
 */
u32 sxrc_share_ask(struct sxrc_share *s, u32 flight, u32 least, struct sxrc_demand demand)
{
	if (!s->fresh && (!s->credit.packets || s->credit.packets < min(least, s->credit.usual))) {
		s->credit.packets = 0;
		if (s->queued && !sxrc_share_is_granted(s) && !has_news(s, flight))
			return 0;
		sxrc_env_settle(s->engine, s, flight, demand);
	}
	return s->engine->now < s->credit.start_at ? 0 : s->credit.packets;
}

/* The sender has @flight packets in flight, and no use for more at present. */
void sxrc_share_rest(struct sxrc_share *s, u32 flight)
{
	/* Credit is kept only while an ACK is bound to bring another look at it. */
	if (!flight) {
		s->credit.packets = 0;
		s->fresh = false;
	}
	if (s->queued || has_news(s, flight))
		sxrc_env_settle(s->engine, s, flight, (struct sxrc_demand) {});
}
