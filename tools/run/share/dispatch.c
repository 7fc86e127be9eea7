// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Hand each FUSE request to its handler. */
#include "share.h"

/* The guest's ENOSYS, after which it does without that kind of request. */
#define NOT_IMPLEMENTED 38

/*
 * Without FUSE_WRITEBACK_CACHE, a write returns only once the host has its data.
 * Without the flags for locks, the guest's kernel keeps them itself.
 */
static ssize_t do_init(struct request *request)
{
	const struct fuse_init_in *in = request->in;
	struct fuse_init_out *out = request->out;

	*out = (struct fuse_init_out){
		.major = FUSE_KERNEL_VERSION,
		.minor = FUSE_KERNEL_MINOR_VERSION,
		.max_readahead = in->max_readahead,
		.flags = FUSE_ASYNC_READ | FUSE_BIG_WRITES | FUSE_MAX_PAGES | FUSE_PARALLEL_DIROPS,
		.max_write = MAX_DATA,
		.max_pages = MAX_PAGES,
	};
	if (options.read_only)
		out->flags |= FUSE_CACHE_SYMLINKS;
	return sizeof(*out);
}

static ssize_t do_forget(struct request *request)
{
	const struct fuse_forget_in *in = request->in;

	node_forget(request->node, in->nlookup);
	return 0;
}

static ssize_t do_nothing(struct request *request __attribute__((unused)))
{
	return 0;
}

static const struct operation {
	handler *handle;
	bool when_read_only;
} operations[] = {
	[FUSE_INIT] = { do_init, true },
	[FUSE_DESTROY] = { do_nothing, true },
	/* Answering makes the guest's sync(2) wait for the writes of mapped pages. */
	[FUSE_SYNCFS] = { do_nothing, true },
	[FUSE_LOOKUP] = { do_lookup, true },
	[FUSE_FORGET] = { do_forget, true },
	[FUSE_GETATTR] = { do_getattr, true },
	[FUSE_STATFS] = { do_statfs, true },
	[FUSE_READLINK] = { do_readlink, true },
	[FUSE_OPEN] = { do_open, true },
	[FUSE_OPENDIR] = { do_open, true },
	[FUSE_FLUSH] = { do_flush, true },
	[FUSE_RELEASE] = { do_release, true },
	[FUSE_RELEASEDIR] = { do_release, true },
	[FUSE_READ] = { do_read, true },
	[FUSE_READDIR] = { do_readdir, true },
	[FUSE_LSEEK] = { do_lseek, true },
	[FUSE_WRITE] = { do_write, false },
	[FUSE_FSYNC] = { do_fsync, false },
	[FUSE_FSYNCDIR] = { do_fsync, false },
	[FUSE_FALLOCATE] = { do_fallocate, false },
	[FUSE_SETATTR] = { do_setattr, false },
	[FUSE_CREATE] = { do_create, false },
	[FUSE_TMPFILE] = { do_create, false },
	[FUSE_MKNOD] = { do_mknod, false },
	[FUSE_MKDIR] = { do_mkdir, false },
	[FUSE_SYMLINK] = { do_symlink, false },
	[FUSE_LINK] = { do_link, false },
	[FUSE_UNLINK] = { do_unlink, false },
	[FUSE_RMDIR] = { do_unlink, false },
	[FUSE_RENAME] = { do_rename, false },
	[FUSE_RENAME2] = { do_rename, false },
	/* overlayfs would ask the root folder about every file. */
	[FUSE_GETXATTR] = { do_getxattr, false },
	[FUSE_LISTXATTR] = { do_listxattr, false },
	[FUSE_SETXATTR] = { do_setxattr, false },
	[FUSE_REMOVEXATTR] = { do_removexattr, false },
};

static ssize_t handle(uint32_t opcode, struct request *request)
{
	if (opcode >= ARRAY_SIZE(operations) || !operations[opcode].handle ||
	    (options.read_only && !operations[opcode].when_read_only))
		return -NOT_IMPLEMENTED;
	node_limit_descriptors();
	if (request->node && opcode != FUSE_FORGET && !node_wake(request->node))
		return -ESTALE;
	return operations[opcode].handle(request);
}

/* Returns the reply's length. If wait->events is set, the request must come again then. */
size_t dispatch(const void *in, void *out, struct pollfd *wait)
{
	const struct fuse_in_header *header = in;
	struct fuse_out_header *reply = out;
	struct request request = {
		.header = header,
		.node = node_of(header->nodeid),
		.in = header + 1,
		.out = reply + 1,
	};
	ssize_t length = handle(header->opcode, &request);

	*wait = request.wait;
	reply->unique = header->unique;
	reply->error = length < 0 ? length : 0;
	reply->len = sizeof(*reply) + (length < 0 ? 0 : length);
	return reply->len;
}
