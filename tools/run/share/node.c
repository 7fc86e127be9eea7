// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The table of files that the guest knows. */
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "share.h"

/* sparse gets the C library's outdated copy of struct statx. */
#ifdef __CHECKER__
#define stx_mnt_id stx_ino
#endif

static void *nodes;
static struct node *root;
static long new_descriptors;

struct node *node_of(uint64_t id)
{
	return id == FUSE_ROOT_ID ? root : (struct node *)(uintptr_t)id;
}

static int compare(const void *a, const void *b)
{
	const struct node *first = a, *second = b;

	return memcmp(&first->identity, &second->identity, sizeof(first->identity));
}

static bool is_deleted(const struct node *node)
{
	struct stat status;

	return !fstat(node->fd, &status) && !status.st_nlink;
}

/* Without a descriptor to hold it, a file can be deleted and its number go to another. */
static void retire_predecessor(const struct node *node)
{
	struct node **found = tfind(node, &nodes, compare), *old = found ? *found : NULL;

	if (!old || old->fd >= 0 || old->birth == node->birth)
		return;
	tdelete(old, &nodes, compare);
	old->identity = (struct identity){ .mount = UINT64_MAX };
	old->has_owner = false;
	node_forget(old, 0);
}

/*
 * Return the node of the file that an O_PATH open has returned, with one more
 * reference, or NULL. The descriptor is taken over.
 */
struct node *node_get(int fd)
{
	struct node *node, **found;
	struct statx status;

	if (fd < 0)
		return NULL;
	node = calloc(1, sizeof(*node));
	if (!node ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &status)) {
		close(fd);
		free(node);
		return NULL;
	}
	node->identity = (struct identity){
		status.stx_mnt_id, makedev(status.stx_dev_major, status.stx_dev_minor),
		status.stx_ino
	};
	if (status.stx_mask & STATX_BTIME)
		node->birth = status.stx_btime.tv_sec * 1000000000ULL + status.stx_btime.tv_nsec;
	node->fd = -1;
	retire_predecessor(node);
	found = tsearch(node, &nodes, compare);
	if (!found)
		die("tsearch");
	if (*found != node)
		free(node);
	node = *found;
	node->lookups++;
	if (node->fd >= 0) {
		close(fd);
		return node;
	}
	new_descriptors++;
	node->fd = fd;
	node->is_pipe = options.pipes && S_ISFIFO(status.stx_mode);
	snprintf(node->path, sizeof(node->path), "/proc/self/fd/%d", fd);
	return node;
}

void node_forget(struct node *node, uint64_t lookups)
{
	node->lookups -= lookups;
	if (node->lookups || (node->has_owner && !is_deleted(node)))
		return;
	tdelete(node, &nodes, compare);
	if (node->fd >= 0 && new_descriptors)
		new_descriptors--;
	close(node->fd);
	free(node->last_name);
	free(node);
}

static void give_up_descriptor(const void *entry, VISIT visit, int depth __attribute__((unused)))
{
	struct node *node = *(struct node *const *)entry;
	char name[4096];
	ssize_t length;

	if ((visit != leaf && visit != postorder) || node->fd < 0 || node == root ||
	    node->opens || (node->lookups && is_deleted(node)))
		return;
	length = readlink(node->path, name, sizeof(name));
	if (length < 0)
		return;
	free(node->last_name);
	node->last_name = strndup(name, length);
	if (!node->last_name)
		die("strndup");
	close(node->fd);
	node->fd = -1;
}

/* The guest can remember more files than a process may keep open. */
void node_limit_descriptors(void)
{
	if (new_descriptors < sysconf(_SC_OPEN_MAX) / 4)
		return;
	new_descriptors = 0;
	twalk(nodes, give_up_descriptor);
}

/* Give the node its descriptor back. If its file has moved, the guest must look it up again. */
bool node_wake(struct node *node)
{
	if (node->fd < 0) {
		struct node *found = node_get(open(node->last_name, O_PATH | O_NOFOLLOW));

		if (found)
			node_forget(found, 1);
	}
	return node->fd >= 0;
}

void node_open_root(const char *folder)
{
	root = node_get(open(folder, O_PATH | O_DIRECTORY));
	if (!root)
		die(folder);
}
