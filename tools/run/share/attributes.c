// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests that read and change what is known about a file. */
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "share.h"

ssize_t do_getattr(struct request *request)
{
	struct fuse_attr_out *out = request->out;

	*out = (struct fuse_attr_out){ .attr_valid = cache_seconds() };
	return node_describe(request->node, &out->attr) ?: (ssize_t)sizeof(*out);
}

static struct timespec new_time(bool is_set, bool is_now, uint64_t seconds, uint32_t nanoseconds)
{
	if (!is_set)
		return (struct timespec){ .tv_nsec = UTIME_OMIT };
	return (struct timespec){ seconds, is_now ? UTIME_NOW : nanoseconds };
}

static int set_size(const char *path, const struct fuse_setattr_in *in)
{
	int fd;

	/* A file that is open for writing can be truncated whatever its mode. */
	if (in->valid & FATTR_FH)
		return ftruncate(in->fh, in->size);
	if (in->size)
		return truncate(path, in->size);
	/* O_TRUNC must set the time even if the file was empty, and truncate() may not. */
	fd = open(path, open_flags(O_WRONLY) | O_TRUNC);
	return fd < 0 ? fd : close(fd);
}

ssize_t do_setattr(struct request *request)
{
	const struct fuse_setattr_in *in = request->in;
	const char *path = request->node->path;
	uint32_t valid = in->valid;
	struct owner owner = {
		valid & FATTR_UID ? in->uid : (uid_t)-1,
		valid & FATTR_GID ? in->gid : (gid_t)-1,
	};
	struct timespec times[] = {
		new_time(valid & FATTR_ATIME, valid & FATTR_ATIME_NOW, in->atime, in->atimensec),
		new_time(valid & FATTR_MTIME, valid & FATTR_MTIME_NOW, in->mtime, in->mtimensec),
	};
	int error = node_set_owner(request->node, owner);

	if (error)
		return error;
	if ((valid & FATTR_MODE) && chmod(path, in->mode))
		return -errno;
	if ((valid & FATTR_SIZE) && set_size(path, in))
		return -errno;
	if (utimensat(AT_FDCWD, path, times, 0))
		return -errno;
	return do_getattr(request);
}

ssize_t do_statfs(struct request *request)
{
	struct fuse_statfs_out *out = request->out;
	struct statvfs status;

	if (fstatvfs(request->node->fd, &status))
		return -errno;
	out->st = (struct fuse_kstatfs){
		.blocks = status.f_blocks,
		.bfree = status.f_bfree,
		.bavail = status.f_bavail,
		.files = status.f_files,
		.ffree = status.f_ffree,
		.bsize = status.f_bsize,
		.namelen = status.f_namemax,
		.frsize = status.f_frsize,
	};
	return sizeof(*out);
}

/* A request that has no room for the value asks for its length. */
static ssize_t value_or_length(struct request *request, ssize_t length)
{
	const struct fuse_getxattr_in *in = request->in;
	struct fuse_getxattr_out *out = request->out;

	if (length < 0 || in->size)
		return result(length);
	*out = (struct fuse_getxattr_out){ .size = length };
	return sizeof(*out);
}

ssize_t do_getxattr(struct request *request)
{
	const struct fuse_getxattr_in *in = request->in;

	return value_or_length(request, getxattr(request->node->path, (const char *)(in + 1),
						 request->out, in->size));
}

ssize_t do_listxattr(struct request *request)
{
	const struct fuse_getxattr_in *in = request->in;

	return value_or_length(request, listxattr(request->node->path, request->out, in->size));
}

ssize_t do_setxattr(struct request *request)
{
	const struct fuse_setxattr_in *in = request->in;
	const char *name = (const char *)in + FUSE_COMPAT_SETXATTR_IN_SIZE;

	return result(setxattr(request->node->path, name, name + strlen(name) + 1, in->size,
			       in->flags));
}

ssize_t do_removexattr(struct request *request)
{
	return result(removexattr(request->node->path, request->in));
}
