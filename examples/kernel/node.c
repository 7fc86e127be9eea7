// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, sharing and destroying XRC's objects. */
#include "node.h"

/* The core calls this for each handle in turn, under a spinlock. */
static void handle_event(struct ib_event *event, void *context)
{
	struct handle *handle = context;

	set_bit(event->event, &handle->events);
	wake_up(&handle->wait);
}

/* Whoever has the domain and the number can do this, in any module. */
static int open_handle(struct xrc_node *node, struct handle *handle, u32 qpn)
{
	struct ib_qp_open_attr attr = {
		.qp_type = IB_QPT_XRC_TGT,
		.qp_num = qpn,
		.event_handler = handle_event,
		.qp_context = handle,
	};

	handle->qp = ib_open_qp(node->xrcd, &attr);
	return PTR_ERR_OR_ZERO(handle->qp);
}

static int create_target(struct xrc_node *node)
{
	struct handle *first = &node->handles[0];
	int err;

	for (int i = 0; i < NODE_HANDLES; i++)
		init_waitqueue_head(&node->handles[i].wait);

	first->qp = sxrc_create_xrc_target(node->xrcd, handle_event, first);
	err = PTR_ERR_OR_ZERO(first->qp);
	for (int i = 1; i < NODE_HANDLES && !err; i++)
		err = open_handle(node, &node->handles[i], first->qp->qp_num);
	return err;
}

/* Closing the last handle destroys the target, so its number no longer opens. */
static int destroy_target(struct xrc_node *node)
{
	u32 qpn = 0;

	for (int i = 0; i < NODE_HANDLES; i++) {
		if (IS_ERR_OR_NULL(node->handles[i].qp))
			continue;
		qpn = node->handles[i].qp->qp_num;
		ib_destroy_qp(node->handles[i].qp);
	}
	return qpn ? expect(open_handle(node, &node->handles[0], qpn) == -EINVAL) : 0;
}

/* The SRQ brings the PD and the CQ that a target does not have. It gets one receive. */
static int create_srq(struct xrc_node *node, int index)
{
	struct ib_sge sge = end_sge(&node->end, (EXAMPLE_RECEIVED + index) * EXAMPLE_SLOT,
				    EXAMPLE_SLOT);
	struct ib_recv_wr wr = {
		.wr_cqe = waiter_arm(&node->received[index]),
		.sg_list = &sge,
		.num_sge = 1,
	};
	struct ib_srq_init_attr attr = {
		.srq_type = IB_SRQT_XRC,
		.attr = { .max_wr = END_DEPTH, .max_sge = 1 },
		.ext = { .cq = node->end.cq, .xrc.xrcd = node->xrcd },
	};

	node->srqs[index] = ib_create_srq(node->end.pd, &attr);
	return PTR_ERR_OR_ZERO(node->srqs[index]) ?: ib_post_srq_recv(node->srqs[index], &wr, NULL);
}

static int create_initiator(struct xrc_node *node)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_XRC_INI,
		.send_cq = node->end.cq,
		.cap = { .max_send_wr = END_DEPTH, .max_send_sge = 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
	};

	node->initiator = ib_create_qp(node->end.pd, &attr);
	return PTR_ERR_OR_ZERO(node->initiator);
}

/* A peer reaches kernel memory only through a fast-registration MR. */
static int create_mr(struct xrc_node *node)
{
	struct scatterlist sg;

	node->mr = ib_alloc_mr(node->end.pd, IB_MR_TYPE_MEM_REG,
			       DIV_ROUND_UP(END_BUFFER_SIZE, PAGE_SIZE));
	if (IS_ERR(node->mr))
		return PTR_ERR(node->mr);

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = node->end.dma;
	sg_dma_len(&sg) = END_BUFFER_SIZE;
	if (ib_map_mr_sg(node->mr, &sg, 1, NULL, PAGE_SIZE) != 1)
		return -EINVAL;
	/* The peer need not learn a kernel address. */
	node->mr->iova = offset_in_page(node->end.dma);
	return 0;
}

