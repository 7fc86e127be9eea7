// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Streams of trace events, one for each socket that asked.
 *
 * Events arise in any context, so they wait in the stream's queue for a worker,
 * which in turn waits for room in the socket. Only a full queue loses events,
 * and the reader is told how many, at the place where they are missing.
 *
 * A stream knows its reader by the socket itself. A port ID would not do: it is
 * anyone's from the moment that its socket starts to close.
 */
#include <net/sock.h>

#include "control/control.h"

#define MAX_QUEUED	16384
#define MAX_STREAMS	16
#define EVENT_SIZE	384
#define RETRY_DELAY	msecs_to_jiffies(10)

struct stream {
	struct list_head node;
	struct sock *reader;
	u32 portid;			/* only for the messages' headers */
	u32 qpn;			/* zero for all */
	struct delayed_work work;

	spinlock_t lock;		/* guards the rest */
	const struct sxrc_device *dev;	/* only compared; NULL once ended */
	struct sk_buff_head queue;
	u64 lost;			/* since the last event in the queue */
	bool owes_end;
};

static DEFINE_MUTEX(streams_lock);	/* guards changes; probes read under RCU */
static LIST_HEAD(streams);
static unsigned int stream_count;

static bool enqueue(struct stream *stream, enum sxrc_event_kind kind,
		    int (*put)(struct sk_buff *skb, const void *event), const void *event)
{
	struct sk_buff *skb;
	void *header;

	lockdep_assert_held(&stream->lock);
	if (skb_queue_len(&stream->queue) >= MAX_QUEUED)
		return false;
	skb = genlmsg_new(EVENT_SIZE, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return false;

	header = sxrc_genl_start(skb, stream->portid, 0, 0, SXRC_CMD_TRACE_EVENT);
	if (!header || nla_put_u32(skb, SXRC_A_EVENT, kind) ||
	    sxrc_put_u64(skb, SXRC_A_TIME, ktime_get_real_ns()) || (put && put(skb, event))) {
		nlmsg_free(skb);
		return false;
	}
	genlmsg_end(skb, header);
	__skb_queue_tail(&stream->queue, skb);
	return true;
}

static int put_lost(struct sk_buff *skb, const void *count)
{
	return sxrc_put_u64(skb, SXRC_A_COUNT, *(const u64 *)count);
}

/* Returns whether the reader will know of all losses so far. */
static bool report_losses(struct stream *stream)
{
	if (stream->lost && enqueue(stream, SXRC_EVENT_LOST, put_lost, &stream->lost))
		stream->lost = 0;
	return !stream->lost;
}

/* Any context. @put adds the attributes that describe @event. */
void sxrc_stream_publish(const struct sxrc_device *dev, u32 qpn, enum sxrc_event_kind kind,
			 int (*put)(struct sk_buff *skb, const void *event), const void *event)
{
	struct stream *stream;
	unsigned long flags;

	rcu_read_lock();
	list_for_each_entry_rcu(stream, &streams, node) {
		if (READ_ONCE(stream->dev) != dev || (stream->qpn && stream->qpn != qpn))
			continue;

		spin_lock_irqsave(&stream->lock, flags);
		/* After a loss, let the reader catch up: gaps are then few. */
		if (stream->dev && (stream->lost || !enqueue(stream, kind, put, event)))
			stream->lost++;
		spin_unlock_irqrestore(&stream->lock, flags);
		schedule_delayed_work(&stream->work, 1);
	}
	rcu_read_unlock();
}

/* Returns NULL if there is nothing to send, and an error if memory is short. */
static struct sk_buff *next_message(struct stream *stream)
{
	struct sk_buff *skb;

	spin_lock_irq(&stream->lock);
	if (skb_queue_empty(&stream->queue) && report_losses(stream) && stream->owes_end)
		stream->owes_end = !enqueue(stream, SXRC_EVENT_END, NULL, NULL);
	skb = __skb_dequeue(&stream->queue);
	if (!skb && (stream->lost || stream->owes_end))
		skb = ERR_PTR(-ENOMEM);
	spin_unlock_irq(&stream->lock);
	return skb;
}

static void deliver(struct work_struct *work)
{
	struct stream *stream = container_of(work, struct stream, work.work);
	struct sk_buff *skb;

	while (!IS_ERR_OR_NULL(skb = next_message(stream))) {
		if (__sock_queue_rcv_skb(stream->reader, skb)) {
			spin_lock_irq(&stream->lock);
			__skb_queue_head(&stream->queue, skb);
			spin_unlock_irq(&stream->lock);
			break;
		}
		cond_resched();
	}
	if (skb)
		schedule_delayed_work(&stream->work, RETRY_DELAY);
}

static struct stream *find_stream(const struct sock *reader)
{
	struct stream *stream;

	lockdep_assert_held(&streams_lock);
	list_for_each_entry(stream, &streams, node) {
		if (stream->reader == reader)
			return stream;
	}
	return NULL;
}

static int add_stream(struct genl_info *info, struct stream *stream)
{
	int err;

	if (find_stream(stream->reader)) {
		GENL_SET_ERR_MSG(info, "this socket has had its trace");
		return -EALREADY;
	}
	if (stream_count == MAX_STREAMS) {
		GENL_SET_ERR_MSG(info, "too many traces are running");
		return -EBUSY;
	}
	err = stream_count ? 0 : sxrc_events_attach();
	if (err) {
		GENL_SET_ERR_MSG(info, "cannot attach to tracepoints (is CONFIG_TRACEPOINTS set?)");
		return err;
	}
	sock_hold(stream->reader);
	stream_count++;
	list_add_rcu(&stream->node, &streams);
	return 0;
}

int sxrc_stream_start(struct sk_buff *skb, struct genl_info *info)
{
	struct stream *stream = kzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	int err;

	if (!stream)
		return -ENOMEM;

	stream->reader = NETLINK_CB(skb).sk;
	stream->portid = info->snd_portid;
	stream->qpn = sxrc_request_u32(info, SXRC_A_QPN);
	stream->dev = sxrc_request_device(info);
	spin_lock_init(&stream->lock);
	__skb_queue_head_init(&stream->queue);
	INIT_DELAYED_WORK(&stream->work, deliver);

	mutex_lock(&streams_lock);
	err = add_stream(info, stream);
	mutex_unlock(&streams_lock);
	if (err)
		kfree(stream);
	return err;
}

/* What is queued still goes out, and the end follows it. */
static void end_stream(struct stream *stream)
{
	unsigned long flags;

	spin_lock_irqsave(&stream->lock, flags);
	if (stream->dev)
		stream->owes_end = true;
	WRITE_ONCE(stream->dev, NULL);
	spin_unlock_irqrestore(&stream->lock, flags);
	schedule_delayed_work(&stream->work, 0);
}

int sxrc_stream_stop(struct sk_buff *skb, struct genl_info *info)
{
	struct stream *stream;

	mutex_lock(&streams_lock);
	stream = find_stream(NETLINK_CB(skb).sk);
	if (stream)
		end_stream(stream);
	mutex_unlock(&streams_lock);
	return stream ? 0 : -ENOENT;
}

/* Any context. @dev is about to be freed. */
void sxrc_stream_forget(const struct sxrc_device *dev)
{
	struct stream *stream;

	rcu_read_lock();
	list_for_each_entry_rcu(stream, &streams, node) {
		if (READ_ONCE(stream->dev) == dev)
			end_stream(stream);
	}
	rcu_read_unlock();
}

static void remove_stream(struct stream *stream)
{
	lockdep_assert_held(&streams_lock);
	list_del_rcu(&stream->node);
	if (!--stream_count)
		sxrc_events_detach();
	synchronize_rcu();
	cancel_delayed_work_sync(&stream->work);
	__skb_queue_purge(&stream->queue);
	sock_put(stream->reader);
	kfree(stream);
}

static int socket_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;
	struct stream *stream, *next;

	if (event != NETLINK_URELEASE || socket->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;

	mutex_lock(&streams_lock);
	list_for_each_entry_safe(stream, next, &streams, node) {
		if (sock_flag(stream->reader, SOCK_DEAD))
			remove_stream(stream);
	}
	mutex_unlock(&streams_lock);
	return NOTIFY_OK;
}

static struct notifier_block socket_notifier = { .notifier_call = socket_event };

void sxrc_stream_init(void)
{
	netlink_register_notifier(&socket_notifier);
}

/* The devices are gone, so each stream has ended. Readers get a last chance to hear. */
void sxrc_stream_exit(void)
{
	struct stream *stream, *next;

	mutex_lock(&streams_lock);
	list_for_each_entry_safe(stream, next, &streams, node) {
		flush_delayed_work(&stream->work);
		remove_stream(stream);
	}
	mutex_unlock(&streams_lock);
	netlink_unregister_notifier(&socket_notifier);
}
