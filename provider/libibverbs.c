// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Everything that the provider knows of libibverbs' private interface.
 *
 * Distributions do not install the headers of that interface, and its layouts
 * change between releases, not always with a new version number. So this file
 * assumes only what has held since release 34, measures the rest on scratch
 * objects when it is loaded, and does not register if a measurement makes no
 * sense. docs/provider.md has the overview.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "releases.h"
#include "sxrc.h"

/* More than any release has: release 65 has 93 operations in 700 bytes. */
#define MAX_SLOTS		256
#define MAX_CONTEXT_SIZE	4096

#define MATCH_BY_DRIVER_ID	3
#define QP_IS_EXTENDED		2

/* Release 45 appended wr_flush to the fields that release 44 has. */
#define WR_FLUSH_OFFSET \
	(offsetof(struct ibv_qp_ex, wr_atomic_write) + sizeof(sxrc_wr_flush_fn))

struct match_entry {
	void *driver_data;
	uint64_t driver_id;
	uint16_t vendor;
	uint16_t device;
	uint8_t kind;			/* zero ends the table */
};

struct driver {
	const char *name;
	uint32_t min_kernel_abi;
	uint32_t max_kernel_abi;
	const struct match_entry *matches;
	const void *static_providers;
	verb_fn match_device;
	void *(*alloc_context)(struct ibv_device *device, int fd, void *data);
	void *(*import_context)(struct ibv_device *device, int fd);
	void *(*alloc_device)(void *sysfs_device);
	void (*free_device)(void *device);
};

struct library_device {
	struct ibv_device ibv;
	const struct driver *driver;
	char room[SXRC_LIBRARY_ROOM];
};

/*
 * Written only while registering. A "whole" context is the library's struct
 * verbs_context, which grows at its front and ends with the ibv_context.
 */
static struct {
	const struct sxrc_ops *ops;
	void (*register_driver)(const struct driver *driver);
	void *(*alloc_context)(struct ibv_device *device, int fd, size_t size,
			       void *offset, uint32_t driver_id);
	void (*set_verbs)(void *whole, const verb_fn *table);
	void (*uninit_context)(void *whole);

	size_t context_offset;		/* of the ibv_context in the whole */
	size_t qp_mask_offset;		/* of the word that marks an ibv_qp_ex */
	verb_fn table[MAX_SLOTS];	/* our verbs, in the library's order */
} library;

/* Release 59 put three fields in front of those that release 44 has. */
#define REG_MR_EX	(MIRROR(query_port) - 3 * (ptrdiff_t)sizeof(verb_fn))

static void *whole_context(struct ibv_context *context)
{
	return (char *)context - library.context_offset;
}

static void free_context(struct ibv_context *context)
{
	void *whole = whole_context(context);

	if (to_context(context)->layer)
		library.ops->end_context(to_context(context));
	library.uninit_context(whole);
	free(whole);
}

/* Takes over @fd, even if it fails. */
static void *make_context(struct ibv_device *device, int fd, bool imported)
{
	size_t size = library.context_offset + sizeof(struct sxrc_context);
	struct sxrc_context *context;
	char *whole;
	int err;

	whole = library.alloc_context(device, fd, size, NULL, SXRC_DRIVER_ID);
	if (!whole)
		return NULL;

	context = (struct sxrc_context *)(whole + library.context_offset);
	context->ops = library.ops;
	context->imported = imported;
	err = library.ops->init_context(context);
	if (err) {
		free_context(&context->ibv);
		return sxrc_fail(NULL, err);
	}
	library.set_verbs(whole, library.table);
	return whole;
}

static void *alloc_context(struct ibv_device *device, int fd, void *data)
{
	(void)data;
	return make_context(device, fd, false);
}

static void *import_context(struct ibv_device *device, int fd)
{
	return make_context(device, fd, true);
}

static void *alloc_device(void *sysfs_device)
{
	(void)sysfs_device;
	return calloc(1, sizeof(struct library_device));
}

static const struct match_entry matches[] = {
	{ .driver_id = SXRC_DRIVER_ID, .kind = MATCH_BY_DRIVER_ID },
	{},
};

static const struct driver driver = {
	.name = "sxrc",
	.min_kernel_abi = SXRC_ABI_VERSION,
	.max_kernel_abi = SXRC_ABI_VERSION,
	.matches = matches,
	.alloc_context = alloc_context,
	.import_context = import_context,
	.alloc_device = alloc_device,
	.free_device = free,
};

