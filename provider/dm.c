// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Device memory. The module keeps it, and does the copying. */
#include "sxrc.h"

static int copy(struct ibv_dm *dm, struct sxrc_copy_dm_req req)
{
	struct sxrc_command cmd = { .number = SXRC_METHOD_DM_COPY, .in = SXRC_BUFFER(req) };

	return sxrc_error(sxrc_call_method(dm->context, UVERBS_OBJECT_DM, dm->handle, &cmd));
}

static int copy_to_dm(struct ibv_dm *dm, uint64_t offset, const void *from, size_t length)
{
	return copy(dm, (struct sxrc_copy_dm_req) { offset, length, (uintptr_t)from, true, 0 });
}

static int copy_from_dm(void *to, struct ibv_dm *dm, uint64_t offset, size_t length)
{
	return copy(dm, (struct sxrc_copy_dm_req) { offset, length, (uintptr_t)to, false, 0 });
}

static struct ibv_dm *new_dm(struct ibv_context *context, uint32_t handle)
{
	struct ibv_dm *dm = malloc(sizeof(*dm));

	if (dm)
		*dm = (struct ibv_dm) { context, copy_to_dm, copy_from_dm, IBV_DM_MASK_HANDLE, handle };
	return dm;
}

struct ibv_dm *sxrc_alloc_dm(struct ibv_context *context, struct ibv_alloc_dm_attr *attr)
{
	uint64_t length = attr->length;
	uint32_t handle = 0;
	const struct sxrc_argument arguments[] = {
		{ UVERBS_ATTR_ALLOC_DM_HANDLE, SXRC_NEW_HANDLE, SXRC_BUFFER(handle) },
		{ UVERBS_ATTR_ALLOC_DM_LENGTH, SXRC_INPUT, SXRC_BUFFER(length) },
		{ UVERBS_ATTR_ALLOC_DM_ALIGNMENT, SXRC_INPUT, SXRC_BUFFER(attr->log_align_req) },
		{},
	};
	struct ibv_dm *dm;
	int err;

	if (attr->comp_mask)
		return sxrc_fail(NULL, EOPNOTSUPP);

	dm = new_dm(context, 0);
	err = dm ? sxrc_invoke(context, UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC, arguments) : ENOMEM;
	if (err)
		return sxrc_fail(dm, err);
	dm->handle = handle;
	return dm;
}

int sxrc_free_dm(struct ibv_dm *dm)
{
	const struct sxrc_argument arguments[] = {
		{ UVERBS_ATTR_FREE_DM_HANDLE, SXRC_HANDLE, SXRC_BUFFER(dm->handle) },
		{},
	};
	int err = sxrc_destruction_result(sxrc_invoke(dm->context, UVERBS_OBJECT_DM,
						      UVERBS_METHOD_DM_FREE, arguments));

	if (!err)
		free(dm);
	return sxrc_error(err);
}

struct ibv_mr *sxrc_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset, size_t length,
			      unsigned int access)
{
	struct ibv_mr made = { .context = pd->context, .pd = pd, .length = length };
	uint64_t size = length;
	const struct sxrc_argument arguments[] = {
		{ UVERBS_ATTR_REG_DM_MR_HANDLE, SXRC_NEW_HANDLE, SXRC_BUFFER(made.handle) },
		{ UVERBS_ATTR_REG_DM_MR_OFFSET, SXRC_INPUT, SXRC_BUFFER(offset) },
		{ UVERBS_ATTR_REG_DM_MR_LENGTH, SXRC_INPUT, SXRC_BUFFER(size) },
		{ UVERBS_ATTR_REG_DM_MR_PD_HANDLE, SXRC_HANDLE, SXRC_BUFFER(pd->handle) },
		{ UVERBS_ATTR_REG_DM_MR_ACCESS_FLAGS, SXRC_INPUT, SXRC_BUFFER(access) },
		{ UVERBS_ATTR_REG_DM_MR_DM_HANDLE, SXRC_HANDLE, SXRC_BUFFER(dm->handle) },
		{ UVERBS_ATTR_REG_DM_MR_RESP_LKEY, SXRC_OUTPUT, SXRC_BUFFER(made.lkey) },
		{ UVERBS_ATTR_REG_DM_MR_RESP_RKEY, SXRC_OUTPUT, SXRC_BUFFER(made.rkey) },
		{},
	};

	return sxrc_foreign_mr(&made, UVERBS_METHOD_DM_MR_REG, arguments);
}

/* An empty copy shows whether the handle is good. */
struct ibv_dm *sxrc_import_dm(struct ibv_context *context, uint32_t handle)
{
	struct ibv_dm *dm = new_dm(context, handle);
	int err = dm ? copy_from_dm(NULL, dm, 0, 0) : ENOMEM;

	return err ? sxrc_fail(dm, err) : dm;
}