static int create_objects(struct xrc_node *node)
{
	int err;

	node->xrcd = ib_alloc_xrcd_user(node->end.device, NULL, NULL);
	err = PTR_ERR_OR_ZERO(node->xrcd);
	for (int i = 0; i < EXAMPLE_SRQS && !err; i++)
		err = create_srq(node, i);
	return err ?: create_target(node) ?: create_initiator(node) ?: create_mr(node);
}

struct xrc_node *node_create(const char *device_name, int gid_index)
{
	struct xrc_node *node = kzalloc(sizeof(*node), GFP_KERNEL);
	int err;

	if (!node)
		return ERR_PTR(-ENOMEM);

	mutex_init(&node->lock);
	err = end_open(&node->end, device_name, gid_index) ?: create_objects(node);
	if (err) {
		node_destroy(node);
		return ERR_PTR(err);
	}
	pattern_fill(node_slot(node, EXAMPLE_READABLE), EXAMPLE_LENGTH, EXAMPLE_READABLE);
	return node;
}

/* An error means that a check failed; the node is gone either way. */
int node_destroy(struct xrc_node *node)
{
	int err = destroy_target(node);

	if (!IS_ERR_OR_NULL(node->initiator))
		ib_destroy_qp(node->initiator);
	if (!IS_ERR_OR_NULL(node->mr))
		ib_dereg_mr(node->mr);
	for (int i = 0; i < EXAMPLE_SRQS; i++) {
		if (!IS_ERR_OR_NULL(node->srqs[i]))
			ib_destroy_srq(node->srqs[i]);
	}
	if (!IS_ERR_OR_NULL(node->xrcd))
		err = expect(!ib_dealloc_xrcd_user(node->xrcd, NULL)) ?: err;
	end_close(&node->end);
	kfree(node);
	return err;
}

/* Any handle will do for querying and modifying. This one is never closed early. */
static struct ib_qp *target(const struct xrc_node *node)
{
	return node->handles[NODE_HANDLES - 1].qp;
}

struct example_address node_address(const struct xrc_node *node)
{
	struct example_address address = {
		.buffer = node->mr->iova,
		.rkey = node->mr->rkey,
		.initiator = node->initiator->qp_num,
		.target = target(node)->qp_num,
	};

	memcpy(address.gid, node->end.gid.raw, sizeof(address.gid));
	for (int i = 0; i < EXAMPLE_SRQS; i++)
		address.srqs[i] = node->srqs[i]->ext.xrc.srq_num;
	return address;
}

/* Registration is local, so it names no SRQ. */
static int register_mr(struct xrc_node *node)
{
	struct ib_reg_wr reg = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = node->mr,
		.key = node->mr->rkey,
		.access = IB_ACCESS_LOCAL_WRITE | END_REMOTE,
	};

	if (node->registered)
		return 0;
	node->registered = true;
	return end_execute(&node->end, node->initiator, &reg.wr, IB_WC_SUCCESS);
}

int node_connect(struct xrc_node *node, struct example_address peer)
{
	node->peer = peer;
	return end_connect(&node->end, node->initiator, peer.gid, peer.target) ?:
	       end_connect(&node->end, target(node), peer.gid, peer.initiator) ?:
	       register_mr(node);
}

/* The creator is nobody special: it can leave, and come back like anyone else. */
int node_hand_over(struct xrc_node *node)
{
	ib_destroy_qp(node->handles[0].qp);
	return open_handle(node, &node->handles[0], target(node)->qp_num);
}

int node_expect_events(struct xrc_node *node)
{
	const unsigned long both = BIT(IB_EVENT_QP_ACCESS_ERR) | BIT(IB_EVENT_QP_LAST_WQE_REACHED);
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;
	int err = 0;

	for (int i = 0; i < NODE_HANDLES && !err; i++) {
		struct handle *handle = &node->handles[i];

		wait_event_timeout(handle->wait, READ_ONCE(handle->events) == both, END_PATIENCE);
		err = expect(handle->events == both) ?:
		      ib_query_qp(handle->qp, &attr, IB_QP_STATE, &init) ?:
		      expect(attr.qp_state == IB_QPS_ERR);
	}
	return err;
}
