/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * UC and UD. Nothing is acknowledged: a send completes once it has left, and a
 * message that cannot be placed is dropped.
 */
#ifndef SXRC_TRANSPORT_UNRELIABLE_H
#define SXRC_TRANSPORT_UNRELIABLE_H

#include "transport/wr.h"

enum sxrc_progress sxrc_unreliable_produce(struct sxrc_engine *e, struct sxrc_outgoing *out,
					   u32 max_packets);
bool sxrc_unreliable_take_back(struct sxrc_engine *e, const struct sxrc_descriptor *d);
void sxrc_uc_receive(struct sxrc_engine *e, struct sxrc_descriptor *d);
void sxrc_ud_receive(struct sxrc_engine *e, struct sxrc_descriptor *d);

/* Shared with reliable datagrams. */
enum sxrc_reason sxrc_datagram_address(struct sxrc_engine *e, const struct sxrc_wr *wr,
				       struct sxrc_path *path);
enum sxrc_reason sxrc_datagram_check_qkey(struct sxrc_engine *e, const struct sxrc_packet *p);

#endif /* SXRC_TRANSPORT_UNRELIABLE_H */
