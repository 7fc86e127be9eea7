// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory windows. Work requests bind and invalidate them; see mem/key.c. */
#include "verbs/verbs.h"

struct sxrc_mw {
	struct ib_mw ibmw;
	struct sxrc_region region;
};

static struct sxrc_region *window_of(struct ib_mw *ibmw)
{
	return &container_of(ibmw, struct sxrc_mw, ibmw)->region;
}

static int sxrc_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct sxrc_device *dev = to_sxrc_device(ibmw->device);
	struct sxrc_region *window = window_of(ibmw);
	int err;

	if (!sxrc_device_charge(dev, SXRC_RES_MW))
		return -ENOMEM;

	window->type = ibmw->type == IB_MW_TYPE_1 ? SXRC_REGION_MW_1 : SXRC_REGION_MW_2;
	window->mapping.pd = ibmw->pd;
	err = sxrc_key_add(&dev->keys, window);
	if (err)
		sxrc_device_uncharge(dev, SXRC_RES_MW);
	ibmw->rkey = window->key;
	return err;
}

static int sxrc_dealloc_mw(struct ib_mw *ibmw)
{
	struct sxrc_device *dev = to_sxrc_device(ibmw->device);

	sxrc_key_remove(&dev->keys, window_of(ibmw));
	sxrc_device_uncharge(dev, SXRC_RES_MW);
	return 0;
}

const struct ib_device_ops sxrc_mw_ops = {
	.alloc_mw = sxrc_alloc_mw,
	.dealloc_mw = sxrc_dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, sxrc_mw, ibmw),
};
