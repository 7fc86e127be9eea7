// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The steps of a resize, which CQs and SRQs share. */
#include "verbs/verbs.h"

static int offer(struct sxrc_ring **offered, u32 entries, u32 stride, struct ib_udata *udata,
		 void __user *answer)
{
	struct sxrc_queue_resp resp = {};
	struct sxrc_ring *ring = sxrc_ring_create(entries, stride, udata, &resp.ring);

	if (!ring)
		return -ENOMEM;
	if (copy_to_user(answer, &resp, sizeof(resp))) {
		sxrc_ring_destroy(ring);
		return -EFAULT;
	}
	*offered = ring;
	return 0;
}

/**
 * sxrc_resize_step() - take the step that a resize asks for
 * @call: the verb; a fault rule counts only its first step
 * @offered: where the queue keeps a ring between steps; the caller guards it
 * @entries: how many the new ring must hold
 * @stride: the size of one
 * @udata: has the step; NULL for a kernel user, who maps nothing and needs only one
 *
 * Return: the ring that the queue is to move to, NULL if it stays, or an ERR_PTR().
 */
struct sxrc_ring *sxrc_resize_step(struct sxrc_call *call, struct sxrc_ring **offered, u32 entries,
				   u32 stride, struct ib_udata *udata)
{
	struct sxrc_ring *ring = *offered;
	struct sxrc_resize_req req;
	int err;

	if (!udata) {
		err = sxrc_call_begin(call);
		if (err)
			return ERR_PTR(err);
		return sxrc_ring_create(entries, stride, NULL, NULL) ?: ERR_PTR(-ENOMEM);
	}

	err = sxrc_read_request(call, udata, &req, sizeof(req));
	if (!err && req.reserved)
		err = sxrc_refuse(call, -EOPNOTSUPP, "the provider has set a reserved field");
	if (err)
		return ERR_PTR(err);

	*offered = NULL;
	if (req.step == SXRC_RESIZE_COMMIT && ring && entries <= ring->slots)
		return ring;

	sxrc_ring_destroy(ring);
	if (req.step == SXRC_RESIZE_OFFER)
		err = sxrc_call_begin(call) ?:
		      offer(offered, entries, stride, udata, u64_to_user_ptr(req.resp));
	else if (req.step != SXRC_RESIZE_CANCEL)
		err = sxrc_refuse(call, -EINVAL, "the provider's step %u is out of turn", req.step);
	return err ? ERR_PTR(err) : NULL;
}

/* @err comes from sxrc_ring_move(). */
int sxrc_resize_explain(struct sxrc_call *call, int err, u32 entries)
{
	if (err != -EINVAL)
		return err;
	return sxrc_refuse(call, err, "the queue holds more than %u entries, or has failed", entries);
}
