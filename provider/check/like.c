// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Standing in for an adapter: a second layer, above the checker. It refuses what the
 * profile lacks, and rounds sizes up before the checker grants exactly those. A refusal
 * is no finding, because programs try things out. It takes the lock only to start.
 */
#include "check.h"
#include "rounding.h"

#define ATOMIC_OPS (SXRC_OP(COMPARE_SWAP) | SXRC_OP(FETCH_ADD))

static const char *adapter;
static struct profile profile;
static struct sxrc_ops inner;

/* Of the numbers of objects, these two are enforced. Each is the process's. */
static u32 qps, cqs;

#define refuse(err, verb, format, ...) \
	sxrc_error(sxrc_refuse(err, verb, "like %s, " format, adapter, ##__VA_ARGS__))

static int limit(const char *verb, const char *name, u64 value, u64 most)
{
	return value > most ? refuse(EINVAL, verb, "%s is %llu, and may be %llu at most", name,
				     value, most) : 0;
}

static int need(bool present, const char *verb, const char *what)
{
	return present ? 0 : refuse(EOPNOTSUPP, verb, "the device lacks %s", what);
}

static bool has(enum feature feature)
{
	return !(profile.lacks & feature);
}

static int take_one(u32 *count, u64 most, const char *verb)
{
	if (__atomic_add_fetch(count, 1, __ATOMIC_RELAXED) <= most)
		return 0;
	__atomic_sub_fetch(count, 1, __ATOMIC_RELAXED);
	return refuse(ENOMEM, verb, "the device has room for %llu of them", most);
}

static void give_back(u32 *count, bool gone)
{
	__atomic_sub_fetch(count, gone, __ATOMIC_RELAXED);
}

/* All devices have the same limits, so only the first context writes. */
static void lower(u64 *limit, u64 most)
{
	if (*limit > most)
		*limit = most;
}

/* The adapter may have more than sxrc can give, and has none of sxrc's own features. */
static int init_context(struct sxrc_context *context)
{
	struct ibv_device_attr_ex attr;
	int err = inner.init_context(context) ?:
		  inner.query_device(&context->ibv, NULL, &attr, sizeof(attr));

	if (err)
		return err;

	context->caps.features = 0;
	lock();
	lower(&profile.max_inline_data, context->caps.max_inline);
#define LOWER(name) lower(&profile.name, attr.orig_attr.name)
	PROFILE_LIMITS(LOWER);
	unlock();
	return 0;
}

#define HOLDS(size, field) ((size) > offsetof(struct ibv_device_attr_ex, field))

static int query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			struct ibv_device_attr_ex *attr_ex, size_t size)
{
	struct ibv_device_attr *attr = &attr_ex->orig_attr;
	int err = inner.query_device(context, input, attr_ex, size);

	if (err)
		return err;

#define REPORT(name) (attr->name = profile.name)
	PROFILE_LIMITS(REPORT);
	attr->device_cap_flags &= profile.device_cap_flags;
	if (size >= offsetof(struct ibv_device_attr_ex, tso_caps))
		attr_ex->device_cap_flags_ex &= profile.device_cap_flags;
	if (!has(FEATURE_ON_DEMAND) && HOLDS(size, odp_caps))
		attr_ex->odp_caps = (struct ibv_odp_caps) {};
	if (!has(FEATURE_ON_DEMAND) && HOLDS(size, xrc_odp_caps))
		attr_ex->xrc_odp_caps = 0;
	if (!has(FEATURE_DEVICE_MEMORY) && HOLDS(size, max_dm_size))
		attr_ex->max_dm_size = 0;
	if (!has(FEATURE_ATOMICS))
		attr->atomic_cap = IBV_ATOMIC_NONE;
	if (!(attr->device_cap_flags & IBV_DEVICE_MEM_WINDOW))
		attr->max_mw = 0;
	return 0;
}

static struct ibv_xrcd *open_xrcd(struct ibv_context *context, struct ibv_xrcd_init_attr *attr)
{
	if (need(profile.device_cap_flags & IBV_DEVICE_XRC, "ibv_open_xrcd", "XRC"))
		return NULL;
	return inner.open_xrcd(context, attr);
}

static int check_access(const char *verb, int access)
{
	return need(has(FEATURE_ON_DEMAND) || !(access & IBV_ACCESS_ON_DEMAND), verb,
		    "on-demand paging");
}

static struct ibv_mr *reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			     int access)
{
	if (check_access("ibv_reg_mr", access) || limit("ibv_reg_mr", "length", length, profile.max_mr_size))
		return NULL;
	return inner.reg_mr(pd, addr, length, iova, access);
}

