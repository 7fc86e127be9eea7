// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/ib_cache.h>

#include "end.h"
#include "protocol.h"

int end_expect(bool holds, const char *text, const char *function, int line)
{
	if (holds)
		return 0;
	pr_err(KBUILD_MODNAME ": %s:%d: expected %s\n", function, line, text);
	return -EIO;
}

static DEFINE_MUTEX(search_lock);
static const char *wanted_name;
static struct ib_device *found_device;

static int consider_device(struct ib_device *device)
{
	if (sxrc_is_device(device) && !strcmp(dev_name(&device->dev), wanted_name) &&
	    !found_device && ib_device_try_get(device))
		found_device = device;
	return 0;
}

/* The core shows each of its devices to a new client. */
static struct ib_device *get_device_named(const char *name)
{
	static struct ib_client client = { .name = KBUILD_MODNAME, .add = consider_device };
	struct ib_device *device;

	mutex_lock(&search_lock);
	wanted_name = name;
	found_device = NULL;
	if (!ib_register_client(&client))
		ib_unregister_client(&client);
	device = found_device;
	mutex_unlock(&search_lock);
	return device;
}

int end_open(struct end *end, const char *device_name, int gid_index)
{
	end->device = get_device_named(device_name);
	if (!end->device) {
		pr_info(KBUILD_MODNAME ": there is no sxrc device %s\n", device_name);
		return -ENODEV;
	}

	end->pd = ib_alloc_pd(end->device, 0);
	if (IS_ERR(end->pd))
		return PTR_ERR(end->pd);
	end->cq = ib_alloc_cq_any(end->device, NULL, 4 * END_DEPTH, IB_POLL_WORKQUEUE);
	if (IS_ERR(end->cq))
		return PTR_ERR(end->cq);
	end->buffer = kzalloc(END_BUFFER_SIZE, GFP_KERNEL);
	if (!end->buffer)
		return -ENOMEM;

	/* sxrc copies with the CPU, so the mapping cannot fail and needs no syncing. */
	end->dma = ib_dma_map_single(end->device, end->buffer, END_BUFFER_SIZE, DMA_BIDIRECTIONAL);
	end->gid_index = gid_index;
	return rdma_query_gid(end->device, END_PORT, gid_index, &end->gid);
}

void end_close(struct end *end)
{
	if (end->buffer)
		ib_dma_unmap_single(end->device, end->dma, END_BUFFER_SIZE, DMA_BIDIRECTIONAL);
	kfree(end->buffer);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_free_cq(end->cq);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	if (end->device)
		ib_device_put(end->device);
}

static int move_to(struct ib_qp *qp, enum ib_qp_state state, struct ib_qp_attr *attr, int mask)
{
	attr->qp_state = state;
	return ib_modify_qp(qp, attr, IB_QP_STATE | mask);
}

int end_connect(struct end *end, struct ib_qp *qp, const void *gid, u32 qpn)
{
	int init = IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS;
	int rtr = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
	int rts = IB_QP_SQ_PSN | IB_QP_TIMEOUT;
	struct ib_qp_attr attr = {
		.port_num = END_PORT,
		.qp_access_flags = END_REMOTE,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = qpn,
		.rq_psn = EXAMPLE_PSN,
		.sq_psn = EXAMPLE_PSN,
		.max_dest_rd_atomic = END_DEPTH,
		.max_rd_atomic = END_DEPTH,
		.min_rnr_timer = IB_RNR_TIMER_010_24,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	/* A program may pass the other half's attributes too; a kernel user may not. */
	if (qp->qp_type != IB_QPT_XRC_INI)
		rtr |= IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	if (qp->qp_type != IB_QPT_XRC_TGT)
		rts |= IB_QP_MAX_QP_RD_ATOMIC | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY;

	/* sxrc finds the peer's MAC address itself. */
	rdma_ah_set_port_num(&attr.ah_attr, END_PORT);
	rdma_ah_set_grh(&attr.ah_attr, NULL, 0, end->gid_index, 64, 0);
	rdma_ah_set_dgid_raw(&attr.ah_attr, (void *)gid);

	return move_to(qp, IB_QPS_RESET, &attr, 0) ?: move_to(qp, IB_QPS_INIT, &attr, init) ?:
	       move_to(qp, IB_QPS_RTR, &attr, rtr) ?: move_to(qp, IB_QPS_RTS, &attr, rts);
}

struct ib_sge end_sge(const struct end *end, u32 offset, u32 length)
{
	return (struct ib_sge) { end->dma + offset, length, end->pd->local_dma_lkey };
}

int end_post(struct end *end, struct ib_qp *qp, struct ib_send_wr *wr)
{
	wr->wr_cqe = waiter_arm(&end->sent);
	wr->send_flags |= IB_SEND_SIGNALED;
	return ib_post_send(qp, wr, NULL);
}

int end_execute(struct end *end, struct ib_qp *qp, struct ib_send_wr *wr,
		enum ib_wc_status status)
{
	return end_post(end, qp, wr) ?: waiter_wait(&end->sent, status);
}

static void completed(struct ib_cq *cq, struct ib_wc *wc)
{
	struct waiter *waiter = container_of(wc->wr_cqe, struct waiter, cqe);

	waiter->wc = *wc;
	complete(&waiter->done);
}

struct ib_cqe *waiter_arm(struct waiter *waiter)
{
	init_completion(&waiter->done);
	waiter->cqe.done = completed;
	return &waiter->cqe;
}

int waiter_wait(struct waiter *waiter, enum ib_wc_status status)
{
	if (expect(wait_for_completion_timeout(&waiter->done, END_PATIENCE)))
		return -ETIMEDOUT;
	if (waiter->wc.status == status)
		return 0;

	pr_err(KBUILD_MODNAME ": a request ended with '%s' (reason %u), not '%s'\n",
	       ib_wc_status_msg(waiter->wc.status), waiter->wc.vendor_err,
	       ib_wc_status_msg(status));
	return -EIO;
}

void pattern_fill(u8 *memory, u32 length, u32 seed)
{
	for (u32 i = 0; i < length; i++)
		memory[i] = example_byte(seed, i);
}

bool pattern_matches(const u8 *memory, u32 length, u32 seed)
{
	for (u32 i = 0; i < length; i++) {
		if (memory[i] != example_byte(seed, i))
			return false;
	}
	return true;
}
