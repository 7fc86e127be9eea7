// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Counters for "rdma statistic", and a QP's details for "rdma -dd resource".
 *
 * A QP counts into the per-CPU set that it points at: the port's default, or a
 * counter that it is bound to. The pointer changes only while the QP is stopped,
 * so each event is in exactly one set, and the core adds the sets up.
 */
#include <rdma/rdma_netlink.h>

#include "runtime/pipes.h"
#include "verbs/verbs.h"

#define COUNTER_DESC(id, text) \
	[SXRC_COUNT_##id] = { .name = #text },

static const struct rdma_stat_desc descs[] = { SXRC_COUNTERS(COUNTER_DESC) };

struct bound_counter {
	struct sxrc_counts __percpu *counts;
};

static void add_up(struct sxrc_counts __percpu *counts, u64 *sum)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		for (int i = 0; i < SXRC_NUM_COUNTERS; i++)
			sum[i] += READ_ONCE(per_cpu_ptr(counts, cpu)->values[i]);
	}
}

static void report(struct sxrc_counts __percpu *counts, struct rdma_hw_stats *stats)
{
	struct sxrc_counts sum = {};

	/* Other readers may be looking at the old values, which must not dip. */
	add_up(counts, sum.values);
	for (int i = 0; i < SXRC_NUM_COUNTERS; i++)
		WRITE_ONCE(stats->value[i], sum.values[i]);
}

/* The whole port's counts, bound or not. */
void sxrc_stats_total(struct sxrc_device *dev, struct sxrc_counts *total)
{
	struct bound_counter *bound;
	unsigned long id;

	mutex_lock(&dev->counters_lock);
	*total = dev->retired;
	add_up(dev->counts, total->values);
	xa_for_each(&dev->counters, id, bound)
		add_up(bound->counts, total->values);
	mutex_unlock(&dev->counters_lock);
}

static struct rdma_hw_stats *sxrc_alloc_hw_port_stats(struct ib_device *ibdev, u32 port_num)
{
	/* Reading is cheap, so nothing is served from the core's cache. */
	return rdma_alloc_hw_stats_struct(descs, ARRAY_SIZE(descs), 0);
}

static int sxrc_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num,
			     int index)
{
	report(to_sxrc_device(ibdev)->counts, stats);
	return SXRC_NUM_COUNTERS;
}

static struct rdma_hw_stats *sxrc_counter_alloc_stats(struct rdma_counter *counter)
{
	return sxrc_alloc_hw_port_stats(counter->device, counter->port);
}

static struct bound_counter *bound_of(struct rdma_counter *counter)
{
	return xa_load(&to_sxrc_device(counter->device)->counters, counter->id);
}

static int sxrc_counter_update_stats(struct rdma_counter *counter)
{
	struct sxrc_device *dev = to_sxrc_device(counter->device);
	struct bound_counter *bound;

	/* Some kernels let a reader in while they release the counter. */
	mutex_lock(&dev->counters_lock);
	bound = bound_of(counter);
	if (bound)
		report(bound->counts, counter->stats);
	mutex_unlock(&dev->counters_lock);
	return 0;
}

static int create_counter(struct rdma_counter *counter)
{
	struct sxrc_device *dev = to_sxrc_device(counter->device);
	struct bound_counter *bound = kzalloc(sizeof(*bound), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!bound)
		return err;

	bound->counts = alloc_percpu_gfp(struct sxrc_counts, GFP_KERNEL_ACCOUNT);
	if (bound->counts) {
		mutex_lock(&dev->counters_lock);
		err = xa_alloc(&dev->counters, &counter->id, bound, xa_limit_31b, GFP_KERNEL);
		mutex_unlock(&dev->counters_lock);
	}
	if (err) {
		free_percpu(bound->counts);
		kfree(bound);
	}
	return err;
}

static int sxrc_counter_dealloc(struct rdma_counter *counter)
{
	struct sxrc_device *dev = to_sxrc_device(counter->device);
	struct bound_counter *bound;

	mutex_lock(&dev->counters_lock);
	bound = xa_erase(&dev->counters, counter->id);
	add_up(bound->counts, dev->retired.values);
	mutex_unlock(&dev->counters_lock);

	free_percpu(bound->counts);
	kfree(bound);
	return 0;
}

