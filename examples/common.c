// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <netinet/in.h>
#include <sys/socket.h>

#include <infiniband/sxrcdv.h>

#include "common.h"

void *need(void *object, const char *call)
{
	if (!object)
		err(EXIT_FAILURE, "%s", call);
	return object;
}

void check(int error, const char *call)
{
	if (error)
		errx(EXIT_FAILURE, "%s: %s", call, strerror(error));
}

struct ibv_context *open_device(const char *name)
{
	struct ibv_device **list = ibv_get_device_list(NULL), **device;
	struct ibv_context *context;

	for (device = list; device && *device; device++) {
		if (name ? strcmp(ibv_get_device_name(*device), name) :
			   !sxrcdv_is_supported(*device))
			continue;
		context = NEED(ibv_open_device(*device));
		ibv_free_device_list(list);
		return context;
	}
	if (name)
		errx(EXIT_FAILURE, "there is no RDMA device named %s", name);
	errx(EXIT_FAILURE, "no sxrc device; add one with 'rdma link add NAME type sxrc netdev IF'");
}

/* A port can have a link-local GID without having that address. */
static int gid_rank(const struct ibv_gid_entry *entry)
{
	struct in6_addr address;

	memcpy(&address, &entry->gid, sizeof(address));
	if (entry->gid_type != IBV_GID_TYPE_ROCE_V2)
		return 0;
	if (IN6_IS_ADDR_LINKLOCAL(&address))
		return 1;
	return IN6_IS_ADDR_V4MAPPED(&address) ? 3 : 2;
}

int choose_gid(struct ibv_context *context, int port)
{
	int index, best = -1, best_rank = 0;
	struct ibv_gid_entry entry;
	struct ibv_port_attr attr;

	CHECK(ibv_query_port(context, port, &attr));
	for (index = 0; index < attr.gid_tbl_len; index++) {
		if (ibv_query_gid_ex(context, port, index, &entry, 0) ||
		    gid_rank(&entry) <= best_rank)
			continue;
		best = index;
		best_rank = gid_rank(&entry);
	}
	if (best < 0)
		errx(EXIT_FAILURE, "%s has no address", ibv_get_device_name(context->device));
	return best;
}

struct ibv_mr *alloc_buffer(struct ibv_pd *pd, size_t size)
{
	void *data = NEED(calloc(1, size));

	return NEED(ibv_reg_mr(pd, data, size, IBV_ACCESS_LOCAL_WRITE));
}

void free_buffer(struct ibv_mr *mr)
{
	void *data = mr->addr;

	CHECK(ibv_dereg_mr(mr));
	free(data);
}

static uint8_t pattern(size_t offset, uint32_t seed)
{
	return (uint32_t)(offset * 0x9e3779b1 + seed * 0x85ebca6b) >> 24;
}

void fill_pattern(void *data, size_t size, uint32_t seed)
{
	uint8_t *bytes = data;
	size_t i;

	for (i = 0; i < size; i++)
		bytes[i] = pattern(i, seed);
}

void check_pattern(const void *data, size_t size, uint32_t seed)
{
	const uint8_t *bytes = data;
	size_t i;

	for (i = 0; i < size; i++)
		if (bytes[i] != pattern(i, seed))
			errx(EXIT_FAILURE, "byte %zu of a message is wrong", i);
}

void check_completion(const struct ibv_wc *wc)
{
	if (wc->status != IBV_WC_SUCCESS)
		errx(EXIT_FAILURE, "a request failed: %s (reason %u)",
		     ibv_wc_status_str(wc->status), wc->vendor_err);
}

void tell(int socket, const void *data, size_t size)
{
	if (send(socket, data, size, MSG_NOSIGNAL) != (ssize_t)size)
		err(EXIT_FAILURE, "cannot write to the peer");
}

void hear(int socket, void *data, size_t size)
{
	if (recv(socket, data, size, MSG_WAITALL) != (ssize_t)size)
		errx(EXIT_FAILURE, "the peer has gone");
}
