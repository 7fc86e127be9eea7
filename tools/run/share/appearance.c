// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How a file of the host appears to the guest. */
#include <fcntl.h>
#include <unistd.h>

#include "share.h"

/* The guest sees one file system, so inode numbers of the host's several must differ. */
static uint64_t inode_number(const struct stat *status)
{
	static dev_t devices[1 << 15];
	static uint64_t count;
	uint64_t i = 0;

	while (i < count && devices[i] != status->st_dev)
		i++;
	if (i == count && count < ARRAY_SIZE(devices))
		devices[count++] = status->st_dev;
	return status->st_ino ^ (i << 48);
}

/* What belongs to the caller, or to the owner of the shared folder, is lent. */
static struct owner apparent_owner(const struct node *node, const struct stat *status)
{
	struct owner owner = { status->st_uid, status->st_gid };
	struct stat folder;

	if (node->has_owner)
		return node->owner;
	if (!options.lent || fstat(node_of(FUSE_ROOT_ID)->fd, &folder))
		return owner;
	if (owner.uid == geteuid() || owner.uid == folder.st_uid)
		owner.uid = options.borrower.uid;
	if (owner.gid == getegid() || owner.gid == folder.st_gid)
		owner.gid = options.borrower.gid;
	return owner;
}

/* An ID of -1 stays as it is. What the host does not permit lasts until the guest ends. */
int node_set_owner(struct node *node, struct owner owner)
{
	struct stat status;
	struct owner old;

	if (fstat(node->fd, &status))
		return -errno;
	old = apparent_owner(node, &status);
	if (owner.uid == (uid_t)-1)
		owner.uid = old.uid;
	if (owner.gid == (gid_t)-1)
		owner.gid = old.gid;
	if (owner.uid == old.uid && owner.gid == old.gid)
		return 0;
	if (fchownat(node->fd, "", owner.uid, owner.gid, AT_EMPTY_PATH) &&
	    errno != EPERM && errno != EINVAL)
		return -errno;
	node->has_owner = true;
	node->owner = owner;
	return 0;
}

int node_describe(const struct node *node, struct fuse_attr *attr)
{
	struct stat status;
	struct owner owner;

	if (fstat(node->fd, &status))
		return -errno;
	owner = apparent_owner(node, &status);
	*attr = (struct fuse_attr){
		.ino = inode_number(&status),
		.size = status.st_size,
		.blocks = status.st_blocks,
		.atime = status.st_atim.tv_sec,
		.atimensec = status.st_atim.tv_nsec,
		.mtime = status.st_mtim.tv_sec,
		.mtimensec = status.st_mtim.tv_nsec,
		.ctime = status.st_ctim.tv_sec,
		.ctimensec = status.st_ctim.tv_nsec,
		.mode = node->is_pipe ? S_IFREG | (status.st_mode & ~S_IFMT) : status.st_mode,
		.nlink = status.st_nlink,
		.uid = owner.uid,
		.gid = owner.gid,
		.rdev = status.st_rdev,
		.blksize = status.st_blksize,
	};
	return 0;
}
