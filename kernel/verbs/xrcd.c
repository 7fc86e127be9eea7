// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * XRC domains, and who holds them and their targets.
 *
 * The core shares a domain out, and tells a driver of neither ibv_open_xrcd() nor
 * ibv_open_qp(). So the provider does. A holder has numbers and no pointers, because a
 * program may never say that it has let go.
 */
#include <linux/file.h>

#include "verbs/verbs.h"

/* A netlink message must have room for it. */
#define MAX_PATH 1023

static int alloc_xrcd(struct sxrc_call *call, struct sxrc_xrcd *xrcd, struct ib_udata *udata)
{
	struct sxrc_device *dev = call->dev;
	int err;

	xrcd->user = udata ? current_euid() : INVALID_UID;
	sxrc_process_set_current(&xrcd->creator);
	mutex_lock(&dev->xrc_lock);
	err = xa_alloc_cyclic(&dev->xrcds, &xrcd->number, xrcd, xa_limit_31b, &dev->next_xrcd,
			      GFP_KERNEL_ACCOUNT);
	mutex_unlock(&dev->xrc_lock);
	return min(err, 0);
}

static int sxrc_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return SXRC_CALL(ibxrcd->device, open_xrcd, 0, alloc_xrcd, to_sxrc_xrcd(ibxrcd), udata);
}

static int sxrc_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct sxrc_device *dev = to_sxrc_device(ibxrcd->device);
	struct sxrc_xrcd *xrcd = to_sxrc_xrcd(ibxrcd);

	mutex_lock(&dev->xrc_lock);
	xa_erase(&dev->xrcds, xrcd->number);
	mutex_unlock(&dev->xrc_lock);
	kfree(xrcd->path);
	return 0;
}

const struct ib_device_ops sxrc_xrcd_ops = {
	.alloc_xrcd = sxrc_alloc_xrcd,
	.dealloc_xrcd = sxrc_dealloc_xrcd,

	INIT_RDMA_OBJ_SIZE(ib_xrcd, sxrc_xrcd, ibxrcd),
};

static void name_file(struct sxrc_xrcd *xrcd, struct file *file)
{
	char *buffer = kmalloc(PATH_MAX, GFP_KERNEL);
	const char *path = buffer ? file_path(file, buffer, PATH_MAX) : NULL;

	if (!IS_ERR_OR_NULL(path))
		/* A failing QP reads it without the lock. */
		smp_store_release(&xrcd->path,
				  kstrdup(sxrc_path_tail(path, MAX_PATH), GFP_KERNEL_ACCOUNT));
	kfree(buffer);
}

/* The core keeps only the inode. The first descriptor that leads to it gives the name. */
void sxrc_xrcd_offer_file(struct sxrc_xrcd *xrcd, int fd)
{
	struct sxrc_device *dev = to_sxrc_device(xrcd->ibxrcd.device);
	struct file *file = fget(fd);

	if (!file)
		return;

	mutex_lock(&dev->xrc_lock);
	if (!xrcd->path && file_inode(file) == xrcd->ibxrcd.inode)
		name_file(xrcd, file);
	mutex_unlock(&dev->xrc_lock);
	fput(file);
}

static void release(struct sxrc_ucontext *context, unsigned long handle)
{
	struct sxrc_device *dev = to_sxrc_device(context->ibucontext.device);
	struct sxrc_holder *holder = xa_erase(&context->holders, handle);

	lockdep_assert_held(&dev->xrc_lock);
	if (holder)
		xa_erase(&dev->holders, holder->index);
	kfree(holder);
}

static int hold(struct sxrc_ucontext *context, u32 handle, u32 domain, u32 qpn)
{
	struct sxrc_device *dev = to_sxrc_device(context->ibucontext.device);
	struct sxrc_holder *holder = kmalloc(sizeof(*holder), GFP_KERNEL_ACCOUNT);
	int err;

	lockdep_assert_held(&dev->xrc_lock);
	if (!holder)
		return -ENOMEM;

	*holder = (struct sxrc_holder) { .domain = domain, .qpn = qpn, .user = current_euid() };
	sxrc_process_set_current(&holder->process);
	err = xa_alloc(&dev->holders, &holder->index, holder, xa_limit_31b, GFP_KERNEL_ACCOUNT);
	if (err)
		goto free;
	err = xa_insert(&context->holders, handle, holder, GFP_KERNEL_ACCOUNT);
	if (!err)
		return 0;

	xa_erase(&dev->holders, holder->index);
free:
	kfree(holder);
	return err;
}

/* @handle is of @xrcd or, with a @qpn, of that target. It has one holder at most. */
int sxrc_xrcd_set_held(struct sxrc_ucontext *context, u32 handle, struct ib_xrcd *xrcd, u32 qpn,
		       bool held)
{
	struct sxrc_device *dev = to_sxrc_device(xrcd->device);
	int err = 0;

	mutex_lock(&dev->xrc_lock);
	release(context, handle);
	if (held)
		err = hold(context, handle, to_sxrc_xrcd(xrcd)->number, qpn);
	mutex_unlock(&dev->xrc_lock);
	return err;
}

void sxrc_xrcd_release_all(struct sxrc_ucontext *context)
{
	struct sxrc_device *dev = to_sxrc_device(context->ibucontext.device);
	struct sxrc_holder *holder;
	unsigned long handle;

	mutex_lock(&dev->xrc_lock);
	xa_for_each(&context->holders, handle, holder) {
		release(context, handle);
		cond_resched();
	}
	mutex_unlock(&dev->xrc_lock);
}
