/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The messages with which rdma_cm connects QPs. They are management datagrams (MADs)
 * of InfiniBand's connection manager, between the QPs number 1 of two ports.
 */
#ifndef SXRC_CM_H
#define SXRC_CM_H

#include "wire/packet.h"

/* In the order of their attribute IDs. */
enum cm_type {
	CM_NONE,
	CM_REQ,
	CM_MRA,
	CM_REJ,
	CM_REP,
	CM_RTU,
	CM_DREQ,
	CM_DREP,
	CM_SIDR_REQ,
	CM_SIDR_REP,
	CM_LAP,
	CM_APR,
};

enum cm_field {
	CM_LOCAL_ID,		/* the sender's name for the connection */
	CM_REMOTE_ID,
	CM_SERVICE_ID,
	CM_PORT,		/* in place of a service ID of rdma_cm's */
	CM_SERVICE,		/* see cm_service() */
	CM_QPN,			/* the sender's */
	CM_PSN,
	CM_MTU,			/* in bytes */
	CM_RETRY_CNT,
	CM_RNR_RETRY,
	CM_REASON,
	NUM_CM_FIELDS,
};

struct cm_message {
	enum cm_type type;
	u32 present;		/* the fields that its type has, and that were captured */
	u64 values[NUM_CM_FIELDS];
};

static inline bool cm_has(const struct cm_message *message, enum cm_field field)
{
	return message->present & BIT(field);
}

/* @payload is the first @size bytes of @p's. Unless that is such a message, this does nothing. */
void cm_parse(struct cm_message *message, const struct sxrc_packet *p, const u8 *payload, u32 size);

const char *cm_type_name(enum cm_type type);
enum sxrc_service cm_service(const struct cm_message *request);
/* A REJ's reason, as a stable name and as the end of "it was rejected: ". */
const char *cm_reason_name(u32 reason);
const char *cm_reason_text(u32 reason);

#endif /* SXRC_CM_H */