static int rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		    int access)
{
	return need(has(FEATURE_REREG_MR), "ibv_rereg_mr", "that verb") ?:
	       check_access("ibv_rereg_mr", access) ?:
	       inner.rereg_mr(mr, flags, pd, addr, length, access);
}

static struct ibv_dm *alloc_dm(struct ibv_context *context, struct ibv_alloc_dm_attr *attr)
{
	if (need(has(FEATURE_DEVICE_MEMORY), "ibv_alloc_dm", "device memory"))
		return NULL;
	return inner.alloc_dm(context, attr);
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	u64 flags = type == IBV_MW_TYPE_1 ? IBV_DEVICE_MEM_WINDOW :
		    IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B;

	if (need(profile.device_cap_flags & flags, "ibv_alloc_mw", "that type of window"))
		return NULL;
	return inner.alloc_mw(pd, type);
}

static int attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	return need(profile.max_mcast_grp, "ibv_attach_mcast", "multicast") ?:
	       inner.attach_mcast(qp, gid, lid);
}

/* Zero stays, for the module to refuse. */
static u32 grant_entries(u32 entries, u64 most)
{
	return profile.rounding ? min_t(u64, round_entries(entries), most) : entries;
}

/* A call of ibv_create_cq_ex() that asks for nothing more looks like ibv_create_cq(). */
static struct ibv_cq_ex *create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	bool extended = attr->wc_flags || attr->comp_mask;
	const char *verb = "ibv_create_cq";
	u32 asked = attr->cqe;
	struct ibv_cq_ex *cq;

	if (need(has(FEATURE_EXTENDED_CQ) || !extended, verb, "extended CQs") ||
	    limit(verb, "cqe", asked, profile.max_cqe) || take_one(&cqs, profile.max_cq, verb))
		return NULL;

	attr->cqe = grant_entries(asked, profile.max_cqe);
	cq = inner.create_cq(context, attr);
	attr->cqe = asked;
	give_back(&cqs, !cq);
	return cq;
}

static int resize_cq(struct ibv_cq *cq, int cqe)
{
	return need(has(FEATURE_RESIZE_CQ), "ibv_resize_cq", "that verb") ?:
	       limit("ibv_resize_cq", "cqe", (u32)cqe, profile.max_cqe) ?:
	       inner.resize_cq(cq, grant_entries(cqe, profile.max_cqe));
}

static int destroy_cq(struct ibv_cq *cq)
{
	int err = inner.destroy_cq(cq);

	give_back(&cqs, !err);
	return err;
}

static struct ibv_srq *create_srq(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	const char *verb = "ibv_create_srq";
	u32 asked = attr->attr.max_wr;
	struct ibv_srq *srq;

	if (need(profile.max_srq, verb, "SRQs") || limit(verb, "max_wr", asked, profile.max_srq_wr) ||
	    limit(verb, "max_sge", attr->attr.max_sge, profile.max_srq_sge))
		return NULL;

	attr->attr.max_wr = grant_entries(asked, profile.max_srq_wr);
	srq = inner.create_srq(context, attr);
	if (!srq)
		attr->attr.max_wr = asked;
	return srq;
}

static int modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	if (mask & IBV_SRQ_MAX_WR && !(profile.device_cap_flags & IBV_DEVICE_SRQ_RESIZE))
		return refuse(EINVAL, "ibv_modify_srq", "the device cannot resize an SRQ");
	return inner.modify_srq(srq, attr, mask);
}

static int check_qp(const char *verb, const struct ibv_qp_init_attr_ex *attr)
{
	bool receives = !attr->srq && attr->qp_type != IBV_QPT_XRC_SEND;
	const struct ibv_qp_cap *cap = &attr->cap;

	if (attr->qp_type == IBV_QPT_XRC_RECV)
		return 0;
	return need(attr->qp_type != IBV_QPT_UC || has(FEATURE_UC), verb, "UC") ?:
	       need(attr->qp_type != IBV_QPT_UD || has(FEATURE_UD), verb, "UD") ?:
	       need(!(attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) || has(FEATURE_EXTENDED_SEND),
		    verb, "the ibv_wr_*() calls") ?:
	       limit(verb, "max_send_wr", cap->max_send_wr, profile.max_qp_wr) ?:
	       limit(verb, "max_send_sge", cap->max_send_sge, profile.max_sge) ?:
	       limit(verb, "max_inline_data", cap->max_inline_data, profile.max_inline_data) ?:
	       limit(verb, "max_recv_wr", receives ? cap->max_recv_wr : 0, profile.max_qp_wr) ?:
	       limit(verb, "max_recv_sge", receives ? cap->max_recv_sge : 0, profile.max_sge);
}

