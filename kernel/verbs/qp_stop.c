// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Stopping a QP that is in use, to read it, change it or fail it. */
#include "runtime/run.h"
#include "verbs/verbs.h"

/* Stop a QP for a verb. Returns NULL, holding nothing, if it has been destroyed. */
struct sxrc_qp *sxrc_ib_qp_stop(struct ib_qp *ibqp)
{
	struct sxrc_ib_qp *handle = to_sxrc_ib_qp(ibqp);

	mutex_lock(&handle->lock);
	if (!handle->qp) {
		mutex_unlock(&handle->lock);
		return NULL;
	}
	sxrc_qp_stop(handle->qp);
	return handle->qp;
}

void sxrc_ib_qp_resume(struct ib_qp *ibqp)
{
	struct sxrc_ib_qp *handle = to_sxrc_ib_qp(ibqp);

	sxrc_qp_resume(handle->qp);
	mutex_unlock(&handle->lock);
}

/* Move a QP in use to the error state, with an event. @cause follows "failed: ". */
void sxrc_qp_fail(struct sxrc_qp *qp, enum sxrc_reason reason, const char *cause)
{
	struct sxrc_engine *e = &qp->engine;

	lockdep_assert_held(&qp->dev->qps_lock);
	sxrc_ib_qp_stop(qp->ibqp);
	sxrc_route_release(&qp->route);
	/* The MAD layer treats an event on its QP as a bug, and goes with the device. */
	if (e->state != IB_QPS_RESET && e->state != IB_QPS_ERR && e->qpn != SXRC_GSI_QPN)
		sxrc_engine_fail(e, sxrc_explain(e, reason, "failed: %s", cause));
	sxrc_ib_qp_resume(qp->ibqp);
}

void sxrc_device_fail_qps(struct sxrc_device *dev, enum sxrc_reason reason, const char *cause)
{
	struct sxrc_qp *qp;
	unsigned long qpn;

	mutex_lock(&dev->qps_lock);
	xa_for_each(&dev->qps, qpn, qp) {
		sxrc_qp_fail(qp, reason, cause);
		cond_resched();
	}
	mutex_unlock(&dev->qps_lock);
}

/* Each QP looks its route up again when it next sends. */
void sxrc_device_release_routes(struct sxrc_device *dev)
{
	struct sxrc_qp *qp;
	unsigned long qpn;

	mutex_lock(&dev->qps_lock);
	xa_for_each(&dev->qps, qpn, qp) {
		sxrc_ib_qp_stop(qp->ibqp);
		sxrc_route_release(&qp->route);
		sxrc_ib_qp_resume(qp->ibqp);
		cond_resched();
	}
	mutex_unlock(&dev->qps_lock);
}
