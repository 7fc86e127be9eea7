// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/random.h>

#include "mem/key.h"

#define REMOTE_RIGHTS	(SXRC_ACCESS_REMOTE_READ | SXRC_ACCESS_REMOTE_WRITE |	\
			 SXRC_ACCESS_REMOTE_ATOMIC | SXRC_ACCESS_FLUSH_GLOBAL)
#define WRITING_RIGHTS	(SXRC_ACCESS_REMOTE_WRITE | SXRC_ACCESS_REMOTE_ATOMIC)

static bool is_window(const struct sxrc_region *region)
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

static struct sxrc_region *find(struct xarray *keys, u32 key)
{
	RCU_LOCKDEP_WARN(!srcu_read_lock_held(&sxrc_srcu), "key lookup outside a turn");
	return xa_load(keys, key >> SXRC_KEY_TAG_BITS);
}

/* Give a region its key. The limits keep the table sparse, so few draws collide. */
int sxrc_key_add(struct xarray *keys, struct sxrc_region *region)
{
	int err;

	spin_lock_init(&region->turnstile);
	rwlock_init(&region->lock);
	do {
		region->key = get_random_u32();
		/* Leave out the indices of 0 and ~0, the keys that mistakes produce. */
		if (region->key + SXRC_KEY_TAG + 1 <= 2 * SXRC_KEY_TAG + 1)
			err = -EBUSY;
		else
			err = xa_insert(keys, region->key >> SXRC_KEY_TAG_BITS, region,
					GFP_KERNEL_ACCOUNT);
	} while (err == -EBUSY);
	return err;
}

static void unbind(struct sxrc_region *region)
{
	if (region->parent)
		atomic_dec(&region->parent->windows);
	region->parent = NULL;
	region->valid = false;
}

void sxrc_key_remove(struct xarray *keys, struct sxrc_region *region)
{
	xa_erase(keys, region->key >> SXRC_KEY_TAG_BITS);
	synchronize_srcu_expedited(&sxrc_srcu);
	unbind(region);
}

/* Refuse all further use of a region, which must have no windows bound to it. */
int sxrc_region_suspend(struct sxrc_region *region)
{
	if (atomic_cmpxchg(&region->windows, 0, -1))
		return -EBUSY;
	WRITE_ONCE(region->valid, false);
	return 0;
}

void sxrc_region_resume(struct sxrc_region *region)
{
	/* Pairs with is_open(): whoever finds it valid sees the new mapping. */
	smp_store_release(&region->valid, true);
	atomic_set_release(&region->windows, 0);
}

static bool is_open(const struct sxrc_region *region, u32 key)
{
	/* Pairs with sxrc_region_resume(). */
	return smp_load_acquire(&region->valid) && region->key == key;
}

static enum sxrc_verdict check(const struct sxrc_region *region, u32 qpn,
			       struct sxrc_access *access, struct sxrc_span *span)
{
	if (!is_open(region, access->key) || (is_window(region) && !sxrc_access_is_remote(access)))
		return SXRC_DENIED_KEY;
	if (!admits(region, qpn))
		return SXRC_DENIED_DOMAIN;
	/* Nobody learns, by guessing, which keys the kernel has. */
	if (is_kernels(region) && region->mapping.pd != access->pd)
		return SXRC_DENIED_KEY;
	return sxrc_mapping_check(&region->mapping, access, span);
}

/*
 * With bottom halves disabled, readers pass a waiting writer, and copies that
 * overlap could keep it out for ever. The turnstile makes both wait in line.
 */
static void lock_to_change(struct sxrc_region *region) __acquires(&region->lock)
{
	spin_lock(&region->turnstile);
	write_lock(&region->lock);
	spin_unlock(&region->turnstile);
}

/* This CPU must have no region pinned. */
static void pin(struct sxrc_region *region)
{
	spin_lock(&region->turnstile);
	read_lock(&region->lock);
	spin_unlock(&region->turnstile);
	/* The lock outlives this function, which sparse cannot follow. */
	__release(&region->lock);
}

/* A remote access may leave its region pinned, in place of any earlier one. */
enum sxrc_verdict sxrc_key_access(struct xarray *keys, u32 qpn, struct sxrc_access *access,
				  struct sxrc_span *span, struct sxrc_key_hold *hold)
{
	struct sxrc_region *region = hold->recent;
	enum sxrc_verdict verdict;

	if (!region || READ_ONCE(region->key) != access->key)
		region = find(keys, access->key);
	hold->recent = region;
	if (!region)
		return SXRC_DENIED_KEY;
	if (region->type == SXRC_REGION_FIXED)
		return check(region, qpn, access, span);

	if (sxrc_access_is_remote(access)) {
		sxrc_key_unpin(hold);
		pin(region);
		hold->pinned = region;
		return check(region, qpn, access, span);
	}