static int grant_qp(const char *verb, struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_qp_cap granted = attr->cap;

	if (attr->qp_type == IBV_QPT_XRC_RECV)
		return 0;

	for (u32 rounding = ROUNDING_MLX4; rounding <= ROUNDING_MLX5; rounding *= 2) {
		struct ibv_qp_cap cap = attr->cap;

		if (profile.must_fit & rounding && !round_qp(rounding, &profile, attr, &cap))
			return refuse(EINVAL, verb, "the send queue has no room for %u requests of that size",
				      attr->cap.max_send_wr);
		if (rounding == profile.rounding)
			granted = cap;
	}
	attr->cap.max_send_wr = min_t(u64, granted.max_send_wr, profile.max_qp_wr);
	attr->cap.max_recv_wr = min_t(u64, granted.max_recv_wr, profile.max_qp_wr);
	attr->cap.max_send_sge = min_t(u64, granted.max_send_sge, profile.max_sge);
	attr->cap.max_recv_sge = min_t(u64, granted.max_recv_sge, profile.max_sge);
	attr->cap.max_inline_data = min_t(u64, granted.max_inline_data, profile.max_inline_data);
	return 0;
}

static struct ibv_qp *create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr,
				struct sxrc_create_qp_req driver_req)
{
	const char *verb = "ibv_create_qp";
	struct ibv_qp_cap asked = attr->cap;
	struct ibv_qp *qp;

	if (check_qp(verb, attr) || take_one(&qps, profile.max_qp, verb))
		return NULL;

	qp = grant_qp(verb, attr) ? NULL : inner.create_qp(context, attr, driver_req);
	give_back(&qps, !qp);
	if (!qp)
		attr->cap = asked;
	else if (!has(FEATURE_ATOMICS))
		to_qp(qp)->opcodes &= ~ATOMIC_OPS;
	return qp;
}

/* A handle counts as a QP, because nothing tells the two apart when they are destroyed. */
static struct ibv_qp *open_qp(struct ibv_context *context, struct ibv_qp_open_attr *attr)
{
	struct ibv_qp *qp = inner.open_qp(context, attr);

	__atomic_add_fetch(&qps, !!qp, __ATOMIC_RELAXED);
	return qp;
}

static int modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	u32 out = mask & IBV_QP_MAX_QP_RD_ATOMIC ? attr->max_rd_atomic : 0;
	u32 in = mask & IBV_QP_MAX_DEST_RD_ATOMIC ? attr->max_dest_rd_atomic : 0;

	return limit("ibv_modify_qp", "max_rd_atomic", out, profile.max_qp_init_rd_atom) ?:
	       limit("ibv_modify_qp", "max_dest_rd_atomic", in, profile.max_qp_rd_atom) ?:
	       inner.modify_qp(qp, attr, mask);
}

static int destroy_qp(struct ibv_qp *qp)
{
	int err = inner.destroy_qp(qp);

	give_back(&qps, !err);
	return err;
}

void like_change_status(struct sxrc_cqe *cqe)
{
	if (profile.srq_error_is_plain && cqe->status == IBV_WC_REM_INV_RD_REQ_ERR)
		cqe->status = IBV_WC_REM_INV_REQ_ERR;
}

bool like_init(void)
{
	const char *name = getenv("SXRC_CHECK_LIKE");

	if (!name || !*name)
		return true;
	adapter = check_need(strdup(basename(name)));
	return profile_load(name, &profile);
}

void like_install(struct sxrc_ops *ops)
{
	if (!adapter)
		return;

	inner = *ops;
	ops->init_context = init_context;
	ops->query_device = query_device;
	ops->open_xrcd = open_xrcd;
	ops->reg_mr = reg_mr;
	ops->rereg_mr = rereg_mr;
	ops->alloc_dm = alloc_dm;
	ops->alloc_mw = alloc_mw;
	ops->attach_mcast = attach_mcast;
	ops->create_cq = create_cq;
	ops->resize_cq = resize_cq;
	ops->destroy_cq = destroy_cq;
	ops->create_srq = create_srq;
	ops->modify_srq = modify_srq;
	ops->create_qp = create_qp;
	ops->open_qp = open_qp;
	ops->modify_qp = modify_qp;
	ops->destroy_qp = destroy_qp;
}
