// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A device's settings, and its record of failures. */
#include <linux/rtnetlink.h>

#include "control/control.h"
#include "transport/reason.h"

static enum sxrc_port_status port_status(const struct sxrc_port *port)
{
	if (port->forced_down)
		return SXRC_PORT_FORCED_DOWN;
	return port->active ? SXRC_PORT_ACTIVE : SXRC_PORT_DOWN;
}

static int put_device_state(struct sk_buff *skb, const void *object)
{
	const struct sxrc_device *dev = object;

	ASSERT_RTNL();
	return nla_put_string(skb, SXRC_A_DEVICE, dev->ibdev.name) ||
	       nla_put_string(skb, SXRC_A_NETDEV, dev->port.ndev->name) ||
	       nla_put_u32(skb, SXRC_A_PORT, port_status(&dev->port)) ||
	       nla_put_u32(skb, SXRC_A_LOOPBACK,
			   dev->force_wire ? SXRC_LOOPBACK_WIRE : SXRC_LOOPBACK_DIRECT) ||
	       nla_put_u32(skb, SXRC_A_GSO, dev->port.gso) ||
	       nla_put_u32(skb, SXRC_A_RECOVERY,
			   dev->go_back_n ? SXRC_RECOVERY_GO_BACK_N : SXRC_RECOVERY_SELECTIVE) ||
	       nla_put_u32(skb, SXRC_A_FAULT_RULES, READ_ONCE(dev->faults.count));
}

int sxrc_device_get(struct sk_buff *skb, struct genl_info *info)
{
	struct sxrc_device *dev = sxrc_request_device(info);
	int err;

	rtnl_lock();
	err = dev->port.ndev ? sxrc_reply(info, put_device_state, dev) : -ENODEV;
	rtnl_unlock();
	return err;
}

int sxrc_device_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct net_device *ndev;
	long index = 0;

	rtnl_lock();
	for_each_netdev(sock_net(cb->skb->sk), ndev) {
		struct sxrc_port *port = sxrc_port_of(ndev);
		struct sxrc_device *dev = port ? sxrc_port_device(port) : NULL;
		void *header;

		/* One that is still being registered has no name yet. */
		if (!dev || !refcount_read(&dev->ibdev.refcount) || index++ < cb->args[0])
			continue;

		header = sxrc_dump_start(skb, cb, SXRC_CMD_DEVICE_GET);
		if (!header || sxrc_genl_end(skb, header, put_device_state(skb, dev)))
			break;
		cb->args[0] = index;
	}
	rtnl_unlock();
	return skb->len;
}

int sxrc_device_set(struct sk_buff *skb, struct genl_info *info)
{
	struct sxrc_device *dev = sxrc_request_device(info);

	rtnl_lock();
	if (info->attrs[SXRC_A_LOOPBACK])
		WRITE_ONCE(dev->force_wire,
			   sxrc_request_u32(info, SXRC_A_LOOPBACK) == SXRC_LOOPBACK_WIRE);
	if (info->attrs[SXRC_A_GSO])
		WRITE_ONCE(dev->port.gso, sxrc_request_u32(info, SXRC_A_GSO));
	if (info->attrs[SXRC_A_RECOVERY])
		WRITE_ONCE(dev->go_back_n,
			   sxrc_request_u32(info, SXRC_A_RECOVERY) == SXRC_RECOVERY_GO_BACK_N);
	rtnl_unlock();
	return 0;
}

int sxrc_put_failure(struct sk_buff *skb, u32 qpn, enum sxrc_reason reason, const char *text)
{
	return sxrc_put_nonzero(skb, SXRC_A_QPN, qpn) || nla_put_u32(skb, SXRC_A_REASON, reason) ||
	       nla_put_string(skb, SXRC_A_REASON_NAME, sxrc_reasons[reason].name) ||
	       nla_put_string(skb, SXRC_A_TEXT, text);
}

static int put_note(struct sk_buff *skb, const struct sxrc_note *note)
{
	return nla_put_string(skb, SXRC_A_NOTE, note->text) ||
	       sxrc_put_nonzero(skb, SXRC_A_PID, note->pid) ||
	       (note->time && sxrc_put_u64(skb, SXRC_A_GONE_TIME, note->time));
}

static int put_entry(struct sk_buff *skb, const struct sxrc_log_entry *entry)
{
	return sxrc_put_u64(skb, SXRC_A_TIME, entry->time) ||
	       sxrc_put_u64(skb, SXRC_A_COUNT, entry->repeats + 1ULL) ||
	       sxrc_put_failure(skb, entry->qpn, entry->reason, entry->text) ||
	       (*entry->note.text && put_note(skb, &entry->note));
}

/* Addresses, keys and processes are for their own user, and for those who could trace them. */
static void withhold_secrets(struct sxrc_log_entry *entry, const struct sk_buff *request)
{
	if (netlink_capable(request, CAP_NET_ADMIN))
		return;
	if (!uid_eq(entry->note.user, current_euid()))
		*entry->note.text = '\0';
	if (!uid_valid(entry->user) || uid_eq(entry->user, current_euid()))
		return;
	snprintf(entry->text, sizeof(entry->text),
		 "QP %u belongs to another user, so the details are withheld", entry->qpn);
}

struct failure_dump {
	u64 position;
	u32 sent;
};

int sxrc_failure_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct failure_dump *dump = (struct failure_dump *)cb->ctx;
	struct sxrc_device *dev = sxrc_dump_device(cb);
	u64 position = dump->position;
	struct sxrc_log_entry entry;

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	/* The limit ends a dump even if failures come faster than it is read. */
	while (dump->sent < SXRC_LOG_ENTRIES && sxrc_log_read(&dev->log, &position, &entry)) {
		void *header = sxrc_dump_start(skb, cb, SXRC_CMD_FAILURE_GET);

		withhold_secrets(&entry, cb->skb);
		if (!header || sxrc_genl_end(skb, header, put_entry(skb, &entry)))
			break;
		dump->position = position;
		dump->sent++;
	}
	ib_device_put(&dev->ibdev);
	return skb->len;
}
