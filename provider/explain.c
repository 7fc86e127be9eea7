// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sxrc.h"

#define LINE_SIZE 256

static bool is_enabled;

void sxrc_explain_init(bool enabled)
{
	is_enabled = enabled;
}

/* A program may try again in a loop, so the latest few sentences are not said again. */
static void print_once(const char *line)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static char said[16][LINE_SIZE];
	static unsigned int count;
	bool is_new = true;

	/* Waiting could be for ever in the child of a fork. */
	if (!pthread_mutex_trylock(&lock)) {
		for (size_t i = 0; i < ARRAY_SIZE(said); i++)
			is_new &= !!strcmp(said[i], line);
		if (is_new)
			strcpy(said[count++ % ARRAY_SIZE(said)], line);
		pthread_mutex_unlock(&lock);
	}
	if (is_new)
		dprintf(STDERR_FILENO, "libsxrc: %s\n", line);
}

int sxrc_refuse(int err, const char *verb, const char *format, ...)
{
	int saved_errno = errno, cancel_state, used;
	char line[LINE_SIZE];
	va_list args;

	if (!is_enabled)
		return err;

	used = snprintf(line, sizeof(line), "%s failed with %s: ", verb, strerrorname_np(err) ?: "an error");
	va_start(args, format);
	vsnprintf(line + used, sizeof(line) - used, format, args);
	va_end(args);
	/* The caller may hold a queue's lock. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	print_once(line);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
	return err;
}

static bool is_ipv4(const union ibv_gid *gid)
{
	return IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)gid);
}

static bool is_address(const struct sockaddr *address, const union ibv_gid *gid)
{
	if (address && address->sa_family == AF_INET)
		return is_ipv4(gid) &&
		       !memcmp(&((const struct sockaddr_in *)address)->sin_addr, gid->raw + 12, 4);
	return address && address->sa_family == AF_INET6 &&
	       !memcmp(&((const struct sockaddr_in6 *)address)->sin6_addr, gid, sizeof(*gid));
}

/* The flags of the interface in this namespace that has the address, or zero. */
static unsigned int interface_flags(const union ibv_gid *gid)
{
	struct ifaddrs *list = NULL;
	unsigned int flags = 0;

	getifaddrs(&list);
	for (const struct ifaddrs *entry = list; entry && !flags; entry = entry->ifa_next)
		if (is_address(entry->ifa_addr, gid))
			flags = entry->ifa_flags | IFF_UP;
	freeifaddrs(list);
	return flags;
}

static void explain_addresses(int err, const char *verb, unsigned int index,
			      const union ibv_gid *source, const union ibv_gid *destination)
{
	char from[INET6_ADDRSTRLEN], to[INET6_ADDRSTRLEN];
	const char *hint = index ? "" : " (GID 0 is made from the MAC address; try another sgid_index)";

	inet_ntop(AF_INET6, source, from, sizeof(from));
	inet_ntop(AF_INET6, destination, to, sizeof(to));
	if (is_ipv4(source) != is_ipv4(destination))
		sxrc_refuse(err, verb, "only one of GID %u, %s, and dgid %s is IPv4%s", index, from, to,
			    hint);
	else if (err == EINVAL)
		return;
	else if (interface_flags(destination) & IFF_LOOPBACK)
		sxrc_refuse(err, verb, "dgid %s is an address of lo, and the core finds no path to it from GID %u, %s",
			    to, index, from);
	else if (err != EOPNOTSUPP && err != ENOMEM)
		sxrc_refuse(err, verb, "there is no route, or no neighbour that answers, from GID %u, %s, to %s%s",
			    index, from, to, hint);
}

int sxrc_explain_path(int err, const char *verb, struct ibv_context *context,
		      const struct ibv_ah_attr *path)
{
	unsigned int index = path->grh.sgid_index;
	struct ibv_gid_entry source;

	if (!is_enabled || !err || err == EIO)
		return err;

	if (path->port_num != 1)
		sxrc_refuse(err, verb, "ah_attr.port_num is %u, and the device has only port 1",
			    path->port_num);
	else if (!path->is_global)
		sxrc_refuse(err, verb, "RoCE needs a GRH: set is_global, sgid_index and dgid");
	else if (ibv_query_gid_ex(context, 1, index, &source, 0))
		sxrc_refuse(err, verb, "GID %u is empty; 'ibv_devinfo -v' lists the others", index);
	else if (IN6_IS_ADDR_UNSPECIFIED((const struct in6_addr *)&path->grh.dgid))
		sxrc_refuse(err, verb, "dgid is all zero, as the peer reads an empty GID");
	else
		explain_addresses(err, verb, index, &source.gid, &path->grh.dgid);
	return sxrc_error(err);
}

int sxrc_explain_memory(int err, const char *verb, void *addr, size_t length, uint64_t iova,
			int access)
{
	struct rlimit limit;

	if (err == EINVAL && access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
	    !(access & IBV_ACCESS_LOCAL_WRITE))
		return sxrc_refuse(err, verb, "REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE too");
	if (err == EINVAL && ((uintptr_t)addr ^ iova) % getpagesize())
		return sxrc_refuse(err, verb, "iova and addr must have the same offset in a page");
	if ((err == ENOMEM || err == EPERM) && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	    limit.rlim_cur != RLIM_INFINITY)
		return sxrc_refuse(err, verb,
				   "%zu bytes more may exceed the locked-memory limit of %ju KiB; see 'ulimit -l'",
				   length, (uintmax_t)limit.rlim_cur / 1024);
	return err;
}

int sxrc_explain_busy(int err, const char *verb, const char *users)
{
	return err == EBUSY ? sxrc_refuse(err, verb, "it still has %s", users) : err;
}
