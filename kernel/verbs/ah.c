// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Address handles. Kernel users create and destroy them in atomic context. */
#include <net/ip.h>
#include <net/ipv6.h>

#include "verbs/verbs.h"

struct sxrc_ib_ah {
	struct ib_ah ibah;
	u32 number;
	struct rdma_ah_attr attr;
};

static struct sxrc_ib_ah *to_sxrc_ib_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct sxrc_ib_ah, ibah);
}

/* Complete @path from its GID index. Returns NULL, or why that GID is of no use. */
static const char *find_source(struct sxrc_port *port, struct sxrc_path *path)
{
	struct sxrc_destination source;

	list_for_each_entry_rcu(source.gid, &port->gids, node) {
		if (source.gid->index != path->gid_index)
			continue;
		source.interface = sxrc_interface_of(port, source.gid->ndev);
		if (!source.interface)
			return "its namespace cannot see the device, or has UDP port 4791 in use";
		sxrc_path_set_end(path, source);
		if (sxrc_route_has_source(source.interface, path))
			return NULL;
	}
	return "the interface does not have that address";
}

/* A source GID that could never get an answer is refused here and now. */
int sxrc_path_from_attr(struct sxrc_call *call, const struct rdma_ah_attr *attr,
			struct sxrc_path *path)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	const char *flaw;

	/* The core refuses this first, as it does a GID index that is empty. */
	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return -EINVAL;

	*path = (struct sxrc_path) {
		/* Adapters ignore the excess bits, and UCX sets them all. */
		.flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK,
		.gid_index = grh->sgid_attr->index,
		.priority = rdma_ah_get_sl(attr) & SXRC_PRIORITY_BITS,
		.traffic_class = grh->traffic_class,
		.hop_limit = grh->hop_limit ?: IPDEFTTL,
	};
	memcpy(path->local, grh->sgid_attr->gid.raw, SXRC_GID_SIZE);
	memcpy(path->remote, grh->dgid.raw, SXRC_GID_SIZE);
	if (ipv6_addr_v4mapped((struct in6_addr *)path->local) != sxrc_path_is_ipv4(path))
		return sxrc_refuse(call, -EINVAL, "only one of GID %u, %pI6c, and dgid %pI6c is IPv4",
				   path->gid_index, path->local, path->remote);

	rcu_read_lock();
	flaw = find_source(&call->dev->port, path);
	rcu_read_unlock();
	if (!flaw)
		return 0;

	sxrc_device_explain(call->dev, call->qpn, SXRC_REASON_NO_ADDRESS,
			    "GID %u, %pI6c, cannot be a source: %s", path->gid_index, path->local, flaw);
	call->explained = true;
	return -EADDRNOTAVAIL;
}

static int publish(struct sxrc_device *dev, struct sxrc_ah *ah, u32 *number, gfp_t gfp)
{
	unsigned long flags;
	int err;

	if (gfpflags_allow_blocking(gfp)) {
		err = xa_alloc_cyclic_irq(&dev->ahs, number, ah, xa_limit_31b, &dev->next_ah, gfp);
	} else {
		xa_lock_irqsave(&dev->ahs, flags);
		err = __xa_alloc_cyclic(&dev->ahs, number, ah, xa_limit_31b, &dev->next_ah, gfp);
		xa_unlock_irqrestore(&dev->ahs, flags);
	}
	return min(err, 0);
}

static int sxrc_destroy_ah(struct ib_ah *ibah, u32 destroy_flags)
{
	struct sxrc_device *dev = to_sxrc_device(ibah->device);
	struct sxrc_ah *ah;
	unsigned long flags;

	xa_lock_irqsave(&dev->ahs, flags);
	ah = __xa_erase(&dev->ahs, to_sxrc_ib_ah(ibah)->number);
	xa_unlock_irqrestore(&dev->ahs, flags);

	kfree_rcu(ah, rcu);
	sxrc_device_uncharge(dev, SXRC_RES_AH);
	return 0;
}

static int create_ah(struct sxrc_call *call, struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		     struct ib_udata *udata)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL_ACCOUNT : GFP_ATOMIC;
	struct sxrc_device *dev = to_sxrc_device(ibah->device);
	struct sxrc_ib_ah *handle = to_sxrc_ib_ah(ibah);
	struct sxrc_create_ah_resp resp = {};
	struct sxrc_ah *ah;
	int err = sxrc_device_charge(call, SXRC_RES_AH);

	if (err)
		return err;
	ah = kzalloc(sizeof(*ah), gfp);
	if (!ah) {
		err = -ENOMEM;
		goto uncharge;
	}

	ah->pd = ibah->pd;
	err = sxrc_path_from_attr(call, init->ah_attr, &ah->path) ?:
	      publish(dev, ah, &handle->number, gfp);
	if (err)
		goto free;

	handle->attr = *init->ah_attr;
	handle->attr.grh.sgid_attr = NULL;
	resp.number = handle->number;
	err = sxrc_respond(udata, &resp, sizeof(resp));
	if (err)
		sxrc_destroy_ah(ibah, 0);
	return err;

free:
	kfree(ah);
uncharge:
	sxrc_device_uncharge(dev, SXRC_RES_AH);
	return err;
}

/* The lock of the fault rules is not for atomic context. */
static int sxrc_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct sxrc_call call = { to_sxrc_device(ibah->device), "create_ah" };
	int err = init->flags & RDMA_CREATE_AH_SLEEPABLE ? sxrc_call_begin(&call) : 0;

	return sxrc_call_end(&call, err ?: create_ah(&call, ibah, init, udata));
}

static int sxrc_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_sxrc_ib_ah(ibah)->attr;
	return 0;
}

u32 sxrc_ah_number(struct ib_ah *ibah)
{
	return to_sxrc_ib_ah(ibah)->number;
}

const struct ib_device_ops sxrc_ah_ops = {
	.create_ah = sxrc_create_ah,
	.create_user_ah = sxrc_create_ah,
	.destroy_ah = sxrc_destroy_ah,
	.query_ah = sxrc_query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, sxrc_ib_ah, ibah),
};
