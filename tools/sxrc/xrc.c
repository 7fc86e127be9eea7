// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sxrc xrc. The module lists objects and holders apart, and sorting brings them together. */
#include <arpa/inet.h>
#include <err.h>
#include <stdlib.h>

#include "commands.h"
#include "json.h"
#include "names.h"
#include "netlink.h"
#include "text.h"

struct item {
	enum sxrc_xrc_kind kind;	/* of the object, also for its holder */
	bool is_holder;
	u32 domain;
	u32 number;			/* of an SRQ or a target */
	bool withheld;
	bool in_kernel;
	char *name;			/* of the process, or of a domain's file */
	u32 pid;
	u32 state;
	u32 peer_qpn;
	char peer[INET6_ADDRSTRLEN];	/* empty if there is none */
	u64 count;
};

struct items {
	struct item *list;
	size_t count, room;
};

static void read_peer(const struct reply *reply, struct item *item)
{
	struct in6_addr gid;

	reply_bytes(reply, SXRC_A_REMOTE_GID, &gid, sizeof(gid));
	if (IN6_IS_ADDR_V4MAPPED(&gid))
		inet_ntop(AF_INET, &gid.s6_addr[12], item->peer, sizeof(item->peer));
	else
		inet_ntop(AF_INET6, &gid, item->peer, sizeof(item->peer));
}

static void add_item(const struct reply *reply, void *context)
{
	enum sxrc_attribute name = reply->attrs[SXRC_A_FILE] ? SXRC_A_FILE : SXRC_A_PROCESS_NAME;
	u32 kind = reply_u32(reply, SXRC_A_XRC_KIND), qpn = reply_u32(reply, SXRC_A_QPN);
	struct items *items = context;
	struct item item = {
		.kind = kind != SXRC_XRC_HOLDER ? kind : qpn ? SXRC_XRC_TARGET : SXRC_XRC_DOMAIN,
		.is_holder = kind == SXRC_XRC_HOLDER,
		.domain = reply_u32(reply, SXRC_A_DOMAIN),
		.number = qpn ?: reply_u32(reply, SXRC_A_SRQN),
		.withheld = reply->attrs[SXRC_A_WITHHELD],
		.in_kernel = reply->attrs[SXRC_A_IN_KERNEL],
		.name = strdup(reply_string(reply, name)),
		.pid = reply_u32(reply, SXRC_A_PID),
		.state = reply_u32(reply, SXRC_A_STATE),
		.peer_qpn = reply_u32(reply, SXRC_A_PEER_QPN),
		.count = reply_u64(reply, SXRC_A_COUNT),
	};

	if (reply->attrs[SXRC_A_REMOTE_GID])
		read_peer(reply, &item);
	if (items->count == items->room) {
		items->room = 2 * items->room ?: 64;
		items->list = reallocarray(items->list, items->room, sizeof(item));
	}
	if (!items->list || !item.name)
		err(EXIT_FAILURE, "cannot list so much");
	items->list[items->count++] = item;
}

static int order(u32 a, u32 b)
{
	return (a > b) - (a < b);
}

static int compare_objects(const struct item *a, const struct item *b)
{
	return order(a->domain, b->domain) ?: order(a->kind, b->kind) ?: order(a->number, b->number);
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return compare_objects(a, b) ?: order(a->is_holder, b->is_holder) ?: order(a->pid, b->pid);
}

static void print_process(const struct item *item, const char *before)
{
	json_number("pid", item->pid);
	json_string("name", item->name);
	if (use_json)
		return;
	printf("%s%u (", before, item->pid);
	print_visibly(item->name);
	putchar(')');
}

static void print_number(const char *key, const char *word, u64 value)
{
	json_number(key, value);
	if (!use_json)
		printf("%s %llu", word, value);
}

static void print_string(const char *key, const char *word, const char *value)
{
	json_string(key, value);
	if (use_json)
		return;
	printf("%s ", word);
	print_visibly(value);
}

static void print_flag(const char *key, const char *words, bool value)
{
	if (value)
		json_bool(key, true);
	if (value && !use_json)
		printf(" %s", words);
}

