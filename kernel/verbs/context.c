// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A process's context, its driver data, and protection domains, which hold next to no state. */
#include "verbs/verbs.h"

/* An older provider gets as much of @resp as it knows, and a newer one zeros. */
int sxrc_respond(struct ib_udata *udata, void *resp, size_t size)
{
	if (!udata)
		return 0;
	if (udata->outlen > size && clear_user(udata->outbuf + size, udata->outlen - size))
		return -EFAULT;
	return ib_copy_to_udata(udata, resp, min(size, udata->outlen));
}

/* What an older provider leaves out is zero; a newer one may not ask for more. */
int sxrc_read_request(struct sxrc_call *call, struct ib_udata *udata, void *req, size_t size)
{
	memset(req, 0, size);
	if (!udata || !udata->inlen)
		return 0;
	if (udata->inlen > size && !ib_is_udata_cleared(udata, size, udata->inlen - size))
		return sxrc_refuse(call, -EOPNOTSUPP, "the provider asks for more than this module knows");
	return ib_copy_from_udata(req, udata, min(size, udata->inlen));
}

static int describe_context(struct ib_udata *udata)
{
	struct sxrc_alloc_ucontext_resp resp = {
		.features = SXRC_FEATURE_RDM,
		.max_inline = SXRC_MAX_INLINE,
		.max_rdm_peers = SXRC_MAX_RDM_PEERS,
	};

	if (IB_DEVICE_ATOMIC_WRITE != 0)
		resp.features |= SXRC_FEATURE_ATOMIC_WRITE | SXRC_FEATURE_FLUSH;
	return sxrc_respond(udata, &resp, sizeof(resp));
}

static int sxrc_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	xa_init_flags(&to_sxrc_ucontext(context)->holders, XA_FLAGS_ACCOUNT);
	return describe_context(udata);
}

/* A process that imports the context learns what its creator did. */
static int sxrc_query_ucontext(struct ib_ucontext *context, struct uverbs_attr_bundle *attrs)
{
	return describe_context(&attrs->driver_udata);
}

static void sxrc_dealloc_ucontext(struct ib_ucontext *context)
{
	sxrc_xrcd_release_all(to_sxrc_ucontext(context));
}

/* Offering this is what lets the core remove a device without waiting for programs. */
static void sxrc_disassociate_ucontext(struct ib_ucontext *context)
{
}

static int alloc_pd(struct sxrc_call *call, struct sxrc_pd *pd, struct ib_udata *udata)
{
	pd->user = udata ? current_euid() : INVALID_UID;
	sxrc_process_set_current(&pd->creator);
	return sxrc_device_charge(call, SXRC_RES_PD);
}

static int sxrc_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return SXRC_CALL(pd->device, alloc_pd, 0, alloc_pd, to_sxrc_pd(pd), udata);
}

static int sxrc_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	sxrc_device_uncharge(to_sxrc_device(pd->device), SXRC_RES_PD);
	return 0;
}

const struct ib_device_ops sxrc_context_ops = {
	.alloc_pd = sxrc_alloc_pd,
	.alloc_ucontext = sxrc_alloc_ucontext,
	.dealloc_pd = sxrc_dealloc_pd,
	.dealloc_ucontext = sxrc_dealloc_ucontext,
	.disassociate_ucontext = sxrc_disassociate_ucontext,
	.mmap = sxrc_ring_mmap,
	.mmap_free = sxrc_ring_mmap_free,
	.query_ucontext = sxrc_query_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_pd, sxrc_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, sxrc_ucontext, ibucontext),
};
