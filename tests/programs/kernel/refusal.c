// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Refusals that only a kernel user can meet. The test then looks for their reasons. */
#include <rdma/sxrc_xrc.h>

#include "pair.h"

/* Counts the calls that do not fail with @error. */
#define REFUSED(result, error)	(failures += !!end_expect((result) == -(error), #result, __func__, __LINE__))
#define NONE(object, error)	REFUSED(PTR_ERR_OR_ZERO(object), error)

static struct ib_qp_init_attr qp_attr(const struct end *end, enum ib_qp_type type)
{
	return (struct ib_qp_init_attr) {
		.qp_type = type,
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
}

static int objects(struct pair *pair)
{
	struct ib_srq_init_attr srq = { .attr.max_wr = 1, .srq_type = IB_SRQT_XRC };
	struct end *end = &pair->client.end;
	struct ib_qp_init_attr init = qp_attr(end, IB_QPT_SMI);
	struct ib_device *device = end->device;
	struct scatterlist sg = {};
	int failures = 0;

	NONE(ib_create_qp(end->pd, &init), EOPNOTSUPP);
	init = qp_attr(end, IB_QPT_RC);
	init.recv_cq = NULL;
	NONE(ib_create_qp(end->pd, &init), EINVAL);
	init.create_flags = IB_QP_CREATE_SCATTER_FCS;
	NONE(ib_create_qp(end->pd, &init), EOPNOTSUPP);

	srq.ext.cq = end->cq;
	NONE(ib_create_srq(end->pd, &srq), EINVAL);
	srq.srq_type = IB_SRQT_TM;
	NONE(ib_create_srq(end->pd, &srq), EOPNOTSUPP);
	NONE(ib_create_cq(device, NULL, NULL, NULL, &((struct ib_cq_init_attr) { .cqe = 1, .flags = 2 })),
	     EOPNOTSUPP);

	NONE(device->ops.get_dma_mr(end->pd, IB_ACCESS_REMOTE_READ), EOPNOTSUPP);
	NONE(ib_alloc_mr(end->pd, IB_MR_TYPE_SG_GAPS, 1), EOPNOTSUPP);
	NONE(ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, 0), EINVAL);
	REFUSED(ib_map_mr_sg(pair->client.mr, &sg, 1, NULL, 3000), EINVAL);
	REFUSED(ib_modify_device(device, IB_DEVICE_MODIFY_SYS_IMAGE_GUID, NULL), EOPNOTSUPP);
	return failures ? -EIO : 0;
}

static int attributes(struct pair *pair)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR + 1, .port_num = 2 };
	struct ib_qp *qp = pair->client.qp;
	int failures = 0;

	/* Past the core, which checks some of them first. */
	REFUSED(qp->device->ops.modify_qp(qp, &attr, IB_QP_STATE, NULL), EINVAL);
	REFUSED(qp->device->ops.modify_qp(qp, &attr, IB_QP_PORT, NULL), EINVAL);
	REFUSED(qp->device->ops.modify_qp(qp, &attr, IB_QP_RATE_LIMIT, NULL), EOPNOTSUPP);
	return failures ? -EIO : 0;
}

static int requests(struct pair *pair)
{
	struct ib_sge sge = end_sge(&pair->client.end, 0, 1024);
	struct ib_send_wr wr = { .opcode = IB_WR_LSO, .sg_list = &sge };
	struct ib_qp_attr reset = { .qp_state = IB_QPS_RESET };
	struct ib_qp *qp = pair->client.qp;
	struct ib_recv_wr receive = {};
	int failures = 0, err;

	REFUSED(ib_post_send(qp, &wr, NULL), EOPNOTSUPP);
	wr.opcode = IB_WR_SEND;
	wr.num_sge = 99;
	REFUSED(ib_post_send(qp, &wr, NULL), EINVAL);
	wr.num_sge = 1;
	wr.send_flags = IB_SEND_INLINE;
	REFUSED(ib_post_send(qp, &wr, NULL), EINVAL);
	wr.send_flags = IB_SEND_IP_CSUM;
	REFUSED(ib_post_send(qp, &wr, NULL), EINVAL);
	while (!(err = ib_post_recv(qp, &receive, NULL)))
		continue;
	REFUSED(err, ENOMEM);

	failures += !!ib_modify_qp(qp, &reset, IB_QP_STATE);
	REFUSED(ib_post_send(qp, &wr, NULL), EINVAL);
	REFUSED(ib_post_recv(qp, &receive, NULL), EINVAL);
	return failures ? -EIO : 0;
}