static int sxrc_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp, u32 port)
{
	struct sxrc_qp *qp = sxrc_ib_qp_stop(ibqp);
	int err = 0;

	if (!qp)
		return -EINVAL;

	/* The core checks this too, but under no lock. */
	if (ibqp->counter)
		err = -EINVAL;
	else if (!counter->id)
		err = create_counter(counter);
	if (!err) {
		qp->counter = bound_of(counter)->counts;
		ibqp->counter = counter;
	}
	sxrc_ib_qp_resume(ibqp);
	return err;
}

static int sxrc_counter_unbind_qp(struct ib_qp *ibqp, u32 port)
{
	struct sxrc_qp *qp = sxrc_ib_qp_stop(ibqp);
	int err = ibqp->counter ? 0 : -EINVAL;

	ibqp->counter = NULL;
	if (qp) {
		qp->counter = qp->dev->counts;
		sxrc_ib_qp_resume(ibqp);
	}
	return err;
}

static bool put_pipe(struct sk_buff *msg, const struct sxrc_engine *e)
{
	struct sxrc_pipe_figures figures = sxrc_pipe_figures(&e->share, e->attr.mtu);

	return rdma_nl_put_driver_u32(msg, "window", figures.window) ||
	       rdma_nl_put_driver_u32(msg, "round_trip_us",
				      DIV_ROUND_UP(figures.round_trip, NSEC_PER_USEC)) ||
	       rdma_nl_put_driver_u64(msg, "rate_kbit", div_u64(figures.rate, 1000)) ||
	       rdma_nl_put_driver_u32(msg, "peer_features", figures.features);
}

static int put_protocol_state(struct sk_buff *msg, const struct sxrc_engine *e)
{
	const struct sxrc_requester *r = &e->requester;

	if (e->info->datagram)
		return 0;
	if (rdma_nl_put_driver_u32(msg, "dest_qpn", e->attr.dest_qpn) ||
	    rdma_nl_put_driver_u32(msg, "path_mtu", e->attr.mtu) ||
	    rdma_nl_put_driver_u32(msg, "next_psn", r->next_psn & SXRC_24_BITS) ||
	    rdma_nl_put_driver_u32(msg, "expected_psn", e->responder.expected_psn))
		return -EMSGSIZE;

	return e->info->sequenced &&
	       (rdma_nl_put_driver_u32(msg, "unacked_psn", r->unacked_psn & SXRC_24_BITS) ||
		rdma_nl_put_driver_u32(msg, "msn", e->responder.msn & SXRC_24_BITS) ||
		put_pipe(msg, e) ||
		rdma_nl_put_driver_u32(msg, "retries", r->retries) ||
		rdma_nl_put_driver_u32(msg, "rnr_retries", r->rnr_retries)) ? -EMSGSIZE : 0;
}

static const char * const waits[] = {
	[SXRC_AGAIN] = "turn",
	[SXRC_WAIT_POST] = "post",
	[SXRC_WAIT_WINDOW] = "window",
	[SXRC_WAIT_TIME] = "time",
	[SXRC_WAIT_LINK] = "link",
	[SXRC_WAIT_PAGE] = "page",
	[SXRC_WAIT_VERB] = "verb",
};

static int put_details(struct sk_buff *msg, const struct sxrc_qp *qp)
{
	struct nlattr *table = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);
	int err = table ? put_protocol_state(msg, &qp->engine) : -EMSGSIZE;

	err = err ?: rdma_nl_put_driver_string(msg, "waits_for", waits[qp->schedule.wait]);
	for (int i = 0; i < SXRC_NUM_COUNTERS && !err; i++)
		err = rdma_nl_put_driver_u64(msg, descs[i].name, qp->counts.values[i]);

	if (err)
		nla_nest_cancel(msg, table);
	else
		nla_nest_end(msg, table);
	return err;
}

static int sxrc_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct sxrc_qp *qp = sxrc_ib_qp_stop(ibqp);
	int err;

	if (!qp)
		return 0;
	err = put_details(msg, qp);
	sxrc_ib_qp_resume(ibqp);
	return err;
}

const struct ib_device_ops sxrc_stats_ops = {
	.alloc_hw_port_stats = sxrc_alloc_hw_port_stats,
	.counter_alloc_stats = sxrc_counter_alloc_stats,
	.counter_bind_qp = sxrc_counter_bind_qp,
	.counter_dealloc = sxrc_counter_dealloc,
	.counter_unbind_qp = sxrc_counter_unbind_qp,
	.counter_update_stats = sxrc_counter_update_stats,
	.fill_res_qp_entry = sxrc_fill_res_qp_entry,
	.get_hw_stats = sxrc_get_hw_stats,
};
