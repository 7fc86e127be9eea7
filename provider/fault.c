// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Faults on purpose. These calls speak the module's generic netlink family by
 * hand, so that the provider needs no library but libibverbs.
 */
#include <errno.h>
#include <linux/genetlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <rdma/sxrc_netlink.h>

#include "sxrc.h"

#define SAME(a, b) _Static_assert((int)SXRCDV_##a == (int)SXRC_##b, #a)

SAME(FAULT_NAK, FAULT_NAK);
SAME(NAK_INVALID_RD, FAULT_NAK_INVALID_RD);
SAME(INJECT_DEVICE_FATAL, INJECT_DEVICE_FATAL);

#define HEADERS_SIZE NLMSG_LENGTH(GENL_HDRLEN)

/* A request, and then its reply. Every request here is far smaller. */
union message {
	struct {
		struct nlmsghdr header;
		union {
			struct genlmsghdr generic;
			int error;
		};
	};
	char bytes[2048];
};

static void put(union message *m, uint16_t type, const void *data, size_t size)
{
	struct nlattr attr = { .nla_len = NLA_HDRLEN + size, .nla_type = type };

	memcpy(m->bytes + m->header.nlmsg_len, &attr, sizeof(attr));
	memcpy(m->bytes + m->header.nlmsg_len + NLA_HDRLEN, data, size);
	m->header.nlmsg_len += NLA_ALIGN(attr.nla_len);
}

static void put_nonzero(union message *m, uint16_t type, uint32_t value)
{
	if (value)
		put(m, type, &value, sizeof(value));
}

static int get(const union message *m, uint16_t type, void *data, size_t size)
{
	struct nlattr attr;

	for (size_t at = HEADERS_SIZE; at + NLA_HDRLEN + size <= m->header.nlmsg_len;
	     at += NLA_ALIGN(attr.nla_len)) {
		memcpy(&attr, m->bytes + at, sizeof(attr));
		if (attr.nla_len < NLA_HDRLEN)
			break;
		if (attr.nla_type == type && attr.nla_len == NLA_HDRLEN + size) {
			memcpy(data, m->bytes + at + NLA_HDRLEN, size);
			return 0;
		}
	}
	return EPROTO;
}

static void begin(union message *m, uint8_t command, uint16_t name_type, const char *name)
{
	memset(m, 0, sizeof(*m));
	m->header.nlmsg_len = HEADERS_SIZE;
	m->header.nlmsg_flags = NLM_F_REQUEST;
	m->generic.cmd = command;
	m->generic.version = SXRC_GENL_VERSION;
	put(m, name_type, name, strlen(name) + 1);
}

/* The kernel has answered by the time that send() returns. */
static int exchange(int fd, uint16_t family, union message *m)
{
	m->header.nlmsg_type = family;
	if (send(fd, m, m->header.nlmsg_len, 0) < 0 || recv(fd, m, sizeof(*m), MSG_DONTWAIT) < 0)
		return errno;
	if (m->header.nlmsg_len > sizeof(*m))
		m->header.nlmsg_len = sizeof(*m);
	return m->header.nlmsg_type == NLMSG_ERROR ? -m->error : 0;
}

/* A socket for each call: it is of the caller's namespace and privilege now. */
static int call(union message *m)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	union message lookup;
	uint16_t family = 0;
	int err;

	if (fd < 0)
		return errno;

	begin(&lookup, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, SXRC_GENL_NAME);
	err = exchange(fd, GENL_ID_CTRL, &lookup) ?:
	      get(&lookup, CTRL_ATTR_FAMILY_ID, &family, sizeof(family));
	if (err == ENOENT)
		err = ENODEV;

	/* Where there is a reply, it comes before the acknowledgment. */
	m->header.nlmsg_flags |= NLM_F_ACK;
	err = err ?: exchange(fd, family, m);
	close(fd);
	return err;
}

static int begin_request(union message *m, struct ibv_context *context, uint8_t command)
{
	if (!context)
		return EINVAL;
	if (!sxrc_owns_context(context))
		return EOPNOTSUPP;
	begin(m, command, SXRC_A_DEVICE, ibv_get_device_name(context->device));
	return 0;
}

/* A policy's verdict on a value is EINVAL to those who use verbs. */
static int call_checked(union message *m)
{
	int err = call(m);

	return err == ERANGE ? EINVAL : err;
}

int sxrcdv_add_fault(struct ibv_context *context, const struct sxrcdv_fault_attr *attr,
		     uint32_t *rule)
{
	union message m;
	int err = attr ? begin_request(&m, context, SXRC_CMD_FAULT_ADD) : EINVAL;

	if (err)
		return err;
	if (attr->comp_mask || attr->reserved)
		return EOPNOTSUPP;
	if (attr->opcode && (!*attr->opcode || strlen(attr->opcode) > SXRC_OPCODE_NAME_MAX))
		return EINVAL;

	put_nonzero(&m, SXRC_A_ACTION, attr->action);
	put_nonzero(&m, SXRC_A_DELAY, attr->delay_ms);
	if (attr->action == SXRCDV_FAULT_NAK || attr->nak)
		put(&m, SXRC_A_NAK, &attr->nak, sizeof(attr->nak));
	put_nonzero(&m, SXRC_A_QPN, attr->qp_num);
	if (attr->opcode)
		put(&m, SXRC_A_OPCODE_NAME, attr->opcode, strlen(attr->opcode) + 1);
	put_nonzero(&m, SXRC_A_NTH, attr->nth);
	put_nonzero(&m, SXRC_A_RATE, attr->rate_ppm);
	put_nonzero(&m, SXRC_A_SEED, attr->seed);

	err = call_checked(&m);
	return err || !rule ? err : get(&m, SXRC_A_RULE, rule, sizeof(*rule));
}

int sxrcdv_query_fault(struct ibv_context *context, uint32_t rule,
		       struct sxrcdv_fault_counts *counts, size_t length)
{
	struct sxrcdv_fault_counts result;
	union message m;
	int err = counts ? begin_request(&m, context, SXRC_CMD_FAULT_GET) : EINVAL;

	if (err)
		return err;

	put_nonzero(&m, SXRC_A_RULE, rule);
	err = call(&m) ?: get(&m, SXRC_A_MATCHED, &result.matched, sizeof(result.matched)) ?:
	      get(&m, SXRC_A_HITS, &result.hits, sizeof(result.hits));
	if (!err)
		sxrc_copy_extensible(counts, length, &result, sizeof(result));
	return err;
}

int sxrcdv_flush_faults(struct ibv_context *context)
{
	union message m;

	return begin_request(&m, context, SXRC_CMD_FAULT_FLUSH) ?: call(&m);
}

int sxrcdv_inject(struct ibv_context *context, enum sxrcdv_injection injection, uint32_t qp_num)
{
	union message m;
	int err = begin_request(&m, context, SXRC_CMD_INJECT);

	if (err)
		return err;

	put_nonzero(&m, SXRC_A_INJECTION, injection);
	put_nonzero(&m, SXRC_A_QPN, qp_num);
	return call_checked(&m);
}