	/* No turnstile: this is brief, and a READ response arrives under its source's pin. */
	read_lock(&region->lock);
	verdict = check(region, qpn, access, span);
	read_unlock(&region->lock);
	return verdict;
}

static const char *register_locked(struct sxrc_region *region, const struct sxrc_send_wqe *wqe)
{
	const struct sxrc_page_list *staged = &region->staged;
	u64 end = staged->offset + wqe->bind.length;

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

/* Carry out a REG_MR request. */
const char *sxrc_key_register(struct xarray *keys, const void *pd, const struct sxrc_send_wqe *wqe)
{
	struct sxrc_region *region = find(keys, wqe->rkey);
	const char *refusal;

	if (!region || region->type != SXRC_REGION_FAST || region->mapping.pd != pd)
		return "it names no fast-registration MR of this PD";

	lock_to_change(region);
	refusal = register_locked(region, wqe);
	write_unlock(&region->lock);
	return refusal;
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

static const char *bind_locked(struct sxrc_region *window, struct sxrc_region *mr, u32 qpn,
			       const struct sxrc_send_wqe *wqe)
{
	bool zero_based = wqe->bind.access & SXRC_ACCESS_ZERO_BASED;

	if (window->type == SXRC_REGION_MW_1 && zero_based)
		return "a type 1 window cannot be zero-based";
	if (window->type == SXRC_REGION_MW_2 && window->valid)
		return "the window has not been invalidated";
	if (window->type == SXRC_REGION_MW_2 && !mr)
		return "a type 2 window cannot be empty";

	unbind(window);
	window->key = (window->key & ~SXRC_KEY_TAG) | (wqe->rkey & SXRC_KEY_TAG);
	if (!mr)
		return NULL;

	window->mapping.pages = mr->mapping.pages;
	window->mapping.page_shift = mr->mapping.page_shift;
	window->mapping.offset = mr->mapping.offset + wqe->addr - mr->mapping.iova;
	window->mapping.iova = zero_based ? 0 : wqe->addr;
	window->mapping.length = wqe->bind.length;
	window->mapping.rights = wqe->bind.access & REMOTE_RIGHTS;
	window->parent = mr;
	window->qpn = qpn;
	window->valid = true;
	return NULL;
}

/* Carry out a BIND_MW request. A length of zero unbinds a type 1 window. */
const char *sxrc_key_bind(struct xarray *keys, const void *pd, u32 qpn, bool allow_type_2,
			  const struct sxrc_send_wqe *wqe)
{
	struct sxrc_region *window = find(keys, wqe->bind.mw_rkey);
	struct sxrc_region *mr = NULL;
	const char *refusal = NULL;

	if (!window || !is_window(window) || window->mapping.pd != pd)
		return "it names no window of this PD";
	if (window->type == SXRC_REGION_MW_2 && !allow_type_2)
		return "XRC has no type 2 windows";

	if (wqe->bind.length) {
		mr = find(keys, wqe->bind.mr_lkey);
		/* Even a moment's count would fail a stranger's deregistration. */
		if (!mr || mr->type != SXRC_REGION_FIXED || READ_ONCE(mr->mapping.pd) != pd ||
		    !atomic_inc_unless_negative(&mr->windows))
			return "its lkey names no MR of this PD";
		refusal = check_parent(mr, pd, wqe);
	}
	if (!refusal) {
		lock_to_change(window);
		refusal = bind_locked(window, mr, qpn, wqe);
		write_unlock(&window->lock);
	}
	if (refusal && mr)
		atomic_dec(&mr->windows);
	return refusal;
}

/* A peer must know the whole key, and have been given some access through it. */
static bool may_invalidate(const struct sxrc_region *region, u32 qpn, u32 key, bool remote)
{
	if (remote)
		return is_open(region, key) && admits(region, qpn) &&
		       region->mapping.rights & REMOTE_RIGHTS;
	/* Kernel users choose a fast region's next tag before they invalidate it. */
	return region->type == SXRC_REGION_FAST || region->key == key;
}

const char *sxrc_key_invalidate(struct xarray *keys, const void *pd, u32 qpn, u32 key,
				bool remote)
{
	struct sxrc_region *region = find(keys, key);
	bool allowed;

	if (!region || region->mapping.pd != pd)
		return "this PD has no such key";
	if (region->type != SXRC_REGION_FAST && region->type != SXRC_REGION_MW_2)
		return "only type 2 windows and fast-registration MRs can be invalidated";

	lock_to_change(region);
	allowed = may_invalidate(region, qpn, key, remote);
	if (allowed)
		unbind(region);
	write_unlock(&region->lock);
	return allowed ? NULL : "it is not a current key of this QP";
}
