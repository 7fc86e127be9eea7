// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The table of commands, and what their handlers share. */
#include <linux/rtnetlink.h>

#include "control/control.h"

static struct genl_family family;

#define DEVICE_NAME	{ .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 }

/* These do not fit the 16 bits of NLA_POLICY_RANGE(). */
static struct netlink_range_validation qpn_range = { 1, SXRC_MULTICAST_QPN - 1 };
static struct netlink_range_validation delay_range = { 1, SXRC_FAULT_MAX_DELAY };
static struct netlink_range_validation rate_range = { 1, SXRC_FAULT_RATE_ALL };

static const struct nla_policy device_policy[] = {
	[SXRC_A_DEVICE]		= DEVICE_NAME,
};

static const struct nla_policy set_policy[] = {
	[SXRC_A_DEVICE]		= DEVICE_NAME,
	[SXRC_A_LOOPBACK]	= NLA_POLICY_MAX(NLA_U32, SXRC_LOOPBACK_WIRE),
	[SXRC_A_GSO]		= NLA_POLICY_MAX(NLA_U32, SXRC_GSO_OFF),
	[SXRC_A_RECOVERY]	= NLA_POLICY_MAX(NLA_U32, SXRC_RECOVERY_GO_BACK_N),
};

static const struct nla_policy add_policy[] = {
	[SXRC_A_DEVICE]		= DEVICE_NAME,
	[SXRC_A_QPN]		= NLA_POLICY_FULL_RANGE(NLA_U32, &qpn_range),
	[SXRC_A_ACTION]		= NLA_POLICY_RANGE(NLA_U32, SXRC_FAULT_DROP, SXRC_FAULT_PAGE_DELAY),
	[SXRC_A_DELAY]		= NLA_POLICY_FULL_RANGE(NLA_U32, &delay_range),
	[SXRC_A_NAK]		= NLA_POLICY_MAX(NLA_U32, SXRC_FAULT_NAK_INVALID_RD),
	[SXRC_A_OPCODE_NAME]	= { .type = NLA_NUL_STRING, .len = SXRC_OPCODE_NAME_MAX },
	[SXRC_A_NTH]		= NLA_POLICY_MIN(NLA_U32, 1),
	[SXRC_A_RATE]		= NLA_POLICY_FULL_RANGE(NLA_U32, &rate_range),
	[SXRC_A_SEED]		= { .type = NLA_U32 },
	[SXRC_A_VERB]		= { .type = NLA_NUL_STRING, .len = SXRC_OPCODE_NAME_MAX },
	[SXRC_A_ERRNO]		= NLA_POLICY_RANGE(NLA_U32, 1, SXRC_FAULT_MAX_ERRNO),
};

static const struct nla_policy rule_policy[] = {
	[SXRC_A_DEVICE]		= DEVICE_NAME,
	[SXRC_A_RULE]		= { .type = NLA_U32 },
};

static const struct nla_policy inject_policy[] = {
	[SXRC_A_DEVICE]		= DEVICE_NAME,
	[SXRC_A_QPN]		= NLA_POLICY_FULL_RANGE(NLA_U32, &qpn_range),
	[SXRC_A_INJECTION]	= NLA_POLICY_RANGE(NLA_U32, SXRC_INJECT_QP_ERROR,
						   SXRC_INJECT_DEVICE_FATAL),
};

static const struct nla_policy trace_policy[] = {
	[SXRC_A_DEVICE]		= DEVICE_NAME,
	[SXRC_A_QPN]		= NLA_POLICY_FULL_RANGE(NLA_U32, &qpn_range),
};

/* Release the result with ib_device_put(). */
static struct sxrc_device *find_device(struct net *net, const struct nlattr *name,
				       struct netlink_ext_ack *extack)
{
	struct sxrc_device *found = ERR_PTR(-ENODEV);
	struct net_device *ndev;

	if (!name) {
		NL_SET_ERR_MSG(extack, "no device is named");
		return ERR_PTR(-EINVAL);
	}

	rtnl_lock();
	for_each_netdev(net, ndev) {
		struct sxrc_port *port = sxrc_port_of(ndev);
		struct sxrc_device *dev = port ? sxrc_port_device(port) : NULL;

		if (dev && !nla_strcmp(name, dev->ibdev.name) && ib_device_try_get(&dev->ibdev)) {
			found = dev;
			break;
		}
	}
	rtnl_unlock();

	if (IS_ERR(found))
		NL_SET_ERR_MSG_ATTR(extack, name, "no such sxrc device in this network namespace");
	return found;
}

