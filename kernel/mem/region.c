// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mem/region.h"

#define REMOTE_RIGHTS	(SXRC_ACCESS_REMOTE_READ | SXRC_ACCESS_REMOTE_WRITE |	\
			 SXRC_ACCESS_REMOTE_ATOMIC | SXRC_ACCESS_FLUSH_GLOBAL)
#define WRITING_RIGHTS	(SXRC_ACCESS_REMOTE_WRITE | SXRC_ACCESS_REMOTE_ATOMIC)

static bool is_mw(const struct sxrc_region *region)
{
	return region->type == SXRC_REGION_MW_1 || region->type == SXRC_REGION_MW_2;
}

static bool is_kernels(const struct sxrc_region *region)
{
	return region->type == SXRC_REGION_FAST || !region->mapping.pages;
}

static bool admits(const struct sxrc_region *region, u32 qpn)
{
	return region->type != SXRC_REGION_MW_2 || region->qpn == qpn;
}

static bool is_open(const struct sxrc_region *region, u32 key)
{
	/* Pairs with sxrc_region_resume(). */
	return smp_load_acquire(&region->valid) && region->key == key;
}

enum sxrc_verdict sxrc_region_check(const struct sxrc_region *region, u32 qpn,
				    struct sxrc_access *access, struct sxrc_span *span)
{
	if (!is_open(region, access->key) || (is_mw(region) && !sxrc_access_is_remote(access)))
		return SXRC_DENIED_KEY;
	if (!admits(region, qpn))
		return SXRC_DENIED_DOMAIN;
	/* Nobody learns, by guessing, which keys the kernel has. */
	if (is_kernels(region) && region->mapping.pd != access->pd)
		return SXRC_DENIED_KEY;
	return sxrc_mapping_check(&region->mapping, access, span);
}

void sxrc_region_unbind(struct sxrc_region *region)
{
	if (region->parent)
		atomic_dec(&region->parent->bound_mws);
	region->parent = NULL;
	region->valid = false;
}

/* Refuse all further use of a region, which must have no MWs bound to it. */
int sxrc_region_suspend(struct sxrc_region *region)
{
	if (atomic_cmpxchg(&region->bound_mws, 0, -1))
		return -EBUSY;
	WRITE_ONCE(region->valid, false);
	return 0;
}

void sxrc_region_resume(struct sxrc_region *region)
{
	/* Pairs with is_open(): whoever finds it valid sees the new mapping. */
	smp_store_release(&region->valid, true);
	atomic_set_release(&region->bound_mws, 0);
}

const char *sxrc_region_register(struct sxrc_region *region, const struct sxrc_send_wqe *wqe)
{
	const struct sxrc_page_list *staged = &region->staged;
	u64 end = staged->offset + wqe->bind.length;

	if (region->type != SXRC_REGION_FAST)
		return "it names no fast-registration MR";
	if (region->valid)
		return "it has not been invalidated";
	if (end < staged->offset || end > (u64)staged->count << staged->page_shift)
		return "fewer pages than that are mapped";

	memcpy(region->pages, staged->pages, staged->count * sizeof(*region->pages));
	region->mapping.iova = wqe->addr;
	region->mapping.length = wqe->bind.length;
	region->mapping.offset = staged->offset;
	region->mapping.page_shift = staged->page_shift;
	region->mapping.rights = wqe->bind.access;
	region->key = wqe->rkey;
	region->valid = true;
	return NULL;
}

static const char *check_mw(const struct sxrc_region *mw, const struct sxrc_send_wqe *wqe)
{
	if (!is_mw(mw))
		return "it names no window";
	if (mw->type == SXRC_REGION_MW_1 && wqe->bind.access & SXRC_ACCESS_ZERO_BASED)
		return "a type 1 window cannot be zero-based";
	if (mw->type == SXRC_REGION_MW_2 && mw->valid)
		return "the window has not been invalidated";
	if (mw->type == SXRC_REGION_MW_2 && !wqe->bind.length)
		return "a type 2 window cannot be empty";
	return NULL;
}

