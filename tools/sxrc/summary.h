/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* sxrc trace --summary: a capture's connections, each as one table or JSON object. */
#ifndef SXRC_SUMMARY_H
#define SXRC_SUMMARY_H

#include "pairing.h"

struct summary;

struct summary *summary_new(void);
void summary_free(struct summary *summary);

/* After pairing_add(). */
void summary_add(struct summary *summary, const struct event *event);
/* After pairing_finish(). With a @qpn, only that QP's connections. */
void summary_print(const struct summary *summary, const struct pairing *pairing, u32 qpn);

#endif /* SXRC_SUMMARY_H */
