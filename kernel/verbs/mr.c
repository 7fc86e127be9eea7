// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Memory regions. The device has no DMA: a page list holds kernel addresses, and
 * so do the "DMA addresses" that kernel users pass.
 */
#include <rdma/ib_umem.h>

#include "verbs/verbs.h"

#define REMOTE_ACCESS (IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

/* User memory: pinned and listed, or on demand. A region of length zero is neither. */
struct user_pages {
	u64 start;
	u64 length;
	struct ib_umem *umem;
	void **pages;
	struct sxrc_pages *on_demand;
};

struct sxrc_mr {
	struct ib_mr ibmr;
	struct user_pages user;
	struct sxrc_key key;
};

static struct sxrc_mr *to_sxrc_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct sxrc_mr, ibmr);
}

const struct sxrc_region *sxrc_mr_region(struct ib_mr *ibmr)
{
	return &to_sxrc_mr(ibmr)->key.region;
}

static void release_user_pages(struct user_pages *user)
{
	ib_umem_release(user->umem);
	kvfree(user->pages);
	if (SXRC_HAS_PAGING && user->on_demand)
		sxrc_pages_put(user->on_demand);
}

static struct sxrc_mr *new_mr(struct sxrc_call *call, struct ib_pd *pd, enum sxrc_region_type type)
{
	int err = sxrc_call_begin(call) ?: sxrc_device_charge(call, SXRC_RES_MR);
	struct sxrc_mr *mr;

	if (err)
		return ERR_PTR(err);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr) {
		sxrc_device_uncharge(call->dev, SXRC_RES_MR);
		return ERR_PTR(sxrc_call_end(call, -ENOMEM));
	}
	mr->ibmr.device = pd->device;
	mr->key.region.type = type;
	mr->key.region.valid = type == SXRC_REGION_FIXED;
	mr->key.region.mapping.pd = pd;
	return mr;
}

static void free_mr(struct sxrc_mr *mr)
{
	sxrc_device_uncharge(to_sxrc_device(mr->ibmr.device), SXRC_RES_MR);
	release_user_pages(&mr->user);
	kvfree(mr->key.region.pages);
	kfree(mr);
}

/* Give the MR its key, unless @err says that building it failed. */
static struct ib_mr *finish_mr(struct sxrc_call *call, struct sxrc_mr *mr, int err)
{
	if (!err)
		err = sxrc_key_add(&call->dev->keys, &mr->key);
	if (err) {
		free_mr(mr);
		return ERR_PTR(sxrc_call_end(call, err));
	}
	mr->ibmr.lkey = mr->key.region.key;
	mr->ibmr.rkey = mr->key.region.key;
	if (mr->user.on_demand)
		WRITE_ONCE(mr->user.on_demand->key, mr->ibmr.lkey);
	return &mr->ibmr;
}

static int suspend(struct sxrc_call *call, struct sxrc_mr *mr)
{
	int err = sxrc_region_suspend(&mr->key.region);

	return err ? sxrc_refuse(call, err, "a memory window is bound to the MR") : 0;
}

static int sxrc_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct sxrc_call call = { to_sxrc_device(ibmr->device), "dereg_mr" };
	struct sxrc_mr *mr = to_sxrc_mr(ibmr);
	int err = suspend(&call, mr);

	if (err)
		return err;
	sxrc_note_gone(call.dev, SXRC_GONE_KEY, ibmr->lkey >> SXRC_KEY_TAG_BITS,
		       to_sxrc_pd(ibmr->pd)->user, false);
	sxrc_key_remove(&call.dev->keys, &mr->key);
	free_mr(mr);
	return 0;
}

static struct ib_mr *sxrc_get_dma_mr(struct ib_pd *pd, int access)
{
	struct sxrc_call call = { to_sxrc_device(pd->device), "get_dma_mr" };
	struct sxrc_mr *mr;

	if (access & REMOTE_ACCESS)
		return ERR_PTR(sxrc_refuse(&call, -EOPNOTSUPP,
					   "remote access to a DMA MR would open all of the kernel's memory; use fast registration"));

	mr = new_mr(&call, pd, SXRC_REGION_FIXED);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	mr->key.region.mapping.length = U64_MAX;
	mr->key.region.mapping.rights = access;
	return finish_mr(&call, mr, 0);
}

static int explain_pinning(struct sxrc_call *call, int err, u64 length)
{
	if ((err == -ENOMEM || err == -EPERM) && !capable(CAP_IPC_LOCK))
		return sxrc_refuse(call, err,
				   "%llu bytes cannot be pinned: the locked-memory limit is %lu KiB, and %llu are pinned",
				   length, rlimit(RLIMIT_MEMLOCK) / SZ_1K,
				   atomic64_read(&current->mm->pinned_vm) * (PAGE_SIZE / SZ_1K));
	if (err == -ENOMEM)
		return err;
	return sxrc_refuse(call, err,
			   "not all of its %llu bytes are mapped, writable if access needs that, and fit to pin",
			   length);
}