bool sxrcdv_is_supported(struct ibv_device *device)
{
	return device &&
	       container_of(device, struct library_device, ibv)->driver == &driver;
}

bool sxrc_library_has_flush(void)
{
	return library.qp_mask_offset > WR_FLUSH_OFFSET;
}

static void mark_qp(struct sxrc_library_qp *qp, size_t offset, uint32_t mask)
{
	memcpy((char *)qp + offset, &mask, sizeof(mask));
}

void sxrc_library_extend_qp(struct sxrc_library_qp *qp, sxrc_wr_flush_fn flush)
{
	if (sxrc_library_has_flush())
		memcpy((char *)qp + WR_FLUSH_OFFSET, &flush, sizeof(flush));
	mark_qp(qp, library.qp_mask_offset, QP_IS_EXTENDED);
}

/* Looking the symbols up avoids a dependency on one IBVERBS_PRIVATE version. */
static bool find_symbols(void)
{
	char name[40];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sxrc_releases) && !library.register_driver; i++) {
		snprintf(name, sizeof(name), "verbs_register_driver_%u", sxrc_releases[i].interface);
		library.register_driver = dlsym(RTLD_DEFAULT, name);
	}
	library.alloc_context = dlsym(RTLD_DEFAULT, "_verbs_init_and_alloc_context");
	library.set_verbs = dlsym(RTLD_DEFAULT, "verbs_set_ops");
	library.uninit_context = dlsym(RTLD_DEFAULT, "verbs_uninit_context");

	return library.register_driver && library.alloc_context &&
	       library.set_verbs && library.uninit_context;
}

/* The mark lies behind the library's ibv_qp_ex, which may be longer than ours. */
static bool find_qp_mask(void)
{
	struct sxrc_library_qp qp = {};
	size_t offset;

	for (offset = WR_FLUSH_OFFSET; offset < sizeof(qp); offset += sizeof(uint32_t)) {
		mark_qp(&qp, offset, QP_IS_EXTENDED);
		if (ibv_qp_to_qp_ex(&qp.ex.qp_base)) {
			library.qp_mask_offset = offset;
			return true;
		}
	}
	return false;
}

/* An ibv_context starts with its device, and the size of the whole precedes it. */
static struct ibv_context *find_context(char *whole, struct ibv_device *device)
{
	size_t offset;

	for (offset = sizeof(size_t);
	     offset + sizeof(struct ibv_context) <= MAX_CONTEXT_SIZE;
	     offset += sizeof(void *)) {
		struct ibv_context *context = (void *)(whole + offset);

		if (context->device == device && verbs_get_ctx(context) &&
		    verbs_get_ctx(context)->sz == offset + sizeof(*context)) {
			library.context_offset = offset;
			return context;
		}
	}
	return NULL;
}

/* Stores slot + 1 in every slot, so that each mirror names its source. */
static void number_slots(struct ibv_context *context)
{
	verb_fn table[MAX_SLOTS];
	uintptr_t slot;

	for (slot = 0; slot < MAX_SLOTS; slot++)
		table[slot] = (verb_fn)(slot + 1);
	library.set_verbs(whole_context(context), table);
}

/* Whether the running library's context reaches as far forward as @mirror. */
static bool has_mirror(ptrdiff_t mirror)
{
	return MIRROR(context) - mirror <= (ptrdiff_t)library.context_offset;
}

/* After number_slots(). The result is out of range if @mirror mirrors nothing. */
static size_t mirrored_slot(struct ibv_context *context, ptrdiff_t mirror)
{
	uintptr_t number;

	memcpy(&number, (char *)verbs_get_ctx(context) + mirror, sizeof(number));
	return number - 1;
}

static bool slot_was_called;

static int note_call(void)
{
	slot_was_called = true;
	return 0;
}

static int ignore_call(void)
{
	return 0;
}

/* Finds the slot that an exported function calls, by trying each in turn. */
static size_t called_slot(struct ibv_context *context,
			  int (*function)(struct ibv_context *context))
{
	verb_fn table[MAX_SLOTS];
	size_t slot;

	for (slot = 0; slot < MAX_SLOTS; slot++)
		table[slot] = (verb_fn)ignore_call;

	slot_was_called = false;
	for (slot = 0; slot < MAX_SLOTS; slot++) {
		table[slot] = (verb_fn)note_call;
		library.set_verbs(whole_context(context), table);
		function(context);
		if (slot_was_called)
			break;
	}
	return slot;
}

