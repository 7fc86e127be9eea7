/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause */
/*
 * The generic netlink family "sxrc". It carries what the RDMA core's netlink
 * cannot: link settings, failure reasons, faults and traces.
 *
 * A request names its device with SXRC_A_DEVICE, and reaches only those whose
 * interface is in the socket's network namespace. The _GET commands need no
 * privilege; the others need CAP_NET_ADMIN. Values never change, new ones are
 * added at the end, and readers skip those that they do not know.
 */
#ifndef SXRC_NETLINK_H
#define SXRC_NETLINK_H

#define SXRC_GENL_NAME		"sxrc"
#define SXRC_GENL_VERSION	1

#define SXRC_FAULT_MAX_RULES	64
#define SXRC_FAULT_MAX_DELAY	60000		/* ms */
#define SXRC_FAULT_RATE_ALL	1000000
#define SXRC_OPCODE_NAME_MAX	31
#define SXRC_TRACE_MAD_SIZE	76		/* of a datagram to QP 1, these follow HEADERS */
#define SXRC_FAULT_MAX_ERRNO	133

/* The verbs that a rule can fail. */
#define SXRC_FAULT_VERBS								\
	"alloc_pd", "open_xrcd", "reg_mr", "rereg_mr", "alloc_mr", "alloc_mw", "create_ah",	\
	"create_cq", "resize_cq", "create_srq", "modify_srq", "create_qp", "modify_qp",	\
	"attach_mcast"

/* Attributes in brackets are optional. */
enum sxrc_genl_command {
	/* Do, or dump without DEVICE -> DEVICE NETDEV PORT LOOPBACK GSO RECOVERY FAULT_RULES */
	SXRC_CMD_DEVICE_GET = 1,
	/* [LOOPBACK] [GSO] [RECOVERY] */
	SXRC_CMD_DEVICE_SET,
	/* Dump, oldest first -> TIME [QPN] REASON REASON_NAME TEXT COUNT [NOTE [PID] [GONE_TIME]] */
	SXRC_CMD_FAILURE_GET,
	/* ACTION [DELAY] [NAK] [QPN] [OPCODE_NAME | VERB ERRNO] [NTH | RATE [SEED]] -> as FAULT_GET */
	SXRC_CMD_FAULT_ADD,
	/* Do with RULE, or dump -> RULE, what it was added with, MATCHED HITS */
	SXRC_CMD_FAULT_GET,
	SXRC_CMD_FAULT_FLUSH,
	/* INJECTION [QPN] */
	SXRC_CMD_INJECT,
	/* [QPN]. The socket then gets TRACE_EVENTs, up to one that is SXRC_EVENT_END. */
	SXRC_CMD_TRACE_START,
	/* Takes no DEVICE: a socket has one trace. Closing it also stops that. */
	SXRC_CMD_TRACE_STOP,
	/* From the kernel: EVENT TIME, and what enum sxrc_event_kind lists. */
	SXRC_CMD_TRACE_EVENT,
	/* RULE */
	SXRC_CMD_FAULT_DELETE,
	/* Dump -> XRC_KIND DOMAIN, and what enum sxrc_xrc_kind lists */
	SXRC_CMD_XRC_GET,
};

enum sxrc_attribute {
	SXRC_A_UNSPEC,
	SXRC_A_PAD,
	SXRC_A_DEVICE,		/* string */
	SXRC_A_NETDEV,		/* string */
	SXRC_A_PORT,		/* u32: enum sxrc_port_status */
	SXRC_A_LOOPBACK,	/* u32: enum sxrc_loopback */
	SXRC_A_GSO,		/* u32: enum sxrc_gso */
	SXRC_A_FAULT_RULES,	/* u32: how many there are */

	SXRC_A_TIME,		/* u64: CLOCK_REALTIME in ns */
	SXRC_A_QPN,		/* u32 */
	SXRC_A_REASON,		/* u32: enum sxrc_reason */
	SXRC_A_REASON_NAME,	/* string */
	SXRC_A_TEXT,		/* string: for people, and so not stable */
	SXRC_A_COUNT,		/* u64 */

