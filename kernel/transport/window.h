/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * How much a sender may have in flight, and how long an ACK usually takes.
 *
 * RoCE is built for networks that lose nothing, so the window starts fully
 * open. It halves on loss and regains one packet for each window acknowledged.
 * A responder discards all that follows a gap, so this also bounds what a loss
 * costs.
 */
#ifndef SXRC_TRANSPORT_WINDOW_H
#define SXRC_TRANSPORT_WINDOW_H

#include "compat/base.h"

#define SXRC_MAX_WINDOW		256U
#define SXRC_MIN_WINDOW		4U

struct sxrc_window {
	u32 size;		/* in packets */
	u32 credit;		/* acknowledged since it last grew */
	u32 round_trip;		/* smoothed, in ns; zero until measured */
};

static inline void sxrc_window_grow(struct sxrc_window *window, u32 acked, u32 limit)
{
	window->credit += acked;
	if (window->credit < window->size)
		return;
	window->credit = 0;
	window->size = min(window->size + 1, limit);
}

static inline void sxrc_window_shrink(struct sxrc_window *window, u32 in_flight)
{
	window->size = max(min(window->size, in_flight * 2) / 2, SXRC_MIN_WINDOW);
	window->credit = 0;
}

static inline void sxrc_window_measure(struct sxrc_window *window, u64 elapsed)
{
	u32 sample = min_t(u64, elapsed + 1, NSEC_PER_SEC);
	u32 old = window->round_trip;

	window->round_trip = old ? old - old / 8 + sample / 8 : sample;
}

#endif /* SXRC_TRANSPORT_WINDOW_H */
