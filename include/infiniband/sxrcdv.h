/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Direct verbs for sxrc devices: what libibverbs has no call for. Link with
 * -lsxrc. Every function refuses another provider's device with EOPNOTSUPP.
 */
#ifndef SXRCDV_H
#define SXRCDV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <infiniband/verbs.h>

#ifdef __cplusplus
extern "C" {
#endif

bool sxrcdv_is_supported(struct ibv_device *device);

enum sxrcdv_device_caps {
	SXRCDV_DEVICE_CAP_RDM		= 1 << 0,
	SXRCDV_DEVICE_CAP_ATOMIC_WRITE	= 1 << 1,
	SXRCDV_DEVICE_CAP_FLUSH		= 1 << 2,
};

struct sxrcdv_device_attr {
	uint64_t comp_mask;		/* output: no bits are defined yet */
	uint64_t device_caps;		/* enum sxrcdv_device_caps */
	uint32_t max_inline_data;
	uint32_t max_rdm_peers;		/* the largest max_peers of one QP */
};

/*
 * Fills the first @length bytes of @attr; pass sizeof(*attr). Fields that this
 * library does not know read as zero. Returns 0 or an errno value.
 */
int sxrcdv_query_device(struct ibv_context *context,
			struct sxrcdv_device_attr *attr, size_t length);

enum sxrcdv_driver_qp_type {
	/*
	 * Reliable datagrams: UD's states and addressing, with each message
	 * delivered exactly once. Every send is signalled, and messages and
	 * completions come in any order. Receives have no GRH prefix.
	 */
	SXRCDV_QPT_RDM = 1,
};

enum sxrcdv_qp_init_attr_mask {
	SXRCDV_QP_INIT_ATTR_MAX_PEERS = 1 << 0,
};

struct sxrcdv_qp_init_attr {
	uint64_t comp_mask;		/* enum sxrcdv_qp_init_attr_mask */
	uint32_t driver_qp_type;	/* enum sxrcdv_driver_qp_type */
	uint32_t max_peers;		/* active at one time; 1024 if unset */
};

/*
 * As ibv_create_qp_ex(), for @attr->qp_type IBV_QPT_DRIVER. Returns NULL and
 * sets errno on failure. Destroy the QP with ibv_destroy_qp().
 */
struct ibv_qp *sxrcdv_create_qp(struct ibv_context *context,
				struct ibv_qp_init_attr_ex *attr,
				struct sxrcdv_qp_init_attr *dv_attr);

enum sxrcdv_source_flags {
	/* The completion is of a received datagram, and the fields are set. */
	SXRCDV_SOURCE_VALID = 1 << 0,
};

/* Where a datagram came from. The sender's QP is the completion's src_qp. */
struct sxrcdv_source {
	union ibv_gid gid;		/* the sender's address */
	uint32_t flags;			/* enum sxrcdv_source_flags */
	uint32_t local_gid_index;	/* of the address it was sent to */
	uint64_t reserved[3];		/* zero */
};

/*
 * As ibv_poll_cq(), and also describes the origin of @wc[i] in @sources[i].
 * Returns the number of completions, or a negative errno value.
 */
int sxrcdv_poll_cq(struct ibv_cq *cq, int num_entries, struct ibv_wc *wc,
		   struct sxrcdv_source *sources);

/*
 * Describes the origin of the current completion, between ibv_start_poll() and
 * ibv_end_poll(). Returns 0, or ENOENT if it is not of a received datagram.
 */
int sxrcdv_wc_read_source(struct ibv_cq_ex *cq, struct sxrcdv_source *source);

/*
 * Creates an address handle that replies to @source. Returns NULL and sets
 * errno on failure. Destroy the handle with ibv_destroy_ah().
 */
struct ibv_ah *sxrcdv_create_ah_from_source(struct ibv_pd *pd,
					    const struct sxrcdv_source *source);

enum sxrcdv_fault_action {
	SXRCDV_FAULT_DROP = 1,
	SXRCDV_FAULT_DELAY,
	SXRCDV_FAULT_DUPLICATE,
	SXRCDV_FAULT_REORDER,
	SXRCDV_FAULT_CORRUPT,
	SXRCDV_FAULT_RNR,
	SXRCDV_FAULT_NAK,
	SXRCDV_FAULT_MARK,
	SXRCDV_FAULT_FAIL,
	SXRCDV_FAULT_PAGE_DELAY,	/* of page faults, not of packets */
};

enum sxrcdv_fault_attr_mask {
	SXRCDV_FAULT_ATTR_VERB = 1 << 0,	/* verb and error */
};

enum sxrcdv_nak {
	SXRCDV_NAK_SEQUENCE,
	SXRCDV_NAK_INVALID,
	SXRCDV_NAK_ACCESS,
	SXRCDV_NAK_OPERATION,
	SXRCDV_NAK_INVALID_RD,
};

/* A rule for the packets that a device receives, or for its verbs. Unused fields are zero. */
struct sxrcdv_fault_attr {
	uint64_t comp_mask;		/* enum sxrcdv_fault_attr_mask */
	uint32_t action;		/* enum sxrcdv_fault_action */
	uint32_t delay_ms;		/* with either delay action */
	uint32_t nak;			/* with SXRCDV_FAULT_NAK: enum sxrcdv_nak */
	uint32_t qp_num;		/* match only packets to this QP */
	const char *opcode;		/* match only these, such as "SEND" */
	uint32_t nth;			/* hit only the nth match, from 1 */
	uint32_t rate_ppm;		/* or hit this many of a million */
	uint32_t seed;			/* which the seed picks */
	uint32_t reserved;
	const char *verb;		/* with SXRCDV_FAULT_FAIL, such as "create_qp" */
	int error;			/* which then gives this errno value */
};

struct sxrcdv_fault_counts {
	uint64_t matched;
	uint64_t hits;
};

/*
 * Rules belong to the device, and last until they are removed. The calling
 * thread must be in the network namespace of the device's interface and, but
 * for the query, have CAP_NET_ADMIN. Each returns 0 or an errno value.
 */
int sxrcdv_add_fault(struct ibv_context *context,
		     const struct sxrcdv_fault_attr *attr, uint32_t *rule);
int sxrcdv_query_fault(struct ibv_context *context, uint32_t rule,
		       struct sxrcdv_fault_counts *counts, size_t length);
int sxrcdv_delete_fault(struct ibv_context *context, uint32_t rule);
int sxrcdv_flush_faults(struct ibv_context *context);

enum sxrcdv_injection {
	SXRCDV_INJECT_QP_ERROR = 1,
	SXRCDV_INJECT_SEND_CQ_OVERRUN,
	SXRCDV_INJECT_RECV_CQ_OVERRUN,
	/* These take a @qp_num of zero. */
	SXRCDV_INJECT_PORT_DOWN,
	SXRCDV_INJECT_PORT_UP,
	SXRCDV_INJECT_DEVICE_FATAL,
};

/* Forces one error, under the same conditions as sxrcdv_add_fault(). */
int sxrcdv_inject(struct ibv_context *context, enum sxrcdv_injection injection,
		  uint32_t qp_num);

#ifdef __cplusplus
}
#endif

#endif /* SXRCDV_H */