static int pin(struct sxrc_call *call, int access, struct user_pages *user)
{
	struct sg_page_iter iter;
	struct ib_umem *umem;
	void **page;

	umem = ib_umem_get_va(&call->dev->ibdev, user->start, user->length, access);
	if (IS_ERR(umem))
		return explain_pinning(call, PTR_ERR(umem), user->length);

	page = kvmalloc_array(ib_umem_num_pages(umem), sizeof(*page), SXRC_GFP_BULK);
	if (!page) {
		ib_umem_release(umem);
		return -ENOMEM;
	}
	user->umem = umem;
	user->pages = page;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		*page++ = page_address(sg_page_iter_page(&iter));
	return 0;
}

/* An implicit region needs no case of its own: it is merely the longest. */
static int follow(struct sxrc_call *call, struct user_pages *user)
{
	struct sxrc_pages *pages;

	/* The core has refused it already. */
	if (!SXRC_HAS_PAGING)
		return -EOPNOTSUPP;
	if (user->start + user->length < user->start)
		return sxrc_refuse(call, -EINVAL, "address plus length is beyond 64 bits");

	pages = sxrc_pages_create(call->dev, user->start, user->length);
	if (IS_ERR(pages))
		return PTR_ERR(pages);
	user->on_demand = pages;
	return 0;
}

static int get_user_pages_for(struct sxrc_call *call, u64 start, u64 length, u64 iova, int access,
			      struct user_pages *user)
{
	*user = (struct user_pages) { .start = start, .length = length };
	/* Not NULL, which would stand for the kernel's address space. */
	if (!length) {
		user->pages = ZERO_SIZE_PTR;
		return 0;
	}
	if (iova + length - 1 < iova)
		return sxrc_refuse(call, -EINVAL, "iova plus length is beyond 64 bits");
	return access & IB_ACCESS_ON_DEMAND ? follow(call, user) : pin(call, access, user);
}

/* Give an MR that nobody is using new memory, and return its old in @user. */
static void exchange_pages(struct sxrc_mr *mr, struct user_pages *user)
{
	struct sxrc_mapping *mapping = &mr->key.region.mapping;

	swap(mr->user, *user);
	user = &mr->user;
	mapping->on_demand = user->on_demand;
	mapping->pages = user->on_demand ? sxrc_pages_handle(user->on_demand) : user->pages;
	mapping->page_shift = PAGE_SHIFT;
	mapping->offset = user->on_demand ? user->start : offset_in_page(user->start);
	mapping->length = user->length;
	if (user->on_demand)
		WRITE_ONCE(user->on_demand->key, mr->key.region.key);
}

static void set_access(struct sxrc_mr *mr, u64 iova, int access)
{
	mr->key.region.mapping.iova = access & IB_ZERO_BASED ? 0 : iova;
	mr->key.region.mapping.rights = access;
}

static struct ib_mr *sxrc_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				      int access, struct ib_dmah *dmah, struct ib_udata *udata)
{
	struct sxrc_call call = { to_sxrc_device(pd->device), "reg_mr" };
	struct sxrc_mr *mr = new_mr(&call, pd, SXRC_REGION_FIXED);
	struct user_pages user;
	int err;

	if (IS_ERR(mr))
		return ERR_CAST(mr);

	err = get_user_pages_for(&call, start, length, iova, access, &user);
	if (!err) {
		exchange_pages(mr, &user);
		set_access(mr, iova, access);
		mr->ibmr.iova = iova;
	}
	return finish_mr(&call, mr, err);
}

/* Whether the same addresses need other pages under @access. */
static bool outgrows(const struct user_pages *user, int access)
{
	if (user->length && !user->on_demand != !(access & IB_ACCESS_ON_DEMAND))
		return true;
	/* Pages that were pinned for reading may be shared copies. */
	return ib_access_writable(access) && user->umem && !user->umem->writable;
}

/* The MR keeps its key. If this fails, it also keeps everything else. */
static struct ib_mr *sxrc_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
					u64 iova, int access, struct ib_pd *pd,
					struct ib_udata *udata)
{
	struct sxrc_call call = { to_sxrc_device(ibmr->device), "rereg_mr" };
	struct sxrc_mr *mr = to_sxrc_mr(ibmr);
	int err = sxrc_call_begin(&call);
	struct user_pages user = {};

	if (err)
		return ERR_PTR(err);

	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->key.region.mapping.rights;
	if (flags & IB_MR_REREG_TRANS)
		err = get_user_pages_for(&call, start, length, iova, access, &user);
	else if (outgrows(&mr->user, access))
		err = get_user_pages_for(&call, mr->user.start, mr->user.length,
					 ibmr->iova, access, &user);
	if (!err)
		err = suspend(&call, mr);
	if (!err) {
		sxrc_readers_wait();
		if (user.pages || user.on_demand)
			exchange_pages(mr, &user);
		set_access(mr, flags & IB_MR_REREG_TRANS ? iova : ibmr->iova, access);
		mr->key.region.mapping.pd = pd;
		sxrc_region_resume(&mr->key.region);
	}
	release_user_pages(&user);
	return err ? ERR_PTR(sxrc_call_end(&call, err)) : NULL;
}