	SXRC_A_RULE,		/* u32: its number */
	SXRC_A_ACTION,		/* u32: enum sxrc_fault_action */
	SXRC_A_DELAY,		/* u32: in ms */
	SXRC_A_NAK,		/* u32: enum sxrc_fault_nak */
	SXRC_A_OPCODE_NAME,	/* string: as RC_SEND_ONLY, SEND_ONLY or SEND */
	SXRC_A_NTH,		/* u32: from 1 */
	SXRC_A_RATE,		/* u32: of SXRC_FAULT_RATE_ALL */
	SXRC_A_SEED,		/* u32 */
	SXRC_A_MATCHED,		/* u64: packets that the rule could have hit */
	SXRC_A_HITS,		/* u64 */
	SXRC_A_INJECTION,	/* u32: enum sxrc_injection */

	SXRC_A_EVENT,		/* u32: enum sxrc_event_kind */
	SXRC_A_QP_TYPE,		/* u32: enum ibv_qp_type */
	SXRC_A_PEER_QPN,	/* u32 */
	SXRC_A_LOCAL_GID,	/* 16 bytes */
	SXRC_A_REMOTE_GID,	/* 16 bytes */
	SXRC_A_HEADERS,		/* bytes: the BTH and its extensions, as on the wire */
	SXRC_A_LENGTH,		/* u32: in bytes; of a packet, from BTH through ICRC */
	SXRC_A_WR_ID,		/* u64 */
	SXRC_A_OPCODE,		/* u32: enum sxrc_wr_opcode, or enum ib_wc_opcode */
	SXRC_A_STATUS,		/* u32: enum ibv_wc_status */
	SXRC_A_SRQN,		/* u32 */
	SXRC_A_OLD_STATE,	/* u32: enum ibv_qp_state */
	SXRC_A_STATE,		/* u32: enum ibv_qp_state */
	SXRC_A_TIMER,		/* u32: enum sxrc_timer */

	SXRC_A_RECOVERY,	/* u32: enum sxrc_recovery */
	SXRC_A_WINDOW,		/* u32: in packets */
	SXRC_A_ROUND_TRIP,	/* u32: in ns */
	SXRC_A_BIT_RATE,	/* u64: in bit/s */
	SXRC_A_NOTE,		/* string: more about a failure, for people */
	SXRC_A_PID,		/* u32: in the process's own namespace */
	SXRC_A_PROCESS_NAME,	/* string */
	SXRC_A_GONE_TIME,	/* u64: CLOCK_REALTIME in ns */
	SXRC_A_VERB,		/* string: one of SXRC_FAULT_VERBS */
	SXRC_A_ERRNO,		/* u32 */
	SXRC_A_XRC_KIND,	/* u32: enum sxrc_xrc_kind */
	SXRC_A_DOMAIN,		/* u32: its number */
	SXRC_A_FILE,		/* string: a path */
	SXRC_A_IN_KERNEL,	/* flag: it is a kernel user's */
	SXRC_A_WITHHELD,	/* flag: it is another user's, so only its numbers are given */

	SXRC_A_KEY,		/* u32: an lkey or rkey */
	SXRC_A_ADDRESS,		/* u64: in the process that registered it */

	__SXRC_A_MAX,
	SXRC_A_MAX = __SXRC_A_MAX - 1,
};

enum sxrc_port_status {
	SXRC_PORT_ACTIVE,
	SXRC_PORT_DOWN,
	SXRC_PORT_FORCED_DOWN,
};

/* How packets travel between two QPs of one device. */
enum sxrc_loopback {
	SXRC_LOOPBACK_DIRECT,
	SXRC_LOOPBACK_WIRE,
};

/* When packets share a trip through the network stack. */
enum sxrc_gso {
	SXRC_GSO_AUTO,		/* only out of a veth */
	SXRC_GSO_ON,
	SXRC_GSO_OFF,
};

/* How RC and XRC recover from loss. */
enum sxrc_recovery {
	SXRC_RECOVERY_SELECTIVE,	/* with peers that can */
	SXRC_RECOVERY_GO_BACK_N,
};

