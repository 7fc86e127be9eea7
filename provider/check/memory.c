// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The program's MRs, and destroying what a request uses. */
#include <search.h>

#include "check.h"

struct region {
	u32 lkey;
	u32 handle;
	char *data;
	u64 length;
	u64 iova;
	bool zero_based;
};

static int compare_regions(const void *a, const void *b)
{
	u32 x = ((const struct region *)a)->lkey, y = ((const struct region *)b)->lkey;

	return (x > y) - (x < y);
}

static struct region *find_region(struct ibv_context *context, u32 lkey)
{
	struct region **found = tfind(&(struct region) { .lkey = lkey },
				      &context_record(context)->regions, compare_regions);

	return found ? *found : NULL;
}

/* Returns false for an entry that is empty, or that the device will refuse. */
bool memory_find(struct ibv_context *context, const struct sxrc_sge *sge, struct piece *piece)
{
	const struct region *region = find_region(context, sge->lkey);
	u64 offset;

	if (!region || !sge->length)
		return false;
	offset = sge->addr - (region->zero_based ? 0 : region->iova);
	if (offset > region->length || sge->length > region->length - offset)
		return false;

	*piece = (struct piece) { region->data + offset, sge->length, region->handle, offset };
	return true;
}

static void add_region(struct ibv_context *context, struct region *region)
{
	lock();
	check_need(tsearch(region, &context_record(context)->regions, compare_regions));
	unlock();
}

static struct ibv_mr *reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			     int access)
{
	struct ibv_mr *mr = check.next.reg_mr(pd, addr, length, iova, access);
	struct region *region;

	if (!mr)
		return NULL;

	region = check_need(malloc(sizeof(*region)));
	*region = (struct region) { mr->lkey, mr->handle, addr, length, iova,
				    access & IBV_ACCESS_ZERO_BASED };
	add_region(pd->context, region);
	return mr;
}

static bool uses_mr(const struct request *r, u32 lkey)
{
	for (u32 i = 0; i < r->sge_count; i++)
		if (r->sges[i].lkey == lkey && r->sges[i].length)
			return true;
	return is_op(r, SXRC_OP(BIND_MW)) && r->wqe->bind.mr_lkey == lkey;
}

/*
 * Takes an MR off the record while the kernel changes it. Leaving a receive without
 * its MR is common as a program ends, and a mistake only if a message comes for it.
 */
static struct region *remove_region(struct ibv_mr *mr, const char *what)
{
	const struct stack *here;
	struct region *region;
	struct queue *queue;
	struct request *r;

	lock();
	here = stack_here();
	doubt_object_goes(mr->context, MR_IN_USE, what, uses_mr, mr->lkey);
	list_for_each_entry(queue, &check.queues, node) {
		if (queue->context != mr->context)
			continue;
		list_for_each_entry(r, &queue->requests, node) {
			if (!uses_mr(r, mr->lkey))
				continue;
			buffer_return(r);
			r->deregistered = here;
		}
	}
	region = find_region(mr->context, mr->lkey);
	if (region)
		tdelete(region, &context_record(mr->context)->regions, compare_regions);
	unlock();
	return region;
}

static int dereg_mr(struct ibv_mr *mr)
{
	struct region *region = remove_region(mr, "An MR was deregistered");
	int err = check.next.dereg_mr(mr);

	if (err && region)
		add_region(mr->context, region);
	else
		free(region);
	return sxrc_error(err);
}

static int rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		    int access)
{
	struct region *region = remove_region(mr, "An MR was registered anew");
	int err = check.next.rereg_mr(mr, flags, pd, addr, length, access);

	if (!region)
		return err;

	if (!err && flags & IBV_REREG_MR_CHANGE_TRANSLATION) {
		region->data = addr;
		region->length = length;
		region->iova = (uintptr_t)addr;
	}
	if (!err && flags & IBV_REREG_MR_CHANGE_ACCESS)
		region->zero_based = access & IBV_ACCESS_ZERO_BASED;
	add_region(mr->context, region);
	return sxrc_error(err);
}

/* A bind changes only the lowest byte of a window's key. */
static bool uses_mw(const struct request *r, u32 rkey)
{
	return is_op(r, SXRC_OP(BIND_MW)) && r->wqe->bind.mw_rkey >> 8 == rkey >> 8;
}

static int dealloc_mw(struct ibv_mw *mw)
{
	lock();
	doubt_object_goes(mw->context, MW_IN_USE, "A memory window was deallocated", uses_mw,
			  mw->rkey);
	unlock();
	return check.next.dealloc_mw(mw);
}

static bool uses_ah(const struct request *r, u32 number)
{
	return sxrc_qp_is_datagram(r->queue->qp->qp) && r->wqe->datagram.ah == number;
}

static int destroy_ah(struct ibv_ah *ah)
{
	lock();
	doubt_object_goes(ah->context, AH_IN_USE, "An address handle was destroyed", uses_ah,
			  to_ah(ah)->number);
	unlock();
	return check.next.destroy_ah(ah);
}

void memory_install(struct sxrc_ops *ops)
{
	ops->reg_mr = reg_mr;
	ops->rereg_mr = rereg_mr;
	ops->dereg_mr = dereg_mr;
	ops->dealloc_mw = dealloc_mw;
	ops->destroy_ah = destroy_ah;
}
