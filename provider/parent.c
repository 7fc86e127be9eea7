// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Thread domains, and the parent domains that pair one with a PD. The kernel knows neither. */
#include "sxrc.h"

#define ALLOCATOR_FIELDS (IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | \
			  IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)

static struct sxrc_td *to_td(struct ibv_td *td)
{
	return container_of(td, struct sxrc_td, ibv);
}

struct ibv_td *sxrc_alloc_td(struct ibv_context *context, struct ibv_td_init_attr *attr)
{
	struct sxrc_td *td;

	if (attr->comp_mask)
		return sxrc_fail(NULL, EOPNOTSUPP);

	td = calloc(1, sizeof(*td));
	if (!td)
		return NULL;
	td->ibv.context = context;
	return &td->ibv;
}

int sxrc_dealloc_td(struct ibv_td *td)
{
	if (__atomic_load_n(&to_td(td)->parents, __ATOMIC_ACQUIRE))
		return sxrc_error(EBUSY);
	free(to_td(td));
	return 0;
}

static void count_parent(struct sxrc_pd *parent, int change)
{
	__atomic_add_fetch(&parent->protection->parents, change, __ATOMIC_RELEASE);
	if (parent->td)
		__atomic_add_fetch(&parent->td->parents, change, __ATOMIC_RELEASE);
}

/* Allocators are for a device's queues. sxrc's are the kernel's memory, so it needs none. */
struct ibv_pd *sxrc_alloc_parent_domain(struct ibv_context *context,
					struct ibv_parent_domain_init_attr *attr)
{
	struct sxrc_pd *parent;

	if (attr->comp_mask & ~ALLOCATOR_FIELDS)
		return sxrc_fail(NULL, EOPNOTSUPP);
	if (!attr->pd || attr->pd->context != context || to_pd(attr->pd)->protection ||
	    (attr->td && attr->td->context != context))
		return sxrc_fail(NULL, EINVAL);

	parent = calloc(1, sizeof(*parent));
	if (!parent)
		return NULL;
	parent->ibv = *attr->pd;
	parent->protection = to_pd(attr->pd);
	parent->td = attr->td ? to_td(attr->td) : NULL;
	count_parent(parent, 1);
	return &parent->ibv;
}

void sxrc_free_parent_domain(struct sxrc_pd *parent)
{
	count_parent(parent, -1);
	free(parent);
}
