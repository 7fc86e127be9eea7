// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions and windows. Binding a window is a send; see send.c. */
#include "sxrc.h"

struct ibv_mr *sxrc_reg_mr(struct ibv_pd *pd, void *addr, size_t length,
			   uint64_t iova, int access)
{
	struct ib_uverbs_reg_mr req = {
		.start = (uintptr_t)addr,
		.length = length,
		.hca_va = iova,
		.pd_handle = pd->handle,
		.access_flags = access,
	};
	struct ib_uverbs_reg_mr_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_REG_MR,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	struct sxrc_library_mr *mr;
	int err;

	mr = calloc(1, sizeof(*mr));
	err = mr ? sxrc_execute(pd->context, &cmd) : ENOMEM;
	if (err)
		return sxrc_fail(mr, sxrc_explain_memory(err, "ibv_reg_mr", addr, length, iova, access));

	mr->access = access;
	mr->ibv.handle = resp.mr_handle;
	mr->ibv.lkey = resp.lkey;
	mr->ibv.rkey = resp.rkey;
	return &mr->ibv;
}

struct ibv_mr *sxrc_reg_mr_ex(struct ibv_pd *pd, struct sxrc_mr_init_attr *attr)
{
	const uint64_t dmabuf = SXRC_MR_HAS_FD | SXRC_MR_HAS_FD_OFFSET;
	uint64_t source = attr->comp_mask & ~(uint64_t)SXRC_MR_HAS_IOVA;
	uint64_t iova;

	if (source == dmabuf || source & ~(dmabuf | SXRC_MR_HAS_ADDR))
		return sxrc_decline(EOPNOTSUPP, "ibv_reg_mr_ex", "there are no dma-bufs or DMA handles");
	if (source != SXRC_MR_HAS_ADDR)
		return sxrc_decline(EINVAL, "ibv_reg_mr_ex", "comp_mask must give an address, and no fd");

	iova = attr->comp_mask & SXRC_MR_HAS_IOVA ? attr->iova : (uintptr_t)attr->addr;
	return ops_of(pd->context)->reg_mr(pd, attr->addr, attr->length, iova, attr->access);
}

int sxrc_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr,
		  size_t length, int access)
{
	struct ib_uverbs_rereg_mr req = {
		.mr_handle = mr->handle,
		.flags = flags,
		.start = (uintptr_t)addr,
		.length = length,
		.hca_va = (uintptr_t)addr,
		.access_flags = access,
	};
	struct ib_uverbs_rereg_mr_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_REREG_MR,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	int err;

	if (flags & IBV_REREG_MR_CHANGE_PD) {
		if (!pd || pd->context != mr->context)
			return sxrc_error(sxrc_refuse(EINVAL, "ibv_rereg_mr", "pd is not of this context"));
		req.pd_handle = pd->handle;
	}

	err = sxrc_execute(mr->context, &cmd);
	if (err)
		return sxrc_explain_memory(err, "ibv_rereg_mr", addr, length, req.hca_va, access);

	mr->lkey = resp.lkey;
	mr->rkey = resp.rkey;
	return 0;
}

int sxrc_dereg_mr(struct ibv_mr *mr)
{
	int err = sxrc_destroy_handle(mr->context, IB_USER_VERBS_CMD_DEREG_MR,
				      mr->handle);

	if (!err)
		free(container_of(mr, struct sxrc_library_mr, ibv));
	return err;
}

/* An MR that has no address in this process. @method fills in the rest of @made. */
struct ibv_mr *sxrc_foreign_mr(const struct ibv_mr *made, uint16_t method,
			       const struct sxrc_argument *arguments)
{
	struct sxrc_library_mr *mr = calloc(1, sizeof(*mr));
	int err = mr ? sxrc_invoke(made->context, UVERBS_OBJECT_MR, method, arguments) : ENOMEM;

	if (err)
		return sxrc_fail(mr, err);
	mr->ibv = *made;
	mr->type = SXRC_LIBRARY_MR_IMPORTED;
	return &mr->ibv;
}

struct ibv_mr *sxrc_import_mr(struct ibv_pd *pd, uint32_t handle)
{
	struct ibv_mr made = { .context = pd->context, .pd = pd, .handle = handle };
	uint64_t length = 0;
	const struct sxrc_argument arguments[] = {
		{ UVERBS_ATTR_QUERY_MR_HANDLE, SXRC_HANDLE, SXRC_BUFFER(handle) },
		{ UVERBS_ATTR_QUERY_MR_RESP_LKEY, SXRC_OUTPUT, SXRC_BUFFER(made.lkey) },
		{ UVERBS_ATTR_QUERY_MR_RESP_RKEY, SXRC_OUTPUT, SXRC_BUFFER(made.rkey) },
		{ UVERBS_ATTR_QUERY_MR_RESP_LENGTH, SXRC_OUTPUT, SXRC_BUFFER(length) },
		{},
	};
	struct ibv_mr *mr = sxrc_foreign_mr(&made, UVERBS_METHOD_QUERY_MR, arguments);

	if (mr)
		mr->length = length;
	return mr;
}

int sxrc_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		   struct ibv_sge *sges, uint32_t count)
{
	uint64_t constant = advice;
	const struct sxrc_argument arguments[] = {
		{ UVERBS_ATTR_ADVISE_MR_PD_HANDLE, SXRC_HANDLE, SXRC_BUFFER(pd->handle) },
		{ UVERBS_ATTR_ADVISE_MR_ADVICE, SXRC_INPUT, SXRC_BUFFER(constant) },
		{ UVERBS_ATTR_ADVISE_MR_FLAGS, SXRC_INPUT, SXRC_BUFFER(flags) },
		{ UVERBS_ATTR_ADVISE_MR_SGE_LIST, SXRC_INPUT, { sges, count * sizeof(*sges) } },
		{},
	};
	int err;

	/* An argument's length has 16 bits. */
	if (count > UINT16_MAX / sizeof(*sges))
		return sxrc_error(EINVAL);

	err = sxrc_invoke(pd->context, UVERBS_OBJECT_MR, UVERBS_METHOD_ADVISE_MR, arguments);
	/* A kernel without on-demand paging does not have the method. */
	return sxrc_error(err == EPROTONOSUPPORT ? EOPNOTSUPP : err);
}

struct ibv_mw *sxrc_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ib_uverbs_alloc_mw req = { .pd_handle = pd->handle, .mw_type = type };
	struct ib_uverbs_alloc_mw_resp resp = {};
	struct sxrc_command cmd = {
		.number = IB_USER_VERBS_CMD_ALLOC_MW,
		.in = SXRC_BUFFER(req),
		.out = SXRC_BUFFER(resp),
	};
	struct ibv_mw *mw;
	int err;

	if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
		return sxrc_decline(EINVAL, "ibv_alloc_mw", "type %d is neither 1 nor 2", type);

	mw = calloc(1, sizeof(*mw));
	err = mw ? sxrc_execute(pd->context, &cmd) : ENOMEM;
	if (err)
		return sxrc_fail(mw, err);

	mw->context = pd->context;
	mw->pd = pd;
	mw->rkey = resp.rkey;
	mw->handle = resp.mw_handle;
	mw->type = type;
	return mw;
}

int sxrc_dealloc_mw(struct ibv_mw *mw)
{
	int err = sxrc_destroy_handle(mw->context, IB_USER_VERBS_CMD_DEALLOC_MW,
				      mw->handle);

	if (!err)
		free(mw);
	return err;
}
