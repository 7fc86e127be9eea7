// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/sxrc-abi.h>
#include <rdma/sxrc_netlink.h>

#include "names.h"

const struct names action_names = NAMES([SXRC_FAULT_DROP] = "drop",
					[SXRC_FAULT_DELAY] = "delay",
					[SXRC_FAULT_DUPLICATE] = "duplicate",
					[SXRC_FAULT_REORDER] = "reorder",
					[SXRC_FAULT_CORRUPT] = "corrupt",
					[SXRC_FAULT_RNR] = "rnr",
					[SXRC_FAULT_NAK] = "nak",
					[SXRC_FAULT_MARK] = "mark",
					[SXRC_FAULT_FAIL] = "fail",
					[SXRC_FAULT_PAGE_DELAY] = "page-delay");

const struct names nak_names = NAMES([SXRC_FAULT_NAK_SEQUENCE] = "sequence",
				     [SXRC_FAULT_NAK_INVALID] = "invalid",
				     [SXRC_FAULT_NAK_ACCESS] = "access",
				     [SXRC_FAULT_NAK_OPERATION] = "operation",
				     [SXRC_FAULT_NAK_INVALID_RD] = "invalid-rd");

const struct names request_names = NAMES([SXRC_WR_WRITE] = "WRITE",
					 [SXRC_WR_WRITE_IMM] = "WRITE_IMM",
					 [SXRC_WR_SEND] = "SEND",
					 [SXRC_WR_SEND_IMM] = "SEND_IMM",
					 [SXRC_WR_READ] = "READ",
					 [SXRC_WR_COMPARE_SWAP] = "COMPARE_SWAP",
					 [SXRC_WR_FETCH_ADD] = "FETCH_ADD",
					 [SXRC_WR_LOCAL_INV] = "LOCAL_INV",
					 [SXRC_WR_BIND_MW] = "BIND_MW",
					 [SXRC_WR_SEND_INV] = "SEND_INV",
					 [SXRC_WR_FLUSH] = "FLUSH",
					 [SXRC_WR_ATOMIC_WRITE] = "ATOMIC_WRITE",
					 [SXRC_WR_REG_MR] = "REG_MR");

const struct names state_names = NAMES([IBV_QPS_RESET] = "RESET", [IBV_QPS_INIT] = "INIT",
				       [IBV_QPS_RTR] = "RTR", [IBV_QPS_RTS] = "RTS",
				       [IBV_QPS_SQD] = "SQD", [IBV_QPS_SQE] = "SQE",
				       [IBV_QPS_ERR] = "ERR");

/* The kernel's own management QP, which libibverbs has no name for. */
#define QPT_GSI 1

const struct names qp_type_names = NAMES([QPT_GSI] = "GSI", [IBV_QPT_RC] = "RC",
					 [IBV_QPT_UC] = "UC", [IBV_QPT_UD] = "UD",
					 [IBV_QPT_XRC_SEND] = "XRC initiator",
					 [IBV_QPT_XRC_RECV] = "XRC target",
					 [IBV_QPT_DRIVER] = "RDM");

const struct names service_names = NAMES([SXRC_RC] = "RC", [SXRC_UC] = "UC", [SXRC_UD] = "UD",
					 [SXRC_XRC] = "XRC", [SXRC_RDM] = "RDM");

static const struct names completions = NAMES([IB_WC_SEND] = "SEND",
					      [IB_WC_RDMA_WRITE] = "WRITE",
					      [IB_WC_RDMA_READ] = "READ",
					      [IB_WC_COMP_SWAP] = "COMPARE_SWAP",
					      [IB_WC_FETCH_ADD] = "FETCH_ADD",
					      [IB_WC_BIND_MW] = "BIND_MW",
					      [IB_WC_LOCAL_INV] = "LOCAL_INV",
					      [IB_WC_FLUSH] = "FLUSH",
					      [IB_WC_ATOMIC_WRITE] = "ATOMIC_WRITE",
					      [IB_WC_REG_MR] = "REG_MR",
					      [IB_WC_RECV] = "RECV",
					      [IB_WC_RECV_RDMA_WITH_IMM] = "RECV_WRITE_IMM");

const char *completion_name(u32 opcode)
{
	return name_of(&completions, opcode);
}

static const struct names rdm_nak_names = NAMES(NULL, "length", "qkey", "operation", "cookie",
						"table-full");

const char *nak_name(const struct sxrc_packet *p)
{
	if ((p->syndrome & SXRC_SYNDROME_KIND) == SXRC_SYNDROME_RNR)
		return "rnr";
	return name_of(sxrc_packet_info(p)->service == SXRC_RDM ? &rdm_nak_names : &nak_names,
		       p->syndrome - SXRC_SYNDROME_NAK);
}
