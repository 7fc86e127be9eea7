// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/engine.h"
#include "transport/rdm.h"
#include "transport/unreliable.h"

static void receive_sequenced(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	if (sxrc_packet_has(&d->packet, SXRC_RESPONSE))
		sxrc_requester_receive(e, d);
	else
		sxrc_responder_receive(e, d);
}

#define RELIABLE_CONNECTION				\
	.sequenced = true,				\
	.receive = receive_sequenced,			\
	.request = sxrc_requester_produce,		\
	.flush = sxrc_sq_flush,				\
	.respond = sxrc_responder_produce,		\
	.deadline = sxrc_requester_deadline,		\
	.timeout = sxrc_requester_timeout

const struct sxrc_service_info sxrc_services[] = {
	[SXRC_RC] = {
		.prefix = SXRC_PREFIX_RC,
		RELIABLE_CONNECTION,
	},
	[SXRC_XRC] = {
		.prefix = SXRC_PREFIX_XRC,
		.names_srq = true,
		RELIABLE_CONNECTION,
	},
	[SXRC_UC] = {
		.prefix = SXRC_PREFIX_UC,
		.receive = sxrc_uc_receive,
		.request = sxrc_unreliable_produce,
		.flush = sxrc_sq_flush,
	},
	[SXRC_UD] = {
		.prefix = SXRC_PREFIX_UD,
		.datagram = true,
		.grh = true,
		.receive = sxrc_ud_receive,
		.request = sxrc_unreliable_produce,
		.flush = sxrc_sq_flush,
	},
	/* Its opcodes take no prefix. */
	[SXRC_RDM] = {
		.datagram = true,
		.unordered = true,
		.receive = sxrc_rdm_receive,
		.request = sxrc_rdm_produce,
		.flush = sxrc_rdm_flush,
		.respond = sxrc_rdm_respond,
		.deadline = sxrc_rdm_deadline,
		.timeout = sxrc_rdm_timeout,
	},
};
