// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/engine.h"
#include "transport/gap.h"
#include "transport/rdm.h"
#include "transport/unreliable.h"

static void receive_sequenced(struct sxrc_engine *e, struct sxrc_descriptor *d)
{
	if (sxrc_packet_has(&d->packet, SXRC_RESPONSE))
		sxrc_requester_receive(e, d);
	else
		sxrc_responder_receive(e, d);
}

static bool take_back_sequenced(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	if (sxrc_packet_has(&d->packet, SXRC_RESPONSE))
		return sxrc_responder_take_back(e, d);
	return sxrc_requester_take_back(e, d);
}

static u64 deadline_sequenced(const struct sxrc_engine *e)
{
	return min(sxrc_requester_deadline(e), e->responder.gap_ends_at);
}

static void timeout_sequenced(struct sxrc_engine *e)
{
	sxrc_gap_timeout(e);
	sxrc_requester_timeout(e);
}

#define RELIABLE_CONNECTION				\
	.sequenced = true,				\
	.receive = receive_sequenced,			\
	.request = sxrc_requester_produce,		\
	.take_back = take_back_sequenced,		\
	.flush = sxrc_sq_flush,				\
	.respond = sxrc_responder_produce,		\
	.deadline = deadline_sequenced,			\
	.timeout = timeout_sequenced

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
		.take_back = sxrc_unreliable_take_back,
		.flush = sxrc_sq_flush,
	},
	[SXRC_UD] = {
		.prefix = SXRC_PREFIX_UD,
		.datagram = true,
		.grh = true,
		.receive = sxrc_ud_receive,
		.request = sxrc_unreliable_produce,
		.take_back = sxrc_unreliable_take_back,
		.flush = sxrc_sq_flush,
	},
	/* Its opcodes take no prefix. */
	[SXRC_RDM] = {
		.datagram = true,
		.unordered = true,
		.receive = sxrc_rdm_receive,
		.request = sxrc_rdm_produce,
		.take_back = sxrc_rdm_take_back,
		.flush = sxrc_rdm_flush,
		.respond = sxrc_rdm_respond,
		.deadline = sxrc_rdm_deadline,
		.timeout = sxrc_rdm_timeout,
	},
};