/* Ends an object's line. Returns the item after its holders. */
static const struct item *print_holders(const struct item *object, const struct item *end)
{
	const struct item *item = object + 1;

	print_flag("withheld", "of another user", object->withheld);
	if (object->kind != SXRC_XRC_SRQ)
		json_open_member("processes", '[');
	for (; item < end && !compare_objects(item, object); item++) {
		if (item > object + 1 && item->pid == item[-1].pid)
			continue;
		json_open('{');
		print_process(item, item == object + 1 ? " processes " : ", ");
		json_close('}');
	}
	if (object->kind != SXRC_XRC_SRQ)
		json_close(']');
	if (!use_json)
		putchar('\n');
	return item;
}

static void print_srq(const struct item *srq)
{
	print_number("srq", "  srq", srq->number);
	if (srq->withheld)
		return;
	print_number("posted", " posted", srq->count);
	print_process(srq, " process ");
}

static void print_target(const struct item *target)
{
	print_number("qp", "  target", target->number);
	if (target->withheld)
		return;
	print_string("state", "", name_of(&state_names, target->state));
	if (*target->peer) {
		print_number("peer_qp", " peer", target->peer_qpn);
		print_string("peer", " at", target->peer);
	}
	print_number("handles", " handles", target->count);
}

/* Objects come and go during a dump, so a holder may be left without its own. */
static const struct item *print_members(const struct item *item, const struct item *end, u32 domain,
					enum sxrc_xrc_kind kind)
{
	json_open_member(kind == SXRC_XRC_SRQ ? "srqs" : "targets", '[');
	while (item < end && item->domain == domain && item->kind == kind) {
		if (item->is_holder) {
			item++;
			continue;
		}
		json_open('{');
		(kind == SXRC_XRC_SRQ ? print_srq : print_target)(item);
		item = print_holders(item, end);
		json_close('}');
	}
	json_close(']');
	return item;
}

static const struct item *print_domain(const char *device, const struct item *domain,
				       const struct item *end)
{
	const struct item *item;

	json_open('{');
	json_string("device", device);
	if (!use_json)
		printf("%s:", device);
	print_number("domain", " domain", domain->domain);
	if (*domain->name)
		print_string("file", " file", domain->name);
	print_flag("kernel", "of a kernel user", domain->in_kernel);
	item = print_holders(domain, end);
	item = print_members(item, end, domain->domain, SXRC_XRC_SRQ);
	item = print_members(item, end, domain->domain, SXRC_XRC_TARGET);
	json_close('}');
	return item;
}

static void print_device(const char *device, struct items *items)
{
	const struct item *item = items->list, *end = item + items->count;

	if (items->count)
		qsort(items->list, items->count, sizeof(*item), compare_items);
	while (item < end) {
		if (item->kind == SXRC_XRC_DOMAIN && !item->is_holder)
			item = print_domain(device, item, end);
		else
			item++;
	}
}

struct device {
	char name[IBV_SYSFS_NAME_MAX];
	struct items items;
	struct list_head node;
};

static void add_device(const struct reply *reply, void *devices)
{
	struct device *device = calloc(1, sizeof(*device));

	if (!device)
		err(EXIT_FAILURE, "cannot list the devices");
	snprintf(device->name, sizeof(device->name), "%s", reply_string(reply, SXRC_A_DEVICE));
	list_add_tail(&device->node, devices);
}

/* All is read before anything is printed, so that a failure leaves no half of an array. */
static int xrc(void)
{
	const char *name = words_left() ? take_word("a device") : NULL;
	struct list_head devices;
	struct device *device;

	expect_end();
	INIT_LIST_HEAD(&devices);
	(name ? request_run : request_dump)(request_new(SXRC_CMD_DEVICE_GET, name), add_device,
					    &devices);
	list_for_each_entry(device, &devices, node)
		request_dump(request_new(SXRC_CMD_XRC_GET, device->name), add_item, &device->items);

	json_open('[');
	list_for_each_entry(device, &devices, node)
		print_device(device->name, &device->items);
	json_close(']');
	return EXIT_SUCCESS;
}

const struct command xrc_command = {
	"xrc", xrc,
	"Usage: sxrc xrc [DEV]\n"
	"\n"
	"Lists each XRC domain with its file and processes, its SRQs with the numbers that\n"
	"senders use, and its targets with their peers and handles. Of another user's\n"
	"objects only the numbers are shown, unless you have CAP_NET_ADMIN.\n"
};
