/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The words for values that more than one command reads or prints. */
#ifndef SXRC_NAMES_H
#define SXRC_NAMES_H

#include "wire/packet.h"
#include "words.h"

extern const struct names action_names, nak_names, request_names, state_names, qp_type_names;
extern const struct names service_names;

const char *completion_name(u32 opcode);
/* For a packet whose AETH is no ACK. */
const char *nak_name(const struct sxrc_packet *p);

#endif /* SXRC_NAMES_H */
