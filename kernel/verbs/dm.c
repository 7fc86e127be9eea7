// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Device memory. An adapter has a little on its chip; this is the kernel's. No process
 * maps it, so a program copies through a method, and work requests use an MR.
 */
#include <linux/vmalloc.h>

#include "verbs/verbs.h"

/* Adapters take only whole words of this size. */
#define COPY_UNIT 4

struct sxrc_dm {
	struct ib_dm ibdm;
	void *memory;
};

static struct sxrc_dm *to_sxrc_dm(struct ib_dm *ibdm)
{
	return container_of(ibdm, struct sxrc_dm, ibdm);
}

static bool charge(struct sxrc_device *dev, int pages)
{
	int used = atomic_read(&dev->dm_pages);

	do {
		if (used + pages > PFN_DOWN(SXRC_MAX_DM))
			return false;
	} while (!atomic_try_cmpxchg(&dev->dm_pages, &used, used + pages));
	return true;
}

/* Each allocation starts on a page. The core passes the alignment's logarithm. */
static struct ib_dm *sxrc_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *context,
				   struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct sxrc_device *dev = to_sxrc_device(ibdev);
	struct sxrc_call call = { dev, "alloc_dm" };
	struct sxrc_dm *dm;

	if (sxrc_limit(&call, "length", attr->length, 1, SXRC_MAX_DM) ||
	    sxrc_limit(&call, "log_align_req", attr->alignment, 0, PAGE_SHIFT))
		return ERR_PTR(-EINVAL);
	if (!charge(dev, PFN_UP(attr->length)))
		return ERR_PTR(sxrc_refuse(&call, -ENOMEM, "too little device memory is left"));

	dm = kzalloc(sizeof(*dm), GFP_KERNEL_ACCOUNT);
	if (!dm)
		goto uncharge;
	dm->memory = __vmalloc(attr->length, SXRC_GFP_BULK | __GFP_ZERO);
	if (!dm->memory)
		goto free_dm;
	return &dm->ibdm;

free_dm:
	kfree(dm);
uncharge:
	atomic_sub(PFN_UP(attr->length), &dev->dm_pages);
	return ERR_PTR(sxrc_call_end(&call, -ENOMEM));
}

/* The core refuses while an MR has it. */
static int sxrc_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	struct sxrc_dm *dm = to_sxrc_dm(ibdm);

	atomic_sub(PFN_UP(ibdm->length), &to_sxrc_device(ibdm->device)->dm_pages);
	vfree(dm->memory);
	kfree(dm);
	return 0;
}

/* It is contiguous, and so makes a list of one large page. */
void sxrc_dm_map(struct ib_dm *ibdm, struct sxrc_mapping *mapping)
{
	mapping->pages = &to_sxrc_dm(ibdm)->memory;
	mapping->page_shift = order_base_2(SXRC_MAX_DM);
}

int sxrc_dm_copy(struct ib_dm *ibdm, const struct sxrc_copy_dm_req *req)
{
	struct sxrc_call call = { to_sxrc_device(ibdm->device), "memcpy_dm" };
	void __user *host = u64_to_user_ptr(req->address);
	void *memory = to_sxrc_dm(ibdm)->memory;

	if (req->reserved || req->to_device > 1)
		return -EOPNOTSUPP;
	if (req->offset > ibdm->length || req->length > ibdm->length - req->offset)
		return sxrc_refuse(&call, -EFAULT, "the range goes beyond the allocation");
	if ((req->offset | req->length) % COPY_UNIT)
		return sxrc_refuse(&call, -EINVAL, "offset and length must be multiples of four");

	if (req->to_device)
		return copy_from_user(memory + req->offset, host, req->length) ? -EFAULT : 0;
	return copy_to_user(host, memory + req->offset, req->length) ? -EFAULT : 0;
}

const struct ib_device_ops sxrc_dm_ops = {
	.alloc_dm = sxrc_alloc_dm,
	.dealloc_dm = sxrc_dealloc_dm,
};
