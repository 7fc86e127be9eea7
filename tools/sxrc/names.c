// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/sxrc_netlink.h>

#include "names.h"

const struct names action_names = NAMES([SXRC_FAULT_DROP] = "drop",
					[SXRC_FAULT_DELAY] = "delay",
					[SXRC_FAULT_DUPLICATE] = "duplicate",
					[SXRC_FAULT_REORDER] = "reorder",
					[SXRC_FAULT_CORRUPT] = "corrupt",
					[SXRC_FAULT_RNR] = "rnr",
					[SXRC_FAULT_NAK] = "nak");

const struct names nak_names = NAMES([SXRC_FAULT_NAK_SEQUENCE] = "sequence",
				     [SXRC_FAULT_NAK_INVALID] = "invalid",
				     [SXRC_FAULT_NAK_ACCESS] = "access",
				     [SXRC_FAULT_NAK_OPERATION] = "operation",
				     [SXRC_FAULT_NAK_INVALID_RD] = "invalid-rd");