/* Without @registered, any page will do. */
static bool is_mapped_at(unsigned long address, const void *registered)
{
	struct page *page;
	bool same;

	if (get_user_pages_fast(address, 1, 0, &page) != 1)
		return false;
	same = !registered || page_address(page) == registered;
	put_page(page);
	return same;
}

/* Whether the caller still sees the pages that the device uses. The core excludes a rereg. */
int sxrc_mr_verify(struct ib_mr *ibmr, u64 offset, u64 length)
{
	const struct user_pages *user = &to_sxrc_mr(ibmr)->user;
	/* On demand nothing is ever stale, and the device itself refuses what is not mapped. */
	int failure = user->on_demand ? -EFAULT : -ESTALE;
	unsigned long first_page;

	if (!length || offset > user->length || length > user->length - offset)
		return -EINVAL;

	first_page = user->start & PAGE_MASK;
	offset += offset_in_page(user->start);
	for (u64 i = offset >> PAGE_SHIFT; i <= (offset + length - 1) >> PAGE_SHIFT; i++) {
		if (!is_mapped_at(first_page + (i << PAGE_SHIFT), user->pages ? user->pages[i] : NULL))
			return fatal_signal_pending(current) ? -EINTR : failure;
		cond_resched();
	}
	return 0;
}

/* The core has checked the range, and that the MR is to be zero-based. */
static struct ib_mr *sxrc_reg_dm_mr(struct ib_pd *pd, struct ib_dm *dm, struct ib_dm_mr_attr *attr,
				    struct uverbs_attr_bundle *attrs)
{
	struct sxrc_call call = { to_sxrc_device(pd->device), "reg_mr" };
	struct sxrc_mapping *mapping;
	struct sxrc_mr *mr;

	if (attr->access_flags & IB_ACCESS_ON_DEMAND)
		return ERR_PTR(sxrc_refuse(&call, -EINVAL, "device memory cannot be on demand"));

	mr = new_mr(&call, pd, SXRC_REGION_FIXED);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mapping = &mr->key.region.mapping;
	sxrc_dm_map(dm, mapping);
	mapping->offset = attr->offset;
	mapping->length = attr->length;
	mapping->rights = attr->access_flags;
	mr->ibmr.length = attr->length;
	return finish_mr(&call, mr, 0);
}

static struct ib_mr *sxrc_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct sxrc_call call = { to_sxrc_device(pd->device), "alloc_mr" };
	struct sxrc_region *region;
	struct sxrc_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(sxrc_refuse(&call, -EOPNOTSUPP, "mr_type %d is not MEM_REG", type));
	if (sxrc_limit(&call, "max_num_sg", max_pages, 1, SXRC_MAX_FAST_PAGES))
		return ERR_PTR(-EINVAL);

	mr = new_mr(&call, pd, SXRC_REGION_FAST);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	/* The next list is mapped while the present one may still be valid. */
	region = &mr->key.region;
	region->pages = kvcalloc(2 * max_pages, sizeof(*region->pages), GFP_KERNEL);
	if (!region->pages)
		return finish_mr(&call, mr, -ENOMEM);

	region->mapping.pages = region->pages;
	region->staged.pages = region->pages + max_pages;
	region->staged.capacity = max_pages;
	return finish_mr(&call, mr, 0);
}

static int stage_page(struct ib_mr *ibmr, u64 addr)
{
	struct sxrc_page_list *staged = &to_sxrc_mr(ibmr)->key.region.staged;

	if (staged->count == staged->capacity)
		return -ENOMEM;
	staged->pages[staged->count++] = (void *)(uintptr_t)addr;
	return 0;
}

static int sxrc_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
			  unsigned int *sg_offset)
{
	struct sxrc_page_list *staged = &to_sxrc_mr(ibmr)->key.region.staged;
	struct sxrc_call call = { to_sxrc_device(ibmr->device), "map_mr_sg" };
	int mapped;

	if (!is_power_of_2(ibmr->page_size))
		return sxrc_refuse(&call, -EINVAL, "page_size %u is not a power of two", ibmr->page_size);

	staged->count = 0;
	staged->page_shift = ilog2(ibmr->page_size);
	mapped = ib_sg_to_pages(ibmr, sg, nents, sg_offset, stage_page);
	/* The user may go on to change the iova, but not where the data starts. */
	staged->offset = ibmr->iova & (ibmr->page_size - 1);
	return mapped;
}

const struct ib_device_ops sxrc_mr_ops = {
	.alloc_mr = sxrc_alloc_mr,
	.dereg_mr = sxrc_dereg_mr,
	.get_dma_mr = sxrc_get_dma_mr,
	.map_mr_sg = sxrc_map_mr_sg,
	.reg_dm_mr = sxrc_reg_dm_mr,
	.reg_user_mr = sxrc_reg_user_mr,
	.rereg_user_mr = sxrc_rereg_user_mr,
};
