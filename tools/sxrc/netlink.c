// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <stdlib.h>

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "json.h"
#include "netlink.h"

static struct nl_sock *sock;
static int family;

struct exchange {
	reply_fn fn;
	void *context;
	const char *device;
	bool done;
};

u32 reply_u32(const struct reply *reply, enum sxrc_attribute type)
{
	return reply->attrs[type] ? nla_get_u32(reply->attrs[type]) : 0;
}

u64 reply_u64(const struct reply *reply, enum sxrc_attribute type)
{
	return reply->attrs[type] ? nla_get_u64(reply->attrs[type]) : 0;
}

const char *reply_string(const struct reply *reply, enum sxrc_attribute type)
{
	return reply->attrs[type] ? nla_get_string(reply->attrs[type]) : "";
}

void reply_bytes(const struct reply *reply, enum sxrc_attribute type, void *to, size_t size)
{
	memset(to, 0, size);
	if (reply->attrs[type])
		nla_memcpy(to, reply->attrs[type], size);
}

static void check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "netlink: %s", nl_geterror(result));
}

static void enable(int option)
{
	int on = 1;

	if (setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, option, &on, sizeof(on)))
		err(EXIT_FAILURE, "netlink");
}

bool netlink_available(void)
{
	if (!sock) {
		sock = nl_socket_alloc();
		check(sock ? genl_connect(sock) : -NLE_NOMEM);
		family = genl_ctrl_resolve(sock, SXRC_GENL_NAME);
		/* One request runs at a time, and events have no sequence number. */
		nl_socket_disable_seq_check(sock);
		enable(NETLINK_EXT_ACK);
		enable(NETLINK_CAP_ACK);
	}
	return family > 0;
}

struct nl_msg *request_new(enum sxrc_genl_command command, const char *device)
{
	struct nl_msg *request = nlmsg_alloc();

	if (!netlink_available())
		errx(EXIT_FAILURE, "the sxrc module is not loaded; try \"sxrc doctor\"");
	if (!request || !genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, 0, command,
				     SXRC_GENL_VERSION))
		check(-NLE_NOMEM);
	if (device && strlen(device) >= IBV_SYSFS_NAME_MAX)
		errx(EXIT_FAILURE, "\"%s\" is too long for a device's name", device);
	if (device)
		request_string(request, SXRC_A_DEVICE, device);
	return request;
}

void request_u32(struct nl_msg *request, enum sxrc_attribute type, u32 value)
{
	check(nla_put_u32(request, type, value));
}

void request_string(struct nl_msg *request, enum sxrc_attribute type, const char *value)
{
	check(nla_put_string(request, type, value));
}

/* Both kinds of last message start with an error number, and end with its text. */
static void check_outcome(struct exchange *exchange, struct nlmsghdr *header, size_t fixed_size)
{
	int error = -*(int *)nlmsg_data(header);
	struct nlattr *text = NULL;

	exchange->done = true;
	if (!error)
		return;
	if (header->nlmsg_flags & NLM_F_ACK_TLVS)
		text = nlmsg_find_attr(header, fixed_size, NLMSGERR_ATTR_MSG);
	errx(EXIT_FAILURE, "%s%s%s", exchange->device ?: "", exchange->device ? ": " : "",
	     text ? nla_get_string(text) :
	     error == EPERM ? "this needs CAP_NET_ADMIN; try sudo" :
	     error == ENODEV ? "no such sxrc device in this network namespace" : strerror(error));
}

static int on_message(struct nl_msg *message, void *context)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	struct exchange *exchange = context;
	struct reply reply;

	if (header->nlmsg_type == NLMSG_ERROR) {
		check_outcome(exchange, header, sizeof(struct nlmsgerr));
	} else if (header->nlmsg_type == NLMSG_DONE) {
		check_outcome(exchange, header, sizeof(int));
	} else if (exchange->fn) {
		/* Events can crowd out the acknowledgment of a trace, and say as much. */
		exchange->done |= genlmsg_hdr(header)->cmd == SXRC_CMD_TRACE_EVENT;
		check(nlmsg_parse(header, GENL_HDRLEN, reply.attrs, SXRC_A_MAX, NULL));
		exchange->fn(&reply, exchange->context);
	}
	return NL_SKIP;
}

static void receive(struct exchange *exchange)
{
	check(nl_socket_modify_cb(sock, NL_CB_MSG_IN, NL_CB_CUSTOM, on_message, exchange));
	check(nl_recvmsgs_default(sock));
}

void request_run(struct nl_msg *request, reply_fn fn, void *context)
{
	struct nlattr *device = nlmsg_find_attr(nlmsg_hdr(request), GENL_HDRLEN, SXRC_A_DEVICE);
	struct exchange exchange = { fn, context, device ? nla_get_string(device) : NULL, false };

	nlmsg_hdr(request)->nlmsg_flags |= NLM_F_ACK;
	check(nl_send_auto(sock, request));
	while (!exchange.done)
		receive(&exchange);
	nlmsg_free(request);
}

void request_dump(struct nl_msg *request, reply_fn fn, void *context)
{
	nlmsg_hdr(request)->nlmsg_flags |= NLM_F_DUMP;
	request_run(request, fn, context);
}

struct listing {
	reply_fn fn;
	void *context;
	bool begun;
};

/* The array opens late, so that a refused request prints nothing. */
static void list_reply(const struct reply *reply, void *context)
{
	struct listing *listing = context;

	if (!listing->begun)
		json_open('[');
	listing->begun = true;
	listing->fn(reply, listing->context);
}

void request_list(struct nl_msg *request, bool dump, reply_fn fn, void *context)
{
	struct listing listing = { fn, context, false };

	(dump ? request_dump : request_run)(request, list_reply, &listing);
	if (!listing.begun)
		json_open('[');
	json_close(']');
}

void request_send(struct nl_msg *request)
{
	nl_socket_disable_auto_ack(sock);
	check(nl_send_auto(sock, request));
	nlmsg_free(request);
}

/* The module keeps what a full socket refuses, so that is no error. */
int netlink_listen(void)
{
	enable(NETLINK_NO_ENOBUFS);
	check(nl_socket_set_buffer_size(sock, 1 << 20, 0));
	return nl_socket_get_fd(sock);
}

void netlink_read(reply_fn fn, void *context)
{
	struct exchange exchange = { .fn = fn, .context = context };

	receive(&exchange);
}
