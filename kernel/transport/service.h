/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What sets the services apart: one table, so that the rest need not ask which it serves. */
#ifndef SXRC_TRANSPORT_SERVICE_H
#define SXRC_TRANSPORT_SERVICE_H

#include "transport/wr.h"

struct sxrc_service_info {
	u8 prefix;		/* of its opcodes */
	bool datagram;		/* each message is one packet, and names its destination */
	bool sequenced;		/* a reliable connection: in order, and back to what is lost */
	bool names_srq;		/* each request names an SRQ, and uses its PD and CQ */
	bool grh;		/* a receive starts with the network header */
	bool unordered;		/* requests complete in any order, so each is signalled */

	void (*receive)(struct sxrc_engine *e, struct sxrc_descriptor *d);
	enum sxrc_progress (*request)(struct sxrc_engine *e, struct sxrc_outgoing *out,
				      u32 max_packets);
	/* The link has refused what was produced last. Returns whether that will come again. */
	bool (*take_back)(struct sxrc_engine *e, const struct sxrc_descriptor *d);
	/* Complete one request in error. Returns whether there was one. */
	bool (*flush)(struct sxrc_engine *e);

	/* A service that acknowledges nothing has none of these. */
	bool (*respond)(struct sxrc_engine *e, struct sxrc_outgoing *out, u32 max_packets);
	u64 (*deadline)(const struct sxrc_engine *e);
	void (*timeout)(struct sxrc_engine *e);
};

/* By enum sxrc_service, up to SXRC_RDM. */
extern const struct sxrc_service_info sxrc_services[];

#endif /* SXRC_TRANSPORT_SERVICE_H */
