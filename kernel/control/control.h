/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The generic netlink family; include/rdma/sxrc_netlink.h is its contract. */
#ifndef SXRC_CONTROL_CONTROL_H
#define SXRC_CONTROL_CONTROL_H

#include <net/genetlink.h>
#include <rdma/sxrc_netlink.h>

#include "runtime/device.h"

/* family.c */
int sxrc_control_init(void);
void sxrc_control_exit(void);
void *sxrc_genl_start(struct sk_buff *skb, u32 portid, u32 seq, int flags, u8 command);
int sxrc_genl_end(struct sk_buff *skb, void *header, bool overflowed);
void *sxrc_dump_start(struct sk_buff *skb, struct netlink_callback *cb, u8 command);
struct sxrc_device *sxrc_dump_device(struct netlink_callback *cb);
int sxrc_reply(struct genl_info *info, int (*put)(struct sk_buff *skb, const void *object),
	       const void *object);

/* The device that a request names. It stays registered until the handler returns. */
static inline struct sxrc_device *sxrc_request_device(const struct genl_info *info)
{
	return info->user_ptr[0];
}

/* Attributes whose absence means zero. */
static inline u32 sxrc_request_u32(const struct genl_info *info, enum sxrc_attribute type)
{
	return info->attrs[type] ? nla_get_u32(info->attrs[type]) : 0;
}

static inline int sxrc_put_nonzero(struct sk_buff *skb, enum sxrc_attribute type, u32 value)
{
	return value ? nla_put_u32(skb, type, value) : 0;
}

static inline int sxrc_put_u64(struct sk_buff *skb, enum sxrc_attribute type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, SXRC_A_PAD);
}

/* device.c */
int sxrc_device_get(struct sk_buff *skb, struct genl_info *info);
int sxrc_device_dump(struct sk_buff *skb, struct netlink_callback *cb);
int sxrc_device_set(struct sk_buff *skb, struct genl_info *info);
int sxrc_failure_dump(struct sk_buff *skb, struct netlink_callback *cb);
int sxrc_put_failure(struct sk_buff *skb, u32 qpn, enum sxrc_reason reason, const char *text);

/* fault.c */
int sxrc_fault_add(struct sk_buff *skb, struct genl_info *info);
int sxrc_fault_get(struct sk_buff *skb, struct genl_info *info);
int sxrc_fault_dump(struct sk_buff *skb, struct netlink_callback *cb);
int sxrc_fault_delete(struct sk_buff *skb, struct genl_info *info);
int sxrc_fault_flush(struct sk_buff *skb, struct genl_info *info);

/* inject.c */
int sxrc_inject(struct sk_buff *skb, struct genl_info *info);

/* xrc.c */
int sxrc_xrc_dump(struct sk_buff *skb, struct netlink_callback *cb);

/* events.c */
int sxrc_events_attach(void);
void sxrc_events_detach(void);

/* stream.c */
int sxrc_stream_start(struct sk_buff *skb, struct genl_info *info);
int sxrc_stream_stop(struct sk_buff *skb, struct genl_info *info);
void sxrc_stream_publish(const struct sxrc_device *dev, u32 qpn, enum sxrc_event_kind kind,
			 int (*put)(struct sk_buff *skb, const void *event), const void *event);
void sxrc_stream_forget(const struct sxrc_device *dev);
void sxrc_stream_init(void);
void sxrc_stream_exit(void);

#endif /* SXRC_CONTROL_CONTROL_H */