static int datagrams(struct pair *pair)
{
	union ib_gid group = { .raw = { [10] = 0xff, 0xff, 239, 0, 0, 9 } };
	struct ib_qp_init_attr init = qp_attr(&pair->client.end, IB_QPT_UD);
	struct ib_qp *qp = ib_create_qp(pair->client.end.pd, &init);
	struct ib_ud_wr wr = { .wr.opcode = IB_WR_SEND };
	struct ib_qp_attr attr = { .port_num = 1 };
	int failures = 0;

	if (IS_ERR(qp))
		return PTR_ERR(qp);

	attr.qp_state = IB_QPS_INIT;
	failures += !!ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY);
	attr.qp_state = IB_QPS_RTR;
	failures += !!ib_modify_qp(qp, &attr, IB_QP_STATE);
	attr.qp_state = IB_QPS_RTS;
	failures += !!ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
	REFUSED(ib_post_send(qp, &wr.wr, NULL), EINVAL);

	REFUSED(ib_detach_mcast(qp, &group, 0), EINVAL);
	failures += !!ib_attach_mcast(qp, &group, 0);
	REFUSED(ib_attach_mcast(qp, &group, 0), EEXIST);
	failures += !!ib_detach_mcast(qp, &group, 0);
	ib_destroy_qp(qp);
	return failures ? -EIO : 0;
}

static int in_domain(struct end *end, struct ib_xrcd *xrcd, struct ib_qp *initiator,
		     struct ib_qp *target)
{
	struct ib_srq_init_attr attr = { .attr.max_wr = 1, .srq_type = IB_SRQT_XRC };
	struct ib_qp_init_attr init = qp_attr(end, IB_QPT_RC);
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };
	int failures = !!end_connect(end, initiator, &end->gid, target->qp_num);

	REFUSED(ib_post_send(initiator, &wr, NULL), EINVAL);
	REFUSED(ib_post_send(target, &wr, NULL), EINVAL);

	attr.ext.cq = end->cq;
	attr.ext.xrc.xrcd = xrcd;
	init.srq = ib_create_srq(end->pd, &attr);
	if (IS_ERR(init.srq))
		return PTR_ERR(init.srq);
	NONE(ib_create_qp(end->pd, &init), EINVAL);
	ib_destroy_srq(init.srq);
	return failures ? -EIO : 0;
}

static int xrc(struct pair *pair)
{
	struct end *end = &pair->client.end;
	struct ib_xrcd *xrcd = ib_alloc_xrcd_user(end->device, NULL, NULL);
	struct ib_qp_init_attr init = qp_attr(end, IB_QPT_XRC_INI);
	struct ib_qp *initiator, *target;
	int err;

	if (IS_ERR(xrcd))
		return PTR_ERR(xrcd);

	initiator = ib_create_qp(end->pd, &init);
	target = sxrc_create_xrc_target(xrcd, NULL, NULL);
	err = PTR_ERR_OR_ZERO(initiator) ?: PTR_ERR_OR_ZERO(target) ?:
	      in_domain(end, xrcd, initiator, target);
	if (!IS_ERR(target))
		ib_destroy_qp(target);
	if (!IS_ERR(initiator))
		ib_destroy_qp(initiator);
	ib_dealloc_xrcd_user(xrcd, NULL);
	return err;
}

static const struct test_case cases[] = {
	CASE(objects),
	CASE(attributes),
	CASE(requests),
	CASE(datagrams),
	CASE(xrc),
};

int test_refusals(void)
{
	return run_cases(cases, ARRAY_SIZE(cases));
}
