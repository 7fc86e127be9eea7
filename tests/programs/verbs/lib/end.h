/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One end of a connection, with all the objects that it needs, and a pair of
 * them. Devices are visible from every namespace, so one process can be both.
 */
#ifndef TEST_END_H
#define TEST_END_H

#define ALL_REMOTE (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)
#define ALL_ACCESS (ALL_REMOTE | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)
#define QKEY 0x11223344
#define GRH_SIZE 40
#define MULTICAST_QPN 0xffffff

enum paging { PINNED, EXPLICIT, IMPLICIT };

/* How objects are made and connected. A case changes these as it needs. */
struct options {
	enum ibv_qp_type type;	/* XRC_SEND: the server gets a target and an SRQ */
	bool srq;
	bool extended;
	enum paging paging;	/* of the buffer; the variable PAGING sets it for any case */
	const char *xrcd_path;	/* NULL for a private domain */
	size_t size;		/* of the buffer */
	uint32_t depth;
	uint32_t cqe;
	uint32_t sges;
	uint32_t inline_size;
	enum ibv_mtu mtu;	/* 0 for the port's */
	uint32_t psn;
	unsigned int access;	/* of the QP */
	uint8_t timeout;
	uint8_t retry_cnt;
	uint8_t rnr_retry;
	uint8_t min_rnr_timer;
	uint8_t rd_atomic;
	uint8_t traffic_class;
	uint32_t flow_label;
};

extern struct options options;

/* What a peer needs to know. It holds no pointers, so it can cross processes. */
struct address {
	union ibv_gid gid;
	uint64_t buffer;
	uint32_t rkey;
	uint32_t qpn;
	uint32_t srqn;
};

struct end {
	const char *role;	/* the prefix of its variables, such as "SERVER" */
	int gid_index;
	union ibv_gid gid;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;	/* for both queues */
	struct ibv_cq_ex *cq_ex;
	uint8_t *buffer;
	struct ibv_mr *mr;
	struct ibv_xrcd *xrcd;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	struct ibv_ah *ah;
	struct address peer;
};

struct pair {
	struct end client;
	struct end server;
};

static inline bool is_xrc(void)
{
	return options.type == IBV_QPT_XRC_SEND;
}

static inline bool is_reliable(void)
{
	return is_xrc() || options.type == IBV_QPT_RC;
}

/* What precedes a message in its receive. */
static inline uint32_t header_size(const struct end *end)
{
	return end->qp->qp_type == IBV_QPT_UD ? GRH_SIZE : 0;
}

/* The topology's variable ROLE_NAME. */
const char *end_setting(const char *role, const char *name);

struct ibv_device *find_device(struct ibv_device **list, const char *name);
struct ibv_context *open_device(const char *name);
struct ibv_xrcd *open_xrcd(struct ibv_context *context, const char *path);
struct ibv_port_attr port_of(const struct end *end);

/* Opens the device, with a PD, a CQ and a blank, registered buffer. */
void end_open(struct end *end, const char *role);
/* Destroys whatever is not NULL. No completion or event may be left. */
void end_close(struct end *end);

/* An XRC SRQ if the end has a domain. */
struct ibv_srq *try_create_srq(const struct end *end);
struct ibv_srq *create_srq(const struct end *end);
struct ibv_qp_init_attr_ex qp_init_attr(const struct end *end, enum ibv_qp_type type);
/* @max_peers is 0 for the default. */
struct ibv_qp *try_create_driver_qp(const struct end *end, uint32_t type, uint32_t max_peers);
struct ibv_qp *try_create_qp(const struct end *end, enum ibv_qp_type type);
struct ibv_qp *create_qp(const struct end *end, enum ibv_qp_type type);
/* Gives the end a QP, and the domain and SRQ that go with it. */
void end_add_qp(struct end *end, enum ibv_qp_type type);
/* The same, after destroying the QP that it has. */
void end_replace_qp(struct end *end, enum ibv_qp_type type);

struct address end_address(const struct end *end);
struct ibv_ah_attr path_to(const struct end *end, const union ibv_gid *gid);
struct ibv_ah *create_ah(struct ibv_pd *pd, struct ibv_ah_attr path);

/* Fills @attr for the move to INIT, RTR or RTS, and returns the mask. */
int transition(const struct end *end, enum ibv_qp_state state, struct ibv_qp_attr *attr);
void end_advance(struct end *end, enum ibv_qp_state state);
/* Takes the QP from any state to RTS. */
void end_connect(struct end *end, struct address peer);

struct ibv_qp_attr query_qp(struct ibv_qp *qp);
void set_state(struct ibv_qp *qp, enum ibv_qp_state state);

void pair_open(struct pair *pair);
/* Also revives a pair that has failed. */
void pair_connect(struct pair *pair);
void pair_close(struct pair *pair);

#endif /* TEST_END_H */
