/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the device counts. The names are user interface, and are mlx5's where
 * the meaning is the same; docs/counters.md explains each.
 */
#ifndef SXRC_COUNTERS_H
#define SXRC_COUNTERS_H

#define SXRC_COUNTERS(X)							\
	X(TX_PACKETS,		tx_packets)					\
	X(TX_BYTES,		tx_bytes)					\
	X(RX_PACKETS,		rx_packets)					\
	X(RX_BYTES,		rx_bytes)					\
	X(RX_SENDS,		rx_send_requests)				\
	X(RX_WRITES,		rx_write_requests)				\
	X(RX_READS,		rx_read_requests)				\
	X(RX_ATOMICS,		rx_atomic_requests)				\
	X(OUT_OF_BUFFER,	out_of_buffer)					\
	X(OUT_OF_SEQUENCE,	out_of_sequence)				\
	X(DUPLICATE,		duplicate_request)				\
	X(SEQUENCE_NAK,		packet_seq_err)					\
	X(IMPLIED_NAK,		implied_nak_seq_err)				\
	X(RNR_NAK,		rnr_nak_retry_err)				\
	X(TIMEOUT,		local_ack_timeout_err)				\
	X(PROBE,		roce_adp_retrans)				\
	X(RETRANSMITTED,	retransmitted_packets)				\
	X(REQ_ERROR,		req_cqe_error)					\
	X(REQ_FLUSH,		req_cqe_flush_error)				\
	X(REQ_INVALID,		req_remote_invalid_request)			\
	X(REQ_ACCESS,		req_remote_access_errors)			\
	X(REQ_RETRIES,		req_transport_retries_exceeded)			\
	X(REQ_RNR_RETRIES,	req_rnr_retries_exceeded)			\
	X(RESP_ERROR,		resp_cqe_error)					\
	X(RESP_FLUSH,		resp_cqe_flush_error)				\
	X(RESP_LENGTH,		resp_local_length_error)			\
	X(RESP_ACCESS,		resp_remote_access_errors)			\
	X(REQ_XRC,		req_xrc_srq_errors)				\
	X(RESP_XRC,		resp_xrc_srq_errors)				\
	X(PEERS_FULL,		rdm_peer_table_full)				\
	X(PAGE_FAULTS,		page_faults)					\
	X(PAGE_INVALIDATIONS,	page_invalidations)				\
	X(PAGE_REFUSALS,	page_absent_refusals)				\
	X(MARKED,		np_ecn_marked_roce_packets)			\
	X(CNP_SENT,		np_cnp_sent)					\
	X(CNP_HANDLED,		rp_cnp_handled)					\
	X(CNP,			rp_cnp_ignored)					\
	X(DROP_MALFORMED,	drop_malformed)					\
	X(DROP_ICRC,		drop_icrc)					\
	X(DROP_NO_QP,		drop_no_qp)					\
	X(DROP_QP_STATE,	drop_qp_state)					\
	X(DROP_QP_TYPE,		drop_qp_type)					\
	X(DROP_WRONG_GID,	drop_wrong_gid)					\
	X(DROP_PKEY,		drop_pkey)					\
	X(DROP_QKEY,		drop_qkey)					\
	X(DROP_INBOX_FULL,	drop_inbox_full)				\
	X(DROP_QUEUE_FULL,	drop_queue_full)				\
	X(DROP_NO_MEMORY,	drop_no_memory)					\
	X(DROP_NO_ROUTE,	drop_no_route)					\
	X(DROP_PORT_DOWN,	drop_port_down)					\
	X(DROP_MTU,		drop_mtu)					\
	X(DROP_FAULT,		drop_fault)

#define SXRC_COUNTER_ID(id, name) SXRC_COUNT_##id,

enum sxrc_counter {
	SXRC_COUNTERS(SXRC_COUNTER_ID)
	SXRC_NUM_COUNTERS,
};

#endif /* SXRC_COUNTERS_H */