static int call_query_port(struct ibv_context *context)
{
	struct ibv_port_attr attr;

	/* The parentheses select the function over the header's macro. */
	return (ibv_query_port)(context, 1, (void *)&attr);
}

static int call_import_pd(struct ibv_context *context)
{
	return !!ibv_import_pd(context, 0);
}

static int call_import_mr(struct ibv_context *context)
{
	return !!ibv_import_mr(&(struct ibv_pd) { .context = context }, 0);
}

static int call_import_dm(struct ibv_context *context)
{
	return !!ibv_import_dm(context, 0);
}

static int call_unimport_pd(struct ibv_context *context)
{
	ibv_unimport_pd(&(struct ibv_pd) { .context = context });
	return 0;
}

static int call_unimport_mr(struct ibv_context *context)
{
	ibv_unimport_mr(&(struct ibv_mr) { .context = context });
	return 0;
}

static int call_unimport_dm(struct ibv_context *context)
{
	ibv_unimport_dm(&(struct ibv_dm) { .context = context });
	return 0;
}

static bool install(size_t slot, verb_fn verb)
{
	if (slot >= MAX_SLOTS || library.table[slot])
		return false;
	library.table[slot] = verb;
	return true;
}

static bool find_slots(struct ibv_context *context, const struct sxrc_verbs *verbs)
{
	size_t create_cq_ex;

	number_slots(context);
	for (const struct sxrc_mirrored_verb *v = verbs->mirrored; v->verb; v++)
		if (!install(mirrored_slot(context, v->mirror), v->verb))
			return false;

	if (has_mirror(REG_MR_EX) &&
	    !install(mirrored_slot(context, REG_MR_EX), verbs->reg_mr_ex))
		return false;

	/*
	 * Nothing reaches this slot on a scratch context. The table is sorted
	 * by name, so it is the one between create_cq and create_flow.
	 */
	create_cq_ex = mirrored_slot(context, COMPAT(create_cq)) + 1;
	if (mirrored_slot(context, MIRROR(ibv_create_flow)) != create_cq_ex + 1)
		return false;

	return install(create_cq_ex, verbs->create_cq_ex) &&
	       install(called_slot(context, call_query_port), verbs->query_port) &&
	       install(called_slot(context, call_import_pd), verbs->import_pd) &&
	       install(called_slot(context, call_import_mr), verbs->import_mr) &&
	       install(called_slot(context, call_import_dm), verbs->import_dm) &&
	       install(called_slot(context, call_unimport_pd), (verb_fn)free) &&
	       install(called_slot(context, call_unimport_mr), (verb_fn)free) &&
	       install(called_slot(context, call_unimport_dm), (verb_fn)free) &&
	       install(called_slot(context, ibv_close_device), (verb_fn)free_context);
}

static bool measure_context(const struct sxrc_verbs *verbs)
{
	struct library_device device = {};
	struct ibv_context *context;
	char *whole;
	bool found;

	/* The device's use count is in here somewhere. It must not reach zero. */
	memset(device.room, 1, sizeof(device.room));

	whole = library.alloc_context(&device.ibv, -1, MAX_CONTEXT_SIZE, NULL,
				      SXRC_DRIVER_ID);
	if (!whole)
		return false;

	context = find_context(whole, &device.ibv);
	found = context && find_slots(context, verbs);
	library.uninit_context(whole);
	free(whole);
	return found;
}

/* Returns the part of the library that is not as expected, or NULL. */
static const char *discover(const struct sxrc_verbs *verbs)
{
	if (!find_symbols())
		return "version of the provider interface";
	if (!find_qp_mask())
		return "QP layout";
	if (!measure_context(verbs))
		return "context layout";
	return NULL;
}

void sxrc_library_register(const struct sxrc_verbs *verbs)
{
	const char *unknown;

	library.ops = verbs->ops;
	unknown = discover(verbs);
	if (unknown)
		fprintf(stderr,
			"libsxrc: this libibverbs has an unknown %s, so sxrc devices are not listed. Use libibverbs %u to %u, or a newer sxrc.\n",
			unknown, SXRC_OLDEST_RELEASE, SXRC_NEWEST_RELEASE);
	else
		library.register_driver(&driver);
}
