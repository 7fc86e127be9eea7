// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/random.h>

#include "runtime/pipes.h"
#include "runtime/trace.h"
#include "transport/env.h"

/* To HELLOs, in a second. Whoever gets none asks again. */
#define MAX_REPLIES 10000

/* The addresses come first, so that a HELLO can find the pipes of all classes. */
struct ends {
	u8 local[SXRC_GID_SIZE];
	u8 remote[SXRC_GID_SIZE];
	u64 netns;
	int ifindex;
	u16 traffic_class;
	u16 priority;
};

struct entry {
	struct sxrc_pipe pipe;
	spinlock_t lock;		/* guards the pipe, and the shares' part in it */

	/* Under the device's pipes_lock. */
	struct rb_node node;
	struct ends key;
	u32 shares;
};

static struct entry *entry_of(const struct sxrc_share *share)
{
	return container_of(sxrc_pipe_of(share), struct entry, pipe);
}

static struct ends key_of(const struct sxrc_path *path)
{
	struct ends key = {
		.netns = path->netns,
		.ifindex = path->ifindex,
		.traffic_class = path->traffic_class & ~SXRC_ECN_BITS,
		.priority = path->priority,
	};

	memcpy(key.local, path->local, SXRC_GID_SIZE);
	memcpy(key.remote, path->remote, SXRC_GID_SIZE);
	return key;
}

static int compare(const void *key, const struct rb_node *node)
{
	return memcmp(key, &rb_entry(node, struct entry, node)->key, sizeof(struct ends));
}

static int compare_ends(const void *key, const struct rb_node *node)
{
	return memcmp(key, &rb_entry(node, struct entry, node)->key,
		      offsetof(struct ends, traffic_class));
}

static bool precedes(struct rb_node *a, const struct rb_node *b)
{
	return compare(&rb_entry(a, struct entry, node)->key, b) < 0;
}

static struct entry *find_or_add(struct sxrc_device *dev, const struct ends *key)
{
	struct rb_node *node = rb_find(key, &dev->pipes, compare);
	struct entry *entry;

	if (node)
		return rb_entry(node, struct entry, node);

	entry = kzalloc(sizeof(*entry), GFP_ATOMIC | __GFP_NOWARN);
	if (!entry)
		return NULL;
	sxrc_pipe_init(&entry->pipe);
	spin_lock_init(&entry->lock);
	entry->key = *key;
	rb_add(&entry->node, &dev->pipes, precedes);
	return entry;
}

static bool is_own_address(struct sxrc_port *port, const u8 *address)
{
	const struct sxrc_gid *gid;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(gid, &port->gids, node)
		found |= !memcmp(gid->address, address, SXRC_GID_SIZE);
	rcu_read_unlock();
	return found;
}

bool sxrc_env_find_pipe(struct sxrc_engine *e, const struct sxrc_path *path,
			struct sxrc_share *share)
{
	struct sxrc_device *dev = sxrc_engine_qp(e)->dev;
	struct ends key = key_of(path);
	struct entry *entry;

	spin_lock_bh(&dev->pipes_lock);
	entry = find_or_add(dev, &key);
	if (entry) {
		entry->shares++;
		spin_lock(&entry->lock);
		entry->pipe.window.clock_offset = ktime_mono_to_real(0);
		sxrc_hello_doubt(&entry->pipe);
		spin_unlock(&entry->lock);
	}
	spin_unlock_bh(&dev->pipes_lock);
	if (!entry)
		return false;

	share->pipe = &entry->pipe.notice;
	/* Only a route can tell for sure, and the first packet will look one up. */
	share->own = is_own_address(&dev->port, path->remote);
	share->direct = share->own && !READ_ONCE(dev->force_wire);
	return true;
}

void sxrc_env_leave_pipe(struct sxrc_engine *e, struct sxrc_share *share)
{
	struct sxrc_device *dev = sxrc_engine_qp(e)->dev;
	struct entry *entry = entry_of(share);

	spin_lock_bh(&dev->pipes_lock);
	if (!--entry->shares) {
		rb_erase(&entry->node, &dev->pipes);
		kfree(entry);
	}
	spin_unlock_bh(&dev->pipes_lock);
}

void sxrc_env_settle(struct sxrc_engine *e, struct sxrc_share *share, u32 flight,
		     struct sxrc_demand demand)
{
	struct entry *entry = entry_of(share);
	u32 window = share->window;

	spin_lock_bh(&entry->lock);
	/* Another CPU, or a verb, may have a later or an earlier idea of the time. */
	entry->pipe.now = max(entry->pipe.now, e->now);
	sxrc_pipe_settle(share, flight, demand, entry->pipe.now);
	spin_unlock_bh(&entry->lock);
	if (trace_sxrc_window_enabled() && share->window != window) {
		struct sxrc_pipe_figures figures = sxrc_pipe_figures(share, min(e->attr.mtu, e->link_mtu));

		trace_sxrc_window(sxrc_engine_qp(e), &figures);
	}
}

