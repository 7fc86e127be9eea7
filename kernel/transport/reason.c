// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/env.h"

#define REASON(id, text, count, wc, nak, ev, private)				\
	[SXRC_REASON_##id] = { text, count, IB_WC_##wc, SXRC_NAK_##nak, IB_EVENT_QP_##ev, private }

/* Failures at this end, those of the peer's request, and a dropped packet. */
#define LOCAL(id, text, count, wc)	REASON(id, text, count, wc, OPERATION, FATAL, false)
#define LOCAL_KEY(id, text, wc)		REASON(id, text, SXRC_UNCOUNTED, wc, OPERATION, FATAL, true)
#define INVALID(id, text, count, wc)	REASON(id, text, count, wc, INVALID, REQ_ERR, false)
#define DENIED(id, text)							\
	REASON(id, text, SXRC_COUNT_RESP_ACCESS, LOC_ACCESS_ERR, ACCESS, ACCESS_ERR, true)
#define BAD_SRQ(id, text)							\
	REASON(id, text, SXRC_COUNT_RESP_XRC, REM_INV_RD_REQ_ERR, INVALID_RD, ACCESS_ERR, false)
#define DROP(id, text, count)		LOCAL(id, text, SXRC_COUNT_##count, GENERAL_ERR)

const struct sxrc_reason_info sxrc_reasons[] = {
	[SXRC_OK] = { "ok", SXRC_UNCOUNTED, IB_WC_SUCCESS, SXRC_ACK_NO_CREDITS, 0, false },
	LOCAL(FLUSHED,		 "flushed",		SXRC_UNCOUNTED,	WR_FLUSH_ERR),

	LOCAL(BAD_WQE,		 "bad-work-request",	SXRC_UNCOUNTED,	LOC_QP_OP_ERR),
	LOCAL(TOO_LONG,		 "bad-message-length",	SXRC_UNCOUNTED,	LOC_LEN_ERR),
	LOCAL(MTU_EXCEEDED,	 "mtu-exceeded",	SXRC_UNCOUNTED,	LOC_LEN_ERR),
	LOCAL(BAD_AH,		 "bad-address-handle",	SXRC_UNCOUNTED,	LOC_QP_OP_ERR),
	LOCAL_KEY(BIND_FAILED, "bind-failed", MW_BIND_ERR),
	LOCAL_KEY(INVALIDATE_FAILED, "invalidate-failed", MW_BIND_ERR),

	LOCAL_KEY(LKEY_UNKNOWN, "lkey-unknown", LOC_PROT_ERR),
	LOCAL_KEY(LKEY_DOMAIN, "lkey-wrong-pd", LOC_PROT_ERR),
	LOCAL_KEY(LKEY_RIGHTS, "lkey-no-permission", LOC_PROT_ERR),
	LOCAL_KEY(LKEY_BOUNDS, "lkey-out-of-bounds", LOC_PROT_ERR),
	LOCAL_KEY(LKEY_UNMAPPED, "lkey-unmapped", LOC_PROT_ERR),
	DENIED(RKEY_UNKNOWN,	 "rkey-unknown"),
	DENIED(RKEY_DOMAIN,	 "rkey-wrong-pd"),
	DENIED(RKEY_RIGHTS,	 "rkey-no-permission"),
	DENIED(RKEY_BOUNDS,	 "rkey-out-of-bounds"),
	DENIED(RKEY_UNMAPPED,	 "rkey-unmapped"),

	INVALID(QP_RIGHTS,	 "qp-no-permission",	SXRC_UNCOUNTED,	REM_INV_REQ_ERR),
	INVALID(OPCODE_SEQUENCE, "opcode-sequence",	SXRC_UNCOUNTED,	REM_INV_REQ_ERR),
	INVALID(BAD_LENGTH,	 "bad-packet-length",	SXRC_UNCOUNTED,	REM_INV_REQ_ERR),
	REASON(MISALIGNED,	 "misaligned",
	       SXRC_UNCOUNTED, REM_INV_REQ_ERR, INVALID, REQ_ERR, true),
	INVALID(TOO_MANY_READS,	 "too-many-reads",	SXRC_UNCOUNTED,	REM_INV_REQ_ERR),
	INVALID(RECEIVE_TOO_SMALL, "receive-too-small",	SXRC_COUNT_RESP_LENGTH, LOC_LEN_ERR),
	BAD_SRQ(SRQ_UNKNOWN,	 "srq-unknown"),
	BAD_SRQ(SRQ_DOMAIN,	 "srq-wrong-domain"),
	BAD_SRQ(SRQ_CHANGED,	 "srq-changed"),
	DROP(NO_RECEIVE,	 "no-receive",		OUT_OF_BUFFER),
	DROP(PAGE_ABSENT,	 "page-absent",		PAGE_REFUSALS),
	/* A PSN is all that someone else lacks to act as the QP's peer. */
	REASON(PSN_AHEAD,	 "psn-ahead",
	       SXRC_COUNT_OUT_OF_SEQUENCE, GENERAL_ERR, OPERATION, FATAL, true),
	REASON(PSN_BEHIND,	 "psn-behind",
	       SXRC_UNCOUNTED, GENERAL_ERR, OPERATION, FATAL, true),

	LOCAL(RETRY_EXCEEDED,	 "retry-exceeded",	SXRC_COUNT_REQ_RETRIES, RETRY_EXC_ERR),
	LOCAL(RNR_EXCEEDED,	 "rnr-retry-exceeded",
	      SXRC_COUNT_REQ_RNR_RETRIES, RNR_RETRY_EXC_ERR),
	LOCAL(REMOTE_INVALID,	 "remote-invalid",	SXRC_COUNT_REQ_INVALID, REM_INV_REQ_ERR),
	LOCAL(REMOTE_ACCESS,	 "remote-access",	SXRC_COUNT_REQ_ACCESS, REM_ACCESS_ERR),
	LOCAL(REMOTE_OPERATION,	 "remote-operation",	SXRC_UNCOUNTED,	REM_OP_ERR),
	LOCAL(REMOTE_SRQ,	 "remote-srq",		SXRC_COUNT_REQ_XRC, REM_INV_RD_REQ_ERR),
	LOCAL(BAD_RESPONSE,	 "bad-response",	SXRC_UNCOUNTED,	BAD_RESP_ERR),

	LOCAL(CQ_OVERRUN,	 "cq-overrun",		SXRC_UNCOUNTED,	GENERAL_ERR),
	LOCAL(RING_CORRUPT,	 "queue-corrupt",	SXRC_UNCOUNTED,	LOC_QP_OP_ERR),
	LOCAL(DEVICE_GONE,	 "device-gone",		SXRC_UNCOUNTED,	GENERAL_ERR),
	LOCAL(REFUSED,		 "refused",		SXRC_UNCOUNTED,	GENERAL_ERR),
	LOCAL(INJECTED,		 "injected",		SXRC_UNCOUNTED,	GENERAL_ERR),

	DROP(MALFORMED,		 "malformed",		DROP_MALFORMED),
	DROP(ICRC,		 "bad-icrc",		DROP_ICRC),
	DROP(NO_QP,		 "no-such-qp",		DROP_NO_QP),
	DROP(QP_STATE,		 "qp-not-ready",	DROP_QP_STATE),
	DROP(QP_TYPE,		 "wrong-qp-type",	DROP_QP_TYPE),
	DROP(WRONG_GID,		 "wrong-gid",		DROP_WRONG_GID),
	DROP(PKEY,		 "wrong-pkey",		DROP_PKEY),
	REASON(QKEY,		 "wrong-qkey",
	       SXRC_COUNT_DROP_QKEY, GENERAL_ERR, OPERATION, FATAL, true),
	DROP(INBOX_FULL,	 "inbox-full",		DROP_INBOX_FULL),
	DROP(NO_MEMORY,		 "no-memory",		DROP_NO_MEMORY),
	DROP(NO_ROUTE,		 "no-route",		DROP_NO_ROUTE),
	DROP(NO_ADDRESS,	 "gid-not-assigned",	DROP_NO_ROUTE),
	DROP(PORT_DOWN,		 "port-down",		DROP_PORT_DOWN),
	DROP(PATH_MTU,		 "path-mtu",		DROP_MTU),
	DROP(QUEUE_FULL,	 "queue-full",		DROP_QUEUE_FULL),
	DROP(FAULT,		 "fault-rule",		DROP_FAULT),

	DROP(PEERS_FULL,	 "peer-table-full",	PEERS_FULL),
	LOCAL(PEER_RESTARTED,	 "peer-restarted",	SXRC_UNCOUNTED,	REM_ABORT_ERR),
};

/*
 * Count a failure and put it on record. The sentence continues from "QP 17 ".
 * Returns @reason, so that detecting and reporting are one statement.
 */
enum sxrc_reason sxrc_explain(struct sxrc_engine *e, enum sxrc_reason reason,
			      const char *format, ...)
{
	va_list args;

	if (sxrc_reasons[reason].counter != SXRC_UNCOUNTED)
		sxrc_env_count(e, sxrc_reasons[reason].counter, 1);

	va_start(args, format);
	sxrc_env_record(e, reason, format, args);
	va_end(args);
	return reason;
}
