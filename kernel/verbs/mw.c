// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory windows. Work requests bind and invalidate them; see mem/region.c. */
#include "verbs/verbs.h"

struct sxrc_mw {
	struct ib_mw ibmw;
	struct sxrc_key key;
};

static struct sxrc_key *key_of(struct ib_mw *ibmw)
{
	return &container_of(ibmw, struct sxrc_mw, ibmw)->key;
}

static int alloc_mw(struct sxrc_call *call, struct ib_mw *ibmw)
{
	struct sxrc_region *region = &key_of(ibmw)->region;
	int err = sxrc_device_charge(call, SXRC_RES_MW);
	struct sxrc_device *dev = call->dev;

	if (err)
		return err;

	region->type = ibmw->type == IB_MW_TYPE_1 ? SXRC_REGION_MW_1 : SXRC_REGION_MW_2;
	region->mapping.pd = ibmw->pd;
	err = sxrc_key_add(&dev->keys, key_of(ibmw));
	if (err)
		sxrc_device_uncharge(dev, SXRC_RES_MW);
	ibmw->rkey = region->key;
	return err;
}

static int sxrc_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	return SXRC_CALL(ibmw->device, alloc_mw, 0, alloc_mw, ibmw);
}

static int sxrc_dealloc_mw(struct ib_mw *ibmw)
{
	struct sxrc_device *dev = to_sxrc_device(ibmw->device);

	sxrc_note_gone(dev, SXRC_GONE_KEY, ibmw->rkey >> SXRC_KEY_TAG_BITS,
		       to_sxrc_pd(ibmw->pd)->user, false);
	sxrc_key_remove(&dev->keys, key_of(ibmw));
	sxrc_device_uncharge(dev, SXRC_RES_MW);
	return 0;
}

const struct ib_device_ops sxrc_mw_ops = {
	.alloc_mw = sxrc_alloc_mw,
	.dealloc_mw = sxrc_dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, sxrc_mw, ibmw),
};