/* A dump lets go of its device between calls: its reader may never come back. */
struct sxrc_device *sxrc_dump_device(struct netlink_callback *cb)
{
	return find_device(sock_net(cb->skb->sk),
			   nlmsg_find_attr(cb->nlh, GENL_HDRLEN, SXRC_A_DEVICE), cb->extack);
}

/* The family's pre_doit would serve, but its type differs between kernels. */
static int device_request(struct sk_buff *skb, struct genl_info *info)
{
	static int (*const handlers[])(struct sk_buff *skb, struct genl_info *info) = {
		[SXRC_CMD_DEVICE_GET]	= sxrc_device_get,
		[SXRC_CMD_DEVICE_SET]	= sxrc_device_set,
		[SXRC_CMD_FAULT_ADD]	= sxrc_fault_add,
		[SXRC_CMD_FAULT_GET]	= sxrc_fault_get,
		[SXRC_CMD_FAULT_DELETE]	= sxrc_fault_delete,
		[SXRC_CMD_FAULT_FLUSH]	= sxrc_fault_flush,
		[SXRC_CMD_INJECT]	= sxrc_inject,
		[SXRC_CMD_TRACE_START]	= sxrc_stream_start,
	};
	struct sxrc_device *dev;
	int err;

	dev = find_device(genl_info_net(info), info->attrs[SXRC_A_DEVICE], info->extack);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	info->user_ptr[0] = dev;
	err = handlers[info->genlhdr->cmd](skb, info);
	ib_device_put(&dev->ibdev);
	return err;
}

#define COMMAND(name, rules, permission, one, all) {				\
	.cmd = SXRC_CMD_##name, .flags = permission, .doit = one, .dumpit = all,	\
	.policy = rules##_policy, .maxattr = ARRAY_SIZE(rules##_policy) - 1 }

static const struct genl_ops ops[] = {
	COMMAND(DEVICE_GET,  device, 0,		      device_request,	sxrc_device_dump),
	COMMAND(DEVICE_SET,  set,    GENL_ADMIN_PERM, device_request,	NULL),
	COMMAND(FAILURE_GET, device, 0,		      NULL,		sxrc_failure_dump),
	COMMAND(FAULT_ADD,   add,    GENL_ADMIN_PERM, device_request,	NULL),
	COMMAND(FAULT_GET,   rule,   0,		      device_request,	sxrc_fault_dump),
	COMMAND(FAULT_FLUSH, device, GENL_ADMIN_PERM, device_request,	NULL),
	COMMAND(INJECT,      inject, GENL_ADMIN_PERM, device_request,	NULL),
	COMMAND(TRACE_START, trace,  GENL_ADMIN_PERM, device_request,	NULL),
	COMMAND(TRACE_STOP,  device, GENL_ADMIN_PERM, sxrc_stream_stop, NULL),
	COMMAND(FAULT_DELETE, rule,  GENL_ADMIN_PERM, device_request,	NULL),
	COMMAND(XRC_GET,     device, 0,		      NULL,		sxrc_xrc_dump),
};

static struct genl_family family __ro_after_init = {
	.name = SXRC_GENL_NAME,
	.version = SXRC_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

void *sxrc_genl_start(struct sk_buff *skb, u32 portid, u32 seq, int flags, u8 command)
{
	return genlmsg_put(skb, portid, seq, &family, flags, command);
}

void *sxrc_dump_start(struct sk_buff *skb, struct netlink_callback *cb, u8 command)
{
	return sxrc_genl_start(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
			       NLM_F_MULTI, command);
}

/* Finish a message, or take it back if its attributes did not fit. */
int sxrc_genl_end(struct sk_buff *skb, void *header, bool overflowed)
{
	if (overflowed) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

int sxrc_reply(struct genl_info *info, int (*put)(struct sk_buff *skb, const void *object),
	       const void *object)
{
	struct sk_buff *skb = genlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	void *header;

	if (!skb)
		return -ENOMEM;

	header = genlmsg_put_reply(skb, info, &family, 0, info->genlhdr->cmd);
	if (!header || sxrc_genl_end(skb, header, put(skb, object))) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	return genlmsg_reply(skb, info);
}

int __init sxrc_control_init(void)
{
	int err;

	sxrc_stream_init();
	err = genl_register_family(&family);
	if (err)
		sxrc_stream_exit();
	return err;
}

void sxrc_control_exit(void)
{
	genl_unregister_family(&family);
	sxrc_stream_exit();
}
