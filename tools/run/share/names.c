// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests that find, make and remove names. The request's node is the folder. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "share.h"

/* Tell the guest of the file that an O_PATH open has returned, or of its failure. */
static ssize_t enter_fd(int fd, struct fuse_entry_out *entry)
{
	struct node *node = node_get(fd);
	int error;

	if (!node)
		return -errno;
	*entry = (struct fuse_entry_out){
		.nodeid = (uintptr_t)node,
		.entry_valid = cache_seconds(),
		.attr_valid = cache_seconds(),
	};
	error = node_describe(node, &entry->attr);
	if (error) {
		node_forget(node, 1);
		return error;
	}
	return sizeof(*entry);
}

static ssize_t enter(struct request *request, const char *name)
{
	/* Only an open that asks for a folder makes the host mount an automatic one. */
	int fd = openat(request->node->fd, name, O_PATH | O_NOFOLLOW | O_DIRECTORY);

	if (fd < 0 && errno == ENOTDIR)
		fd = openat(request->node->fd, name, O_PATH | O_NOFOLLOW);
	return enter_fd(fd, request->out);
}

/* Give the file that has just been entered to the guest's user who made it. */
static ssize_t claim(struct request *request, ssize_t length)
{
	struct owner maker = { request->header->uid, request->header->gid };
	struct fuse_entry_out *entry = request->out;
	struct fuse_attr folder;
	struct node *node;
	int error;

	if (length < 0 || !options.lent)
		return length;
	node = node_of(entry->nodeid);
	if (!node_describe(request->node, &folder) && (folder.mode & S_ISGID))
		maker.gid = folder.gid;
	error = node_set_owner(node, maker) ?: node_describe(node, &entry->attr);
	if (error)
		node_forget(node, 1);
	return error ?: length;
}

/* Finish a request whose system call, which makes name, has returned status. */
static ssize_t made(struct request *request, const char *name, int status)
{
	return status ? -errno : claim(request, enter(request, name));
}

ssize_t do_lookup(struct request *request)
{
	struct fuse_entry_out *entry = request->out;
	ssize_t length = enter(request, request->in);

	if (length != -ENOENT)
		return length;
	/* Unlike the error, an entry without a node can be cached. */
	*entry = (struct fuse_entry_out){ .entry_valid = cache_seconds() };
	return sizeof(*entry);
}

ssize_t do_readlink(struct request *request)
{
	return result(readlinkat(request->node->fd, "", request->out, PATH_MAX - 1));
}

ssize_t do_mknod(struct request *request)
{
	const struct fuse_mknod_in *in = request->in;
	const char *name = (const char *)(in + 1);

	return made(request, name, mknodat(request->node->fd, name, in->mode, in->rdev));
}

ssize_t do_mkdir(struct request *request)
{
	const struct fuse_mkdir_in *in = request->in;
	const char *name = (const char *)(in + 1);

	return made(request, name, mkdirat(request->node->fd, name, in->mode));
}

ssize_t do_symlink(struct request *request)
{
	const char *name = request->in, *target = name + strlen(name) + 1;

	return made(request, name, symlinkat(target, request->node->fd, name));
}

ssize_t do_link(struct request *request)
{
	const struct fuse_link_in *in = request->in;
	struct node *old = node_of(in->oldnodeid);
	const char *name = (const char *)(in + 1);

	if (!node_wake(old))
		return -ESTALE;
	if (linkat(AT_FDCWD, old->path, request->node->fd, name, AT_SYMLINK_FOLLOW))
		return -errno;
	return enter(request, name);
}

/* Make and open a file, with a name or without. */
ssize_t do_create(struct request *request)
{
	const struct fuse_create_in *in = request->in;
	int flags = open_flags(in->flags) | (in->flags & O_EXCL), fd;
	struct fuse_entry_out *entry = request->out;
	char path[sizeof(request->node->path)];
	ssize_t length;

	if (request->header->opcode == FUSE_TMPFILE)
		fd = openat(request->node->fd, ".", flags | O_TMPFILE, in->mode);
	else
		fd = openat(request->node->fd, (const char *)(in + 1),
			    flags | O_CREAT | O_NOFOLLOW | (in->flags & O_TRUNC), in->mode);
	if (fd < 0)
		return -errno;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	length = claim(request, enter_fd(open(path, O_PATH), entry));
	if (length < 0) {
		close(fd);
		return length;
	}
	open_describe(node_of(entry->nodeid), fd, flags, (struct fuse_open_out *)(entry + 1));
	return length + sizeof(struct fuse_open_out);
}

ssize_t do_unlink(struct request *request)
{
	return result(unlinkat(request->node->fd, request->in,
			       request->header->opcode == FUSE_RMDIR ? AT_REMOVEDIR : 0));
}

ssize_t do_rename(struct request *request)
{
	bool has_flags = request->header->opcode == FUSE_RENAME2;
	const struct fuse_rename2_in *in = request->in;
	struct node *destination = node_of(in->newdir);
	const char *old = request->in;

	if (!node_wake(destination))
		return -ESTALE;
	old += has_flags ? sizeof(struct fuse_rename2_in) : sizeof(struct fuse_rename_in);
	return result(renameat2(request->node->fd, old, destination->fd,
				old + strlen(old) + 1, has_flags ? in->flags : 0));
}