static const char *check_parent(const struct sxrc_region *mr, const void *pd,
				const struct sxrc_send_wqe *wqe)
{
	const struct sxrc_mapping *mapping = &mr->mapping;
	u64 start = wqe->addr - mapping->iova;

	if (!is_open(mr, wqe->bind.mr_lkey) || mapping->pd != pd)
		return "its lkey names no MR of this PD";
	if (!(mapping->rights & SXRC_ACCESS_MW_BIND))
		return "the MR lacks MW_BIND access";
	if (wqe->bind.access & WRITING_RIGHTS && !(mapping->rights & SXRC_ACCESS_LOCAL_WRITE))
		return "the MR lacks LOCAL_WRITE access";
	if (wqe->addr < mapping->iova || start > mapping->length ||
	    wqe->bind.length > mapping->length - start)
		return "that is outside the MR";
	return NULL;
}

/*
 * Counting the MW keeps the MR from changing, so that comes before the checks. But
 * while it is counted the MR cannot be deregistered, and a program must not be able
 * to do that, even briefly, to another's. Hence the PD is compared beforehand too.
 */
static const char *adopt_parent(struct sxrc_region *mr, const void *pd,
				const struct sxrc_send_wqe *wqe)
{
	const char *refusal;

	if (!mr || mr->type != SXRC_REGION_FIXED || READ_ONCE(mr->mapping.pd) != pd ||
	    !atomic_inc_unless_negative(&mr->bound_mws))
		return "its lkey names no MR of this PD";
	refusal = check_parent(mr, pd, wqe);
	if (refusal)
		atomic_dec(&mr->bound_mws);
	return refusal;
}

/* @mr is whatever the request's lkey names. A length of zero unbinds a type 1 MW. */
const char *sxrc_region_bind(struct sxrc_region *mw, struct sxrc_region *mr, u32 qpn,
			     const struct sxrc_send_wqe *wqe)
{
	const char *refusal = check_mw(mw, wqe);

	if (!refusal && wqe->bind.length)
		refusal = adopt_parent(mr, mw->mapping.pd, wqe);
	if (refusal)
		return refusal;

	sxrc_region_unbind(mw);
	mw->key = (mw->key & ~SXRC_KEY_TAG) | (wqe->rkey & SXRC_KEY_TAG);
	if (!wqe->bind.length)
		return NULL;

	mw->mapping.pages = mr->mapping.pages;
	mw->mapping.page_shift = mr->mapping.page_shift;
	mw->mapping.on_demand = mr->mapping.on_demand;
	mw->mapping.offset = mr->mapping.offset + wqe->addr - mr->mapping.iova;
	mw->mapping.iova = wqe->bind.access & SXRC_ACCESS_ZERO_BASED ? 0 : wqe->addr;
	mw->mapping.length = wqe->bind.length;
	mw->mapping.rights = wqe->bind.access & REMOTE_RIGHTS;
	mw->parent = mr;
	mw->qpn = qpn;
	mw->valid = true;
	return NULL;
}

/* A peer must know the whole key, and have been given some access through it. */
static bool may_invalidate(const struct sxrc_region *region, u32 qpn, u32 key, bool remote)
{
	if (remote)
		return is_open(region, key) && admits(region, qpn) &&
		       region->mapping.rights & REMOTE_RIGHTS;
	/* Kernel users choose a fast region's next tag before they invalidate it. */
	if (region->type == SXRC_REGION_FAST)
		return true;
	/* As on adapters, a bound MW belongs to its QP for this too. */
	return region->key == key && (!region->valid || admits(region, qpn));
}

const char *sxrc_region_invalidate(struct sxrc_region *region, u32 qpn, u32 key, bool remote)
{
	if (region->type != SXRC_REGION_FAST && region->type != SXRC_REGION_MW_2)
		return "only type 2 windows and fast-registration MRs can be invalidated";
	if (!may_invalidate(region, qpn, key, remote))
		return "it is not a current key of this QP";
	sxrc_region_unbind(region);
	return NULL;
}
