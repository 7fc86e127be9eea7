// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Faults on purpose, through the module's generic netlink family. This uses only the
 * core of libnl, which libibverbs has loaded anyway.
 */
#include <errno.h>
#include <linux/genetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <string.h>

#include <rdma/sxrc_netlink.h>

#include "sxrc.h"

#define SAME(a, b) _Static_assert((int)SXRCDV_##a == (int)SXRC_##b, #a)

SAME(FAULT_PAGE_DELAY, FAULT_PAGE_DELAY);
SAME(NAK_INVALID_RD, FAULT_NAK_INVALID_RD);
SAME(INJECT_DEVICE_FATAL, INJECT_DEVICE_FATAL);

/* A request, and then its reply. The first error sticks, and end() returns it. */
struct call {
	struct nl_msg *request;
	struct nlmsghdr *reply;
	int err;
};

static void put(struct call *c, int type, const void *data, size_t size)
{
	if (!c->err && nla_put(c->request, type, size, data))
		c->err = ENOMEM;
}

static void put_nonzero(struct call *c, int type, uint32_t value)
{
	if (value)
		put(c, type, &value, sizeof(value));
}

static void get(struct call *c, int type, void *data, int size)
{
	struct nlattr *attr = c->err ? NULL : nlmsg_find_attr(c->reply, GENL_HDRLEN, type);

	if (!c->err && nla_memcpy(data, attr, size) != size)
		c->err = EPROTO;
}

static struct call begin(uint8_t command, int name_type, const char *name)
{
	struct genlmsghdr header = { .cmd = command, .version = SXRC_GENL_VERSION };
	struct call c = { .request = nlmsg_alloc() };

	if (!c.request || nlmsg_append(c.request, &header, sizeof(header), NLMSG_ALIGNTO))
		c.err = ENOMEM;
	put(&c, name_type, name, strlen(name) + 1);
	return c;
}

/* Each call has its own socket, so it is of the caller's namespace and privilege now. */
static void exchange(struct call *c, uint16_t family)
{
	struct sockaddr_nl kernel;
	struct nl_sock *sock;

	if (c->err)
		return;

	nlmsg_hdr(c->request)->nlmsg_type = family;
	sock = nl_socket_alloc();
	/* Where there is a reply, it comes before the acknowledgment. */
	if (!sock || nl_connect(sock, NETLINK_GENERIC) || nl_send_auto(sock, c->request) < 0 ||
	    nl_recv(sock, &kernel, (unsigned char **)&c->reply, NULL) <= 0)
		c->err = errno ?: EIO;
	else if (c->reply->nlmsg_type == NLMSG_ERROR)
		c->err = -((struct nlmsgerr *)nlmsg_data(c->reply))->error;
	nl_socket_free(sock);
}

static int end(struct call *c)
{
	nlmsg_free(c->request);
	free(c->reply);
	/* A policy's verdict on a value is EINVAL to those who use verbs. */
	return c->err == ERANGE ? EINVAL : c->err;
}

static struct call begin_request(struct ibv_context *context, uint8_t command)
{
	if (!context)
		return (struct call) { .err = EINVAL };
	if (!sxrc_owns_context(context))
		return (struct call) { .err = EOPNOTSUPP };
	return begin(command, SXRC_A_DEVICE, ibv_get_device_name(context->device));
}

static void send_request(struct call *c)
{
	struct call lookup;
	uint16_t family = 0;

	if (c->err)
		return;

	lookup = begin(CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, SXRC_GENL_NAME);
	exchange(&lookup, GENL_ID_CTRL);
	get(&lookup, CTRL_ATTR_FAMILY_ID, &family, sizeof(family));
	c->err = end(&lookup);
	if (c->err == ENOENT)
		c->err = ENODEV;
	exchange(c, family);
}

static int check_fault_attr(const struct sxrcdv_fault_attr *attr)
{
	if (attr->comp_mask & ~(uint64_t)SXRCDV_FAULT_ATTR_VERB || attr->reserved)
		return EOPNOTSUPP;
	if (attr->comp_mask && (!attr->verb || strlen(attr->verb) > SXRC_OPCODE_NAME_MAX))
		return EINVAL;
	if (attr->opcode && (!*attr->opcode || strlen(attr->opcode) > SXRC_OPCODE_NAME_MAX))
		return EINVAL;
	return 0;
}

int sxrcdv_add_fault(struct ibv_context *context, const struct sxrcdv_fault_attr *attr,
		     uint32_t *rule)
{
	struct call c;

	if (!attr)
		return EINVAL;

	c = begin_request(context, SXRC_CMD_FAULT_ADD);
	c.err = c.err ?: check_fault_attr(attr);
	if (c.err)
		return end(&c);

	put_nonzero(&c, SXRC_A_ACTION, attr->action);
	put_nonzero(&c, SXRC_A_DELAY, attr->delay_ms);
	if (attr->action == SXRCDV_FAULT_NAK || attr->nak)
		put(&c, SXRC_A_NAK, &attr->nak, sizeof(attr->nak));
	put_nonzero(&c, SXRC_A_QPN, attr->qp_num);
	if (attr->opcode)
		put(&c, SXRC_A_OPCODE_NAME, attr->opcode, strlen(attr->opcode) + 1);
	if (attr->comp_mask & SXRCDV_FAULT_ATTR_VERB) {
		put(&c, SXRC_A_VERB, attr->verb, strlen(attr->verb) + 1);
		put_nonzero(&c, SXRC_A_ERRNO, attr->error);
	}
	put_nonzero(&c, SXRC_A_NTH, attr->nth);
	put_nonzero(&c, SXRC_A_RATE, attr->rate_ppm);
	put_nonzero(&c, SXRC_A_SEED, attr->seed);

	send_request(&c);
	if (rule)
		get(&c, SXRC_A_RULE, rule, sizeof(*rule));
	return end(&c);
}

int sxrcdv_query_fault(struct ibv_context *context, uint32_t rule,
		       struct sxrcdv_fault_counts *counts, size_t length)
{
	struct sxrcdv_fault_counts result;
	struct call c;

	if (!counts)
		return EINVAL;

	c = begin_request(context, SXRC_CMD_FAULT_GET);
	put_nonzero(&c, SXRC_A_RULE, rule);
	send_request(&c);
	get(&c, SXRC_A_MATCHED, &result.matched, sizeof(result.matched));
	get(&c, SXRC_A_HITS, &result.hits, sizeof(result.hits));
	if (!c.err)
		sxrc_copy_extensible(counts, length, &result, sizeof(result));
	return end(&c);
}

int sxrcdv_delete_fault(struct ibv_context *context, uint32_t rule)
{
	struct call c = begin_request(context, SXRC_CMD_FAULT_DELETE);

	put_nonzero(&c, SXRC_A_RULE, rule);
	send_request(&c);
	return end(&c);
}

int sxrcdv_flush_faults(struct ibv_context *context)
{
	struct call c = begin_request(context, SXRC_CMD_FAULT_FLUSH);

	send_request(&c);
	return end(&c);
}

int sxrcdv_inject(struct ibv_context *context, enum sxrcdv_injection injection, uint32_t qp_num)
{
	struct call c = begin_request(context, SXRC_CMD_INJECT);

	put_nonzero(&c, SXRC_A_INJECTION, injection);
	put_nonzero(&c, SXRC_A_QPN, qp_num);
	send_request(&c);
	return end(&c);
}
