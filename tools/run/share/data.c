// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests on open files and folders. The guest's handle is the host's descriptor. */
#include <dirent.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "share.h"

/* Which of the guest's flags the host's open takes. A pipe must never block the server. */
int open_flags(int flags)
{
	return (flags & O_ACCMODE) | O_NONBLOCK | O_NOCTTY;
}

static bool writes(int flags)
{
	return (flags & O_ACCMODE) != O_RDONLY;
}

void open_describe(struct node *node, int fd, int flags, struct fuse_open_out *out)
{
	*out = (struct fuse_open_out){ .fh = fd };
	/*
	 * Otherwise the guest drops its pages, and so sees what the host has changed.
	 * It must not while they can be mapped for writing: a device may have pinned them.
	 */
	if (options.read_only || node->writers)
		out->open_flags = FOPEN_KEEP_CACHE;
	if (node->is_pipe)
		out->open_flags = FOPEN_DIRECT_IO | FOPEN_STREAM;
	if (!writes(flags))
		out->open_flags |= FOPEN_NOFLUSH;
	node->opens++;
	node->writers += writes(flags);
}

ssize_t do_open(struct request *request)
{
	const struct fuse_open_in *in = request->in;
	int fd;

	if (options.read_only && writes(in->flags))
		return -EROFS;
	fd = open(request->node->path, open_flags(in->flags));
	if (fd < 0)
		return -errno;
	open_describe(request->node, fd, in->flags, request->out);
	return sizeof(struct fuse_open_out);
}

/* NFS reports a failed write only when a descriptor is closed. */
ssize_t do_flush(struct request *request)
{
	const struct fuse_flush_in *in = request->in;
	int copy = dup(in->fh);

	return result(copy < 0 ? copy : close(copy));
}

ssize_t do_release(struct request *request)
{
	const struct fuse_release_in *in = request->in;

	request->node->opens--;
	request->node->writers -= writes(in->flags);
	return result(close(in->fh));
}

/* If the pipe is not ready, have the request wait until it is. */
static bool must_wait(struct request *request, int fd, short events)
{
	struct pollfd wait = { .fd = fd, .events = events };

	if (poll(&wait, 1, 0))
		return false;
	request->wait = wait;
	return true;
}

ssize_t do_read(struct request *request)
{
	const struct fuse_read_in *in = request->in;

	if (in->size > MAX_DATA)
		return -EINVAL;
	if (!request->node->is_pipe)
		return result(pread(in->fh, request->out, in->size, in->offset));
	if (must_wait(request, in->fh, POLLIN))
		return 0;
	return result(read(in->fh, request->out, in->size));
}

ssize_t do_write(struct request *request)
{
	const struct fuse_write_in *in = request->in;
	struct iovec data = { (void *)(in + 1), in->size };
	struct fuse_write_out *out = request->out;
	/* Only the host knows where a file ends. Mapped pages go where they belong. */
	bool appends = (in->flags & O_APPEND) && !(in->write_flags & FUSE_WRITE_CACHE);
	ssize_t written;

	if (request->node->is_pipe && must_wait(request, in->fh, POLLOUT))
		return 0;
	if (!request->node->is_pipe)
		written = pwritev2(in->fh, &data, 1, in->offset, appends ? RWF_APPEND : 0);
	else
		written = writev(in->fh, &data, 1);
	if (written < 0)
		return -errno;
	/* For mapped pages the guest ignores the count, and would take this for success. */
	if ((in->write_flags & FUSE_WRITE_CACHE) && written < in->size)
		return -ENOSPC;
	*out = (struct fuse_write_out){ .size = written };
	return sizeof(*out);
}

ssize_t do_readdir(struct request *request)
{
	static _Alignas(struct dirent64) char entries[MAX_DATA];
	const struct fuse_read_in *in = request->in;
	const struct dirent64 *entry;
	ssize_t size, length = 0;

	if (in->size > MAX_DATA)
		return -EINVAL;
	if (lseek(in->fh, in->offset, SEEK_SET) < 0)
		return -errno;
	size = getdents64(in->fh, entries, in->size);
	if (size < 0)
		return -errno;
	for (ssize_t at = 0; at < size; at += entry->d_reclen) {
		struct fuse_dirent *out = (void *)((char *)request->out + length);

		entry = (void *)(entries + at);
		out->ino = entry->d_ino;
		out->off = entry->d_off;
		out->type = entry->d_type;
		out->namelen = strlen(entry->d_name);
		if (length + FUSE_DIRENT_SIZE(out) > in->size)
			break;
		memcpy(out->name, entry->d_name, out->namelen);
		length += FUSE_DIRENT_SIZE(out);
	}
	return length;
}

ssize_t do_fsync(struct request *request)
{
	const struct fuse_fsync_in *in = request->in;

	return result(fsync(in->fh));
}

ssize_t do_fallocate(struct request *request)
{
	const struct fuse_fallocate_in *in = request->in;

	return result(fallocate(in->fh, in->mode, in->offset, in->length));
}

ssize_t do_lseek(struct request *request)
{
	const struct fuse_lseek_in *in = request->in;
	struct fuse_lseek_out *out = request->out;
	off_t offset = lseek(in->fh, in->offset, in->whence);

	if (offset < 0)
		return -errno;
	out->offset = offset;
	return sizeof(*out);
}
