// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "test.h"

#include <linux/genetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <rdma/rdma_netlink.h>
#include <rdma/sxrc_netlink.h>

/* The sockets are plain ones: tests bind them, and make their system calls fail. */
struct answer {
	struct nlmsghdr header;
	char body[8192];
};

int netlink_open(void)
{
	int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);

	check(netlink >= 0);
	return netlink;
}

static struct nl_msg *rdma_request(enum rdma_nldev_command command)
{
	return must(nlmsg_alloc_simple(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), NLM_F_REQUEST));
}

static struct nl_msg *generic_request(uint16_t family, uint8_t command, int type, const char *text)
{
	struct nl_msg *request = must(nlmsg_alloc_simple(family, NLM_F_REQUEST));
	struct genlmsghdr header = { .cmd = command, .version = 1 };

	ok(nlmsg_append(request, &header, sizeof(header), NLMSG_ALIGNTO));
	ok(nla_put_string(request, type, text));
	return request;
}

/* Frees @request. The kernel has answered once it is sent, unless it has nothing to say. */
static int ask(int netlink, struct nl_msg *request, struct answer *answer)
{
	int err = 0;

	answer->header = (struct nlmsghdr) {};
	if (send(netlink, nlmsg_hdr(request), nlmsg_hdr(request)->nlmsg_len, 0) < 0)
		err = errno;
	else if (recv(netlink, answer, sizeof(*answer), MSG_DONTWAIT) < 0)
		err = errno == EAGAIN ? 0 : errno;
	else if (answer->header.nlmsg_type == NLMSG_ERROR)
		err = -*(int *)nlmsg_data(&answer->header);
	nlmsg_free(request);
	return err;
}

void netlink_add_link(int netlink, const char *name, const char *interface)
{
	struct nl_msg *request = rdma_request(RDMA_NLDEV_CMD_NEWLINK);
	struct answer answer;

	ok(nla_put_string(request, RDMA_NLDEV_ATTR_DEV_NAME, name));
	ok(nla_put_string(request, RDMA_NLDEV_ATTR_LINK_TYPE, "sxrc"));
	ok(nla_put_string(request, RDMA_NLDEV_ATTR_NDEV_NAME, interface));
	ask(netlink, request, &answer);
}

int control_open(uint16_t *family)
{
	int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	struct answer answer;

	ok(ask(netlink, generic_request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME,
					SXRC_GENL_NAME), &answer));
	*family = nla_get_u16(must(nlmsg_find_attr(&answer.header, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID)));
	return netlink;
}

int control_start_trace(int netlink, uint16_t family, const char *device)
{
	struct answer answer;

	return ask(netlink, generic_request(family, SXRC_CMD_TRACE_START, SXRC_A_DEVICE, device),
		   &answer);
}

static uint32_t device_index(const char *name)
{
	struct ibv_device **list = must(ibv_get_device_list(NULL));
	uint32_t index = ibv_get_device_index(find_device(list, name));

	ibv_free_device_list(list);
	return index;
}

static void add_counter(struct counters *counters, struct nlattr *entry)
{
	struct nlattr *fields[RDMA_NLDEV_ATTR_MAX];

	check(counters->count < MAX_COUNTERS);
	ok(nla_parse_nested(fields, RDMA_NLDEV_ATTR_MAX - 1, entry, NULL));
	nla_strlcpy(counters->names[counters->count], fields[RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME],
		    sizeof(*counters->names));
	counters->values[counters->count++] =
		nla_get_u64(fields[RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE]);
}

void read_counters(const char *role, struct counters *counters)
{
	struct nl_msg *request = rdma_request(RDMA_NLDEV_CMD_STAT_GET);
	int netlink = netlink_open(), rest;
	struct nlattr *table, *entry;
	struct answer answer;

	ok(nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, device_index(end_setting(role, "DEV"))));
	ok(nla_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, 1));
	ok(ask(netlink, request, &answer));
	close(netlink);

	table = must(nlmsg_find_attr(&answer.header, 0, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS));
	counters->count = 0;
	nla_for_each_nested(entry, table, rest)
		add_counter(counters, entry);
}

uint64_t counter(const char *role, const char *name)
{
	struct counters counters;

	read_counters(role, &counters);
	for (size_t i = 0; i < counters.count; i++)
		if (!strcmp(counters.names[i], name))
			return counters.values[i];
	fail("the device does not count %s", name);
}
