// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One-off failures of a QP, a CQ, the port or the device. */
#include <linux/rtnetlink.h>

#include "control/control.h"
#include "verbs/verbs.h"

static int fail_qp(struct genl_info *info, struct sxrc_qp *qp)
{
	enum ib_qp_state state = READ_ONCE(qp->engine.state);

	if (state == IB_QPS_RESET || state == IB_QPS_ERR) {
		GENL_SET_ERR_MSG(info, "the QP is in the reset or the error state");
		return -EINVAL;
	}
	sxrc_qp_fail(qp, SXRC_REASON_INJECTED, "an error was injected");
	return 0;
}

/* As with a real overrun, the CQ's QPs fail when they next complete something. */
static int overrun_cq(struct genl_info *info, struct sxrc_qp *qp, struct sxrc_cq *cq)
{
	if (!cq) {
		GENL_SET_ERR_MSG(info, "the QP has no such CQ");
		return -EINVAL;
	}
	sxrc_device_explain(qp->dev, qp->engine.qpn, SXRC_REASON_CQ_OVERRUN,
			    "QP %u had an overrun injected into its CQ of %d entries",
			    qp->engine.qpn, cq->ibcq.cqe);
	local_bh_disable();
	sxrc_cq_overrun(cq);
	local_bh_enable();
	return 0;
}

static int inject_at_qp(struct genl_info *info, enum sxrc_injection injection, u32 qpn)
{
	struct sxrc_device *dev = sxrc_request_device(info);
	struct sxrc_qp *qp;
	int err;

	if (qpn == SXRC_GSI_QPN) {
		GENL_SET_ERR_MSG(info, "QP 1 belongs to the RDMA core, which cannot recover it");
		return -EINVAL;
	}

	mutex_lock(&dev->qps_lock);
	qp = xa_load(&dev->qps, qpn);
	if (!qp) {
		GENL_SET_ERR_MSG(info, "the device has no such QP");
		err = -ENOENT;
	} else if (injection == SXRC_INJECT_QP_ERROR) {
		err = fail_qp(info, qp);
	} else {
		err = overrun_cq(info, qp, injection == SXRC_INJECT_SEND_CQ_OVERRUN ?
					   qp->send_cq : qp->recv_cq);
	}
	mutex_unlock(&dev->qps_lock);
	return err;
}

static void force_port(struct sxrc_device *dev, bool down)
{
	rtnl_lock();
	dev->port.forced_down = down;
	sxrc_device_refresh(dev);
	rtnl_unlock();
}

/* Unlike a broken adapter, the device serves new QPs afterwards. */
static void fail_device(struct sxrc_device *dev)
{
	struct ib_event event = { .device = &dev->ibdev, .event = IB_EVENT_DEVICE_FATAL };

	sxrc_device_explain(dev, 0, SXRC_REASON_INJECTED, "A fatal device error was injected");
	ib_dispatch_event(&event);
	sxrc_device_fail_qps(dev, SXRC_REASON_INJECTED, "a fatal device error was injected");
}

int sxrc_inject(struct sk_buff *skb, struct genl_info *info)
{
	enum sxrc_injection injection = sxrc_request_u32(info, SXRC_A_INJECTION);
	u32 qpn = sxrc_request_u32(info, SXRC_A_QPN);

	if (!injection) {
		GENL_SET_ERR_MSG(info, "nothing is named to inject");
		return -EINVAL;
	}
	if ((injection < SXRC_INJECT_PORT_DOWN) != !!qpn) {
		GENL_SET_ERR_MSG(info, "a QP goes with errors of QPs and CQs, and with no other");
		return -EINVAL;
	}
	if (qpn)
		return inject_at_qp(info, injection, qpn);

	if (injection == SXRC_INJECT_DEVICE_FATAL)
		fail_device(sxrc_request_device(info));
	else
		force_port(sxrc_request_device(info), injection == SXRC_INJECT_PORT_DOWN);
	return 0;
}