enum sxrc_fault_action {
	SXRC_FAULT_DROP = 1,
	SXRC_FAULT_DELAY,
	SXRC_FAULT_DUPLICATE,
	SXRC_FAULT_REORDER,
	SXRC_FAULT_CORRUPT,
	SXRC_FAULT_RNR,
	SXRC_FAULT_NAK,
	SXRC_FAULT_MARK,
	SXRC_FAULT_FAIL,	/* a verb, not a packet */
	SXRC_FAULT_PAGE_DELAY,		/* it matches page faults, not packets */
};

/* The codes of the AETH. */
enum sxrc_fault_nak {
	SXRC_FAULT_NAK_SEQUENCE,
	SXRC_FAULT_NAK_INVALID,
	SXRC_FAULT_NAK_ACCESS,
	SXRC_FAULT_NAK_OPERATION,
	SXRC_FAULT_NAK_INVALID_RD,
};

/* The first three need a QPN, and the others take none. */
enum sxrc_injection {
	SXRC_INJECT_QP_ERROR = 1,
	SXRC_INJECT_SEND_CQ_OVERRUN,
	SXRC_INJECT_RECV_CQ_OVERRUN,
	SXRC_INJECT_PORT_DOWN,
	SXRC_INJECT_PORT_UP,
	SXRC_INJECT_DEVICE_FATAL,
};

/*
 * The events of a QP have QPN and QP_TYPE. A packet is HEADERS LENGTH LOCAL_GID
 * REMOTE_GID [PEER_QPN].
 */
enum sxrc_event_kind {
	SXRC_EVENT_END,		/* the trace was stopped, or its device is gone */
	SXRC_EVENT_LOST,	/* COUNT events are missing here: the reader was slow */
	SXRC_EVENT_POST,	/* WR_ID OPCODE LENGTH [SRQN] */
	SXRC_EVENT_SEND,	/* a packet */
	SXRC_EVENT_RECEIVE,	/* a packet */
	SXRC_EVENT_FAULT,	/* a packet, ACTION */
	SXRC_EVENT_TIMER,	/* TIMER */
	SXRC_EVENT_STATE,	/* OLD_STATE STATE */
	SXRC_EVENT_COMPLETION,	/* WR_ID OPCODE LENGTH STATUS [SRQN] */
	SXRC_EVENT_FAILURE,	/* [QPN] REASON REASON_NAME TEXT, and no QP_TYPE */
	SXRC_EVENT_DESTROY,	/* QPN, or an XRC SRQ's SRQN; no QP_TYPE */
	SXRC_EVENT_WINDOW,	/* WINDOW ROUND_TRIP BIT_RATE, when the first has changed */
	SXRC_EVENT_PAGE_FAULT,	/* KEY ADDRESS COUNT: the pages that it asks for */
	SXRC_EVENT_INVALIDATION, /* KEY ADDRESS COUNT: pages that a region lost; no QP */
};

enum sxrc_timer {
	SXRC_TIMER_ACK,		/* nothing was acknowledged in time */
	SXRC_TIMER_RNR,		/* the delay that an RNR NAK asked for is over */
	SXRC_TIMER_PROBE,	/* an early retransmission, after recent loss */
	SXRC_TIMER_GAP,		/* what was missing is now taken for lost */
};

/* In the order of a dump. A holder may be left over from an object that has gone. */
enum sxrc_xrc_kind {
	SXRC_XRC_DOMAIN,	/* WITHHELD, or [FILE] [IN_KERNEL] */
	SXRC_XRC_SRQ,		/* SRQN; WITHHELD, or PID PROCESS_NAME and a COUNT of receives */
	SXRC_XRC_TARGET,	/* QPN; WITHHELD, or STATE [PEER_QPN REMOTE_GID] and a COUNT of handles */
	SXRC_XRC_HOLDER,	/* of the domain, or of target [QPN]: PID PROCESS_NAME */
};

#endif /* SXRC_NETLINK_H */
