// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "test.h"

#include <linux/genetlink.h>
#include <rdma/rdma_netlink.h>
#include <rdma/sxrc_netlink.h>

#define for_each_attribute(a, start, end) \
	for (a = (void *)(start); (void *)a < (end); a = (void *)a + NLA_ALIGN(a->nla_len))

struct message {
	struct nlmsghdr header;
	char body[8192];
};

int netlink_open(void)
{
	int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);

	check(netlink >= 0);
	return netlink;
}

static void begin(struct message *message, enum rdma_nldev_command command)
{
	message->header = (struct nlmsghdr) {
		.nlmsg_len = NLMSG_HDRLEN,
		.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command),
		.nlmsg_flags = NLM_F_REQUEST,
	};
}

static void add(struct message *message, uint16_t type, const void *data, size_t size)
{
	struct nlattr *attribute = (void *)message + message->header.nlmsg_len;

	*attribute = (struct nlattr) { NLA_HDRLEN + size, type };
	memcpy(attribute + 1, data, size);
	message->header.nlmsg_len += NLA_ALIGN(attribute->nla_len);
}

void netlink_add_link(int netlink, const char *name, const char *interface)
{
	struct message message;

	begin(&message, RDMA_NLDEV_CMD_NEWLINK);
	add(&message, RDMA_NLDEV_ATTR_DEV_NAME, name, strlen(name) + 1);
	add(&message, RDMA_NLDEV_ATTR_LINK_TYPE, "sxrc", sizeof("sxrc"));
	add(&message, RDMA_NLDEV_ATTR_NDEV_NAME, interface, strlen(interface) + 1);
	send(netlink, &message, message.header.nlmsg_len, 0);
}

/* Sends a generic request that has one string, and receives the answer in its place. */
static int ask(int netlink, struct message *message, uint16_t family, uint8_t command,
	       uint16_t type, const char *text)
{
	message->header = (struct nlmsghdr) {
		.nlmsg_len = NLMSG_HDRLEN + GENL_HDRLEN,
		.nlmsg_type = family,
		.nlmsg_flags = NLM_F_REQUEST,
	};
	memcpy(message->body, &(struct genlmsghdr) { .cmd = command, .version = 1 }, GENL_HDRLEN);
	add(message, type, text, strlen(text) + 1);
	if (send(netlink, message, message->header.nlmsg_len, 0) < 0)
		return errno;
	/* The kernel has answered by now, unless it has nothing to say. */
	if (recv(netlink, message, sizeof(*message), MSG_DONTWAIT) < 0)
		return errno == EAGAIN ? 0 : errno;
	return message->header.nlmsg_type == NLMSG_ERROR ? -*(int *)NLMSG_DATA(message) : 0;
}

int control_open(uint16_t *family)
{
	int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	struct message message;
	struct nlattr *a;

	ok(ask(netlink, &message, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME,
	       SXRC_GENL_NAME));
	for_each_attribute(a, message.body + GENL_HDRLEN, (void *)&message + message.header.nlmsg_len)
		if (a->nla_type == CTRL_ATTR_FAMILY_ID)
			memcpy(family, a + 1, sizeof(*family));
	return netlink;
}

int control_start_trace(int netlink, uint16_t family, const char *device)
{
	struct message message;

	return ask(netlink, &message, family, SXRC_CMD_TRACE_START, SXRC_A_DEVICE, device);
}

static uint32_t device_index(const char *name)
{
	struct ibv_device **list = must(ibv_get_device_list(NULL));
	uint32_t index = ibv_get_device_index(find_device(list, name));

	ibv_free_device_list(list);
	return index;
}

/* Walks the answer, and the tables within it. */
static void parse(struct counters *counters, void *start, void *end)
{
	struct nlattr *a;

	for_each_attribute(a, start, end) {
		switch (a->nla_type & NLA_TYPE_MASK) {
		case RDMA_NLDEV_ATTR_STAT_HWCOUNTERS:
		case RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY:
			parse(counters, a + 1, (void *)a + a->nla_len);
			break;
		case RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME:
			check(counters->count < MAX_COUNTERS);
			snprintf(counters->names[counters->count], sizeof(*counters->names), "%s",
				 (char *)(a + 1));
			break;
		case RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE:
			memcpy(&counters->values[counters->count++], a + 1, sizeof(uint64_t));
		}
	}
}

void read_counters(const char *role, struct counters *counters)
{
	uint32_t device = device_index(end_setting(role, "DEV")), port = 1;
	int netlink = netlink_open();
	struct message message;

	begin(&message, RDMA_NLDEV_CMD_STAT_GET);
	add(&message, RDMA_NLDEV_ATTR_DEV_INDEX, &device, sizeof(device));
	add(&message, RDMA_NLDEV_ATTR_PORT_INDEX, &port, sizeof(port));
	check(send(netlink, &message, message.header.nlmsg_len, 0) > 0);
	check(recv(netlink, &message, sizeof(message), 0) > 0);
	close(netlink);
	check(message.header.nlmsg_type != NLMSG_ERROR);
	counters->count = 0;
	parse(counters, message.body, (void *)&message + message.header.nlmsg_len);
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
