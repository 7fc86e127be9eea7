/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where a port's packets enter the runtime, in the receive softirq. */
#ifndef SXRC_RUNTIME_ARRIVAL_H
#define SXRC_RUNTIME_ARRIVAL_H

#include "net/port.h"

extern const struct sxrc_port_client sxrc_arrival_client;

#endif /* SXRC_RUNTIME_ARRIVAL_H */