/* A share leaves the queue under the pipe's lock, so its QP is still there. */
void sxrc_env_wake_granted(struct sxrc_engine *settling, struct sxrc_engine *e)
{
	struct sxrc_run *run = sxrc_engine_qp(settling)->owner;

	/* Pairs with the exchange by which an RDM QP begins to look for its grants. */
	smp_mb__before_atomic();
	atomic_inc(&e->grants);
	if (e == settling)
		return;
	/* One call can grant to a whole window's worth of QPs. The workers take what a run cannot. */
	if (run && --run->turns.budget <= 0)
		run = NULL;
	sxrc_qp_wake(run, container_of(e, struct sxrc_qp, engine), SXRC_WAKE_OTHER);
}

struct sxrc_pipe_figures sxrc_pipe_figures(const struct sxrc_share *share, u32 mtu)
{
	struct sxrc_pipe_figures figures;
	struct entry *entry;
	u32 size;

	if (!sxrc_share_is_controlled(share)) {
		figures.round_trip = share->round_trip.mean;
		figures.features = 0;
		size = SXRC_DIRECT_WINDOW * SXRC_PACKET;
	} else {
		entry = entry_of(share);
		spin_lock_bh(&entry->lock);
		figures.round_trip = entry->pipe.window.round_trip.mean ?: share->round_trip.mean;
		figures.features = entry->pipe.notice.features;
		size = entry->pipe.window.size;
		spin_unlock_bh(&entry->lock);
	}
	figures.window = max(size / SXRC_PACKET, 1U);
	figures.rate = figures.round_trip ?
		div_u64((u64)size * mtu * BITS_PER_BYTE / SXRC_PACKET * NSEC_PER_SEC, figures.round_trip) : 0;
	return figures;
}

static u32 own_features(const struct sxrc_device *dev)
{
	return sxrc_hello_features(READ_ONCE(dev->go_back_n));
}

/*
 * It has a route and a batch of its own, as it belongs to no QP. Out of a veth, a HELLO goes
 * twice in one block, for the peer to say whether that arrives whole.
 */
static void send_hello(struct sxrc_device *dev, const struct sxrc_path *path, struct sxrc_packet p)
{
	struct sxrc_manner manner = { .form = SXRC_FORM_BLOCK };
	struct sxrc_descriptor d = { .packet = p, .path = path };
	struct sxrc_batch batch = {};
	struct sxrc_route route = {};

	if (!sxrc_route_update(&route, &dev->port, path, SXRC_HELLO_QPN, SXRC_HELLO_QPN) &&
	    !sxrc_udp_is_congested(&route)) {
		d.more = p.opcode == SXRC_HELLO && route.veth &&
			 READ_ONCE(dev->port.gso) == SXRC_GSO_AUTO;
		if (d.more)
			sxrc_udp_send(&batch, &route, &d, manner);
		d.more = false;
		sxrc_udp_send(&batch, &route, &d, manner);
	}
	sxrc_route_release(&route);
}

void sxrc_pipes_ask(struct sxrc_qp *qp, const struct sxrc_descriptor *d)
{
	struct entry *entry = entry_of(d->share);
	struct sxrc_packet hello;
	bool due;

	spin_lock(&entry->lock);
	due = sxrc_hello_ask(&entry->pipe, &hello, own_features(qp->dev), get_random_u64(),
			     qp->engine.now);
	spin_unlock(&entry->lock);
	if (due)
		send_hello(qp->dev, d->path, hello);
}

void sxrc_pipes_init(struct sxrc_device *dev)
{
	spin_lock_init(&dev->pipes_lock);
	ratelimit_state_init(&dev->hello_replies, HZ / 10, MAX_REPLIES / 10);
	ratelimit_set_flags(&dev->hello_replies, RATELIMIT_MSG_ON_RELEASE);
}

void sxrc_pipes_hear(struct sxrc_device *dev, const struct sxrc_arrival *arrival)
{
	u32 features = own_features(dev) | (arrival->in_block ? SXRC_FEATURE_BLOCKS : 0);
	const struct sxrc_descriptor *d = arrival->desc;
	struct sxrc_path back = *d->path;
	struct ends key = key_of(d->path);
	struct rb_node *node;

	spin_lock(&dev->pipes_lock);
	rb_for_each(node, &key, &dev->pipes, compare_ends) {
		struct entry *entry = rb_entry(node, struct entry, node);

		spin_lock(&entry->lock);
		sxrc_hello_hear(&entry->pipe, &d->packet);
		spin_unlock(&entry->lock);
	}
	spin_unlock(&dev->pipes_lock);

	/* A reply is no larger than its HELLO, and costs no memory. */
	if (d->packet.opcode != SXRC_HELLO || !__ratelimit(&dev->hello_replies))
		return;
	sxrc_path_for_reply(&back);
	send_hello(dev, &back, sxrc_hello_reply(&d->packet, features));
}
