/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The device's operations for the RDMA core, one table to a file. Each verb
 * validates, acquires, publishes, and on failure unwinds in reverse.
 */
#ifndef SXRC_VERBS_VERBS_H
#define SXRC_VERBS_VERBS_H

#include <rdma/uverbs_ioctl.h>

#include "mem/ring_memory.h"
#include "runtime/qp.h"
#include "runtime/xrcd.h"
#include "verbs/call.h"

#define SXRC_MAX_OBJECTS	65536		/* PDs, CQs, QPs and SRQs, each */
#define SXRC_MAX_KEYS		262144		/* MRs and windows, each */
#define SXRC_MAX_AH		262144
#define SXRC_MAX_QP_WR		32768
#define SXRC_MAX_SRQ_WR		131072
#define SXRC_MAX_CQE		1048576
#define SXRC_MAX_FAST_PAGES	65536		/* SMC-R registers a socket's whole buffer */
#define SXRC_MAX_DM		SZ_1M		/* bytes of device memory, in all */
#define SXRC_MAX_GIDS		256
#define SXRC_MAX_RDM_PEERS	65536
#define SXRC_DEFAULT_RDM_PEERS	1024

struct sxrc_ucontext {
	struct ib_ucontext ibucontext;
	struct xarray holders;		/* by handle */
};

/* A process that has a handle of an XRC domain, or of a target in it. */
struct sxrc_holder {
	u32 index;			/* in the device's table */
	u32 domain;
	u32 qpn;			/* zero for the domain itself */
	kuid_t user;
	struct sxrc_process process;
};

/* The core's QP, and what only verbs need. */
struct sxrc_ib_qp {
	struct ib_qp ibqp;
	struct ib_qp_cap cap;
	kuid_t creator;
	spinlock_t post_lock;		/* the posting end of a kernel QP's rings */

	struct mutex lock;		/* held around stopping the QP; guards the rest */
	struct sxrc_qp *qp;		/* NULL once destroyed: netlink may still ask */
	struct rdma_ah_attr ah_attr;
	u32 first_rq_psn;
};

static inline struct sxrc_ucontext *to_sxrc_ucontext(struct ib_ucontext *ibucontext)
{
	return container_of(ibucontext, struct sxrc_ucontext, ibucontext);
}

static inline struct sxrc_ib_qp *to_sxrc_ib_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct sxrc_ib_qp, ibqp);
}

extern const struct ib_device_ops sxrc_ah_ops;
extern const struct ib_device_ops sxrc_context_ops;
extern const struct ib_device_ops sxrc_cq_ops;
extern const struct ib_device_ops sxrc_dm_ops;
extern const struct ib_device_ops sxrc_mr_ops;
extern const struct ib_device_ops sxrc_mw_ops;
extern const struct ib_device_ops sxrc_netdev_ops;
extern const struct ib_device_ops sxrc_paging_ops;
extern const struct ib_device_ops sxrc_port_ops;
extern const struct ib_device_ops sxrc_post_ops;
extern const struct ib_device_ops sxrc_qp_ops;
extern const struct ib_device_ops sxrc_qp_attr_ops;
extern const struct ib_device_ops sxrc_srq_ops;
extern const struct ib_device_ops sxrc_stats_ops;
extern const struct ib_device_ops sxrc_xrcd_ops;
extern const struct uapi_definition sxrc_methods[];

/* ah.c */
int sxrc_path_from_attr(struct sxrc_call *call, const struct rdma_ah_attr *attr,
			struct sxrc_path *path);
u32 sxrc_ah_number(struct ib_ah *ibah);

/* context.c */
int sxrc_respond(struct ib_udata *udata, void *resp, size_t size);
int sxrc_read_request(struct sxrc_call *call, struct ib_udata *udata, void *req, size_t size);

/* cq.c */
void sxrc_cq_purge(struct sxrc_cq *cq, u32 qpn);

/* device.c */
struct sxrc_device *sxrc_device_alloc(struct net_device *ndev);
struct sxrc_device *sxrc_device_next(unsigned long *index);
int sxrc_device_charge(struct sxrc_call *call, enum sxrc_resource resource);
void sxrc_device_uncharge(struct sxrc_device *dev, enum sxrc_resource resource);

/* dm.c */
void sxrc_dm_map(struct ib_dm *ibdm, struct sxrc_mapping *mapping);
int sxrc_dm_copy(struct ib_dm *ibdm, const struct sxrc_copy_dm_req *req);

/* loopback.c */
void sxrc_loopback_rescan(struct work_struct *work);
int sxrc_loopback_init(void);
void sxrc_loopback_exit(void);

/* mr.c */
const struct sxrc_region *sxrc_mr_region(struct ib_mr *ibmr);
int sxrc_mr_verify(struct ib_mr *ibmr, u64 offset, u64 length);

/* netdev.c */
void sxrc_device_refresh(struct sxrc_device *dev);
int sxrc_netdev_init(void);
void sxrc_netdev_exit(void);

/* newlink.c */
int sxrc_newlink_init(void);
void sxrc_newlink_exit(void);

/* paging.c */
void sxrc_paging_advertise(struct ib_device_attr *attr);

/* peer.c */
void sxrc_query_peer(struct ib_qp *ibqp, struct sxrc_query_peer_resp *resp);

/* qp.c */
void sxrc_qp_abandon_receive(struct sxrc_qp *qp);
int sxrc_qp_cache_init(void);
void sxrc_qp_cache_exit(void);

/* qp_mask.c */
int sxrc_qp_check_transition(struct sxrc_call *call, enum ib_qp_state from, enum ib_qp_state to,
			     enum ib_qp_type type, int mask);
int sxrc_qp_check_state(struct sxrc_call *call, enum ib_qp_state claimed, enum ib_qp_state state);

/* qp_stop.c */
struct sxrc_qp *sxrc_ib_qp_stop(struct ib_qp *ibqp);
void sxrc_ib_qp_resume(struct ib_qp *ibqp);
void sxrc_qp_fail(struct sxrc_qp *qp, enum sxrc_reason reason, const char *cause);
void sxrc_device_fail_qps(struct sxrc_device *dev, enum sxrc_reason reason, const char *cause);
void sxrc_device_release_routes(struct sxrc_device *dev);

/* resize.c */
struct sxrc_ring *sxrc_resize_step(struct sxrc_call *call, struct sxrc_ring **offered, u32 entries,
				   u32 stride, struct ib_udata *udata);
int sxrc_resize_explain(struct sxrc_call *call, int err, u32 entries);

/* stats.c */
void sxrc_stats_total(struct sxrc_device *dev, struct sxrc_counts *total);

/* xrcd.c */
void sxrc_xrcd_offer_file(struct sxrc_xrcd *xrcd, int fd);
int sxrc_xrcd_set_held(struct sxrc_ucontext *context, u32 handle, struct ib_xrcd *xrcd, u32 qpn,
		       bool held);
void sxrc_xrcd_release_all(struct sxrc_ucontext *context);

#endif /* SXRC_VERBS_VERBS_H */
