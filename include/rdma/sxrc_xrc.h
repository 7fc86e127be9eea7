/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * XRC for kernel modules: the two pieces that the RDMA core lacks. The rest is
 * the core's own, and a module that uses this header does not depend on sxrc.ko:
 *
 *	domain		ib_alloc_xrcd_user(device, NULL, NULL), ib_dealloc_xrcd_user()
 *	SRQ		ib_create_srq() with IB_SRQT_XRC; its number is ext.xrc.srq_num
 *	initiator	ib_create_qp() with IB_QPT_XRC_INI
 *	target		sxrc_create_xrc_target(), then ib_open_qp() for more handles
 *
 * Close every handle of a target with ib_destroy_qp(); the last one destroys the
 * QP. ib_close_qp() would leak it. Each handle gets the QP's events, in a context
 * where it can neither sleep nor open or close a handle.
 *
 * In a receive completion, src_qp is the SRQ's number and qp is the target itself
 * rather than a handle, or NULL if the target has been destroyed since.
 */
#ifndef SXRC_XRC_H
#define SXRC_XRC_H

#include <rdma/ib_verbs.h>
#include <rdma/sxrc-abi.h>

/* Set in send_flags: this work request is the one inside a struct sxrc_xrc_wr. */
#define SXRC_SEND_XRC IB_SEND_RESERVED_START

/**
 * struct sxrc_xrc_wr - a send request that names the remote SRQ
 * @srqn: the SRQ that receives the message, and whose PD governs the rkey
 * @wr: for SEND; in all cases, what to pass to ib_post_send()
 * @rdma: for WRITE and READ
 * @atomic: for the atomics
 *
 * An initiator refuses other requests with -EINVAL, unless they are local.
 */
struct sxrc_xrc_wr {
	u32 srqn;
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
	};
};

/* Other drivers give SXRC_SEND_XRC meanings of their own. */
static inline bool sxrc_is_device(const struct ib_device *device)
{
	return (u32)device->ops.driver_id == SXRC_DRIVER_ID;
}

/*
 * The core exports this but declares it privately. Its fourth parameter, whose
 * type depends on the kernel, is unused for a target.
 */
struct ib_qp *ib_create_qp_user(struct ib_device *dev, struct ib_pd *pd,
				struct ib_qp_init_attr *attr, void *udata,
				struct ib_uqp_object *uobj, const char *caller);

/**
 * sxrc_create_xrc_target() - create a target QP that ib_open_qp() can share
 * @xrcd: its domain
 * @event_handler: for the handle that is returned, or NULL
 * @context: passed to @event_handler
 *
 * A target from ib_create_qp() is not entered in its domain, and cannot be opened.
 *
 * Return: the first handle, or an ERR_PTR().
 */
static inline struct ib_qp *
sxrc_create_xrc_target(struct ib_xrcd *xrcd, void (*event_handler)(struct ib_event *, void *),
		       void *context)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_XRC_TGT,
		.xrcd = xrcd,
		.event_handler = event_handler,
		.qp_context = context,
	};

	return ib_create_qp_user(xrcd->device, NULL, &attr, NULL, NULL, KBUILD_MODNAME);
}

#endif /* SXRC_XRC_H */
