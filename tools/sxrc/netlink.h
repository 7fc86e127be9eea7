/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Talking to the module. A failure ends the program, with the kernel's words. */
#ifndef SXRC_TOOL_NETLINK_H
#define SXRC_TOOL_NETLINK_H

#include <rdma/sxrc_netlink.h>

#include "compat/base.h"

struct nl_msg;
struct nlattr;

/* A message's attributes, by type. One that is absent reads as zero or "". */
struct reply {
	struct nlattr *attrs[SXRC_A_MAX + 1];
};

typedef void (*reply_fn)(const struct reply *reply, void *context);

u32 reply_u32(const struct reply *reply, enum sxrc_attribute type);
u64 reply_u64(const struct reply *reply, enum sxrc_attribute type);
const char *reply_string(const struct reply *reply, enum sxrc_attribute type);
void reply_bytes(const struct reply *reply, enum sxrc_attribute type, void *to, size_t size);

/* Whether the module is loaded. */
bool netlink_available(void);

/* @device may be NULL. */
struct nl_msg *request_new(enum sxrc_genl_command command, const char *device);
void request_u32(struct nl_msg *request, enum sxrc_attribute type, u32 value);
void request_string(struct nl_msg *request, enum sxrc_attribute type, const char *value);

/* These free the request, and call @fn, if any, for each reply. */
void request_run(struct nl_msg *request, reply_fn fn, void *context);
void request_dump(struct nl_msg *request, reply_fn fn, void *context);
/* Either of those, for replies that @fn prints: as JSON they make an array. */
void request_list(struct nl_msg *request, bool dump, reply_fn fn, void *context);
/* Does not wait for an answer. */
void request_send(struct nl_msg *request);

/* For messages that come unasked: returns the socket to poll. */
int netlink_listen(void);
void netlink_read(reply_fn fn, void *context);

#endif /* SXRC_TOOL_NETLINK_H */
