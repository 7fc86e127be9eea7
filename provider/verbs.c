// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs that the provider offers to libibverbs as it is loaded. */
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>

#include "sxrc.h"

static struct sxrc_ops ops = {
	.init_context = sxrc_init_context,
	.query_device = sxrc_query_device,
	.open_xrcd = sxrc_open_xrcd,
	.reg_mr = sxrc_reg_mr,
	.rereg_mr = sxrc_rereg_mr,
	.dereg_mr = sxrc_dereg_mr,
	.alloc_dm = sxrc_alloc_dm,
	.alloc_mw = sxrc_alloc_mw,
	.dealloc_mw = sxrc_dealloc_mw,
	.destroy_ah = sxrc_destroy_ah,
	.attach_mcast = sxrc_attach_mcast,
	.create_cq = sxrc_create_cq_ex,
	.resize_cq = sxrc_resize_cq,
	.destroy_cq = sxrc_destroy_cq,
	.req_notify_cq = sxrc_req_notify_cq,
	.poll_cq = sxrc_poll_cq,
	.poll_sources = sxrc_poll_sources,
	.create_srq = sxrc_create_srq_ex,
	.modify_srq = sxrc_modify_srq,
	.query_srq = sxrc_query_srq,
	.destroy_srq = sxrc_destroy_srq,
	.post_srq_recv = sxrc_post_srq_recv,
	.create_qp = sxrc_create_any_qp,
	.open_qp = sxrc_open_qp,
	.modify_qp = sxrc_modify_qp,
	.query_qp = sxrc_query_qp,
	.destroy_qp = sxrc_destroy_qp,
	.post_send = sxrc_post_send,
	.post_recv = sxrc_post_recv,
	.bind_mw = sxrc_bind_mw,
	.purge_qp = sxrc_qp_purge,
};

static void register_verbs(void)
{
	const struct sxrc_mirrored_verb mirrored[] = {
		{ MIRROR(query_device_ex),	(verb_fn)ops.query_device },
		{ MIRROR(query_rt_values),	(verb_fn)sxrc_query_rt_values },
		{ COMPAT(alloc_pd),		(verb_fn)sxrc_alloc_pd },
		{ COMPAT(dealloc_pd),		(verb_fn)sxrc_dealloc_pd },
		{ MIRROR(alloc_parent_domain),	(verb_fn)sxrc_alloc_parent_domain },
		{ MIRROR(alloc_td),		(verb_fn)sxrc_alloc_td },
		{ MIRROR(dealloc_td),		(verb_fn)sxrc_dealloc_td },
		{ MIRROR(alloc_dm),		(verb_fn)ops.alloc_dm },
		{ MIRROR(free_dm),		(verb_fn)sxrc_free_dm },
		{ MIRROR(reg_dm_mr),		(verb_fn)sxrc_reg_dm_mr },
		{ MIRROR(open_xrcd),		(verb_fn)ops.open_xrcd },
		{ MIRROR(close_xrcd),		(verb_fn)sxrc_close_xrcd },
		{ COMPAT(reg_mr),		(verb_fn)ops.reg_mr },
		{ COMPAT(rereg_mr),		(verb_fn)ops.rereg_mr },
		{ COMPAT(dereg_mr),		(verb_fn)ops.dereg_mr },
		{ MIRROR(advise_mr),		(verb_fn)sxrc_advise_mr },
		{ CLASSIC(alloc_mw),		(verb_fn)ops.alloc_mw },
		{ CLASSIC(bind_mw),		(verb_fn)ops.bind_mw },
		{ CLASSIC(dealloc_mw),		(verb_fn)ops.dealloc_mw },
		{ COMPAT(create_ah),		(verb_fn)sxrc_create_ah },
		{ COMPAT(destroy_ah),		(verb_fn)ops.destroy_ah },
		{ COMPAT(attach_mcast),		(verb_fn)ops.attach_mcast },
		{ COMPAT(detach_mcast),		(verb_fn)sxrc_detach_mcast },
		{ COMPAT(create_cq),		(verb_fn)sxrc_create_cq },
		{ COMPAT(resize_cq),		(verb_fn)ops.resize_cq },
		{ COMPAT(destroy_cq),		(verb_fn)ops.destroy_cq },
		{ CLASSIC(poll_cq),		(verb_fn)ops.poll_cq },
		{ CLASSIC(req_notify_cq),	(verb_fn)ops.req_notify_cq },
		{ COMPAT(create_srq),		(verb_fn)sxrc_create_srq },
		{ MIRROR(create_srq_ex),	(verb_fn)ops.create_srq },
		{ COMPAT(modify_srq),		(verb_fn)ops.modify_srq },
		{ COMPAT(query_srq),		(verb_fn)ops.query_srq },
		{ MIRROR(get_srq_num),		(verb_fn)sxrc_get_srq_num },
		{ COMPAT(destroy_srq),		(verb_fn)ops.destroy_srq },
		{ CLASSIC(post_srq_recv),	(verb_fn)ops.post_srq_recv },
		{ COMPAT(create_qp),		(verb_fn)sxrc_create_qp },
		{ MIRROR(create_qp_ex),		(verb_fn)sxrc_create_qp_ex },
		{ MIRROR(open_qp),		(verb_fn)ops.open_qp },
		{ COMPAT(modify_qp),		(verb_fn)ops.modify_qp },
		{ COMPAT(query_qp),		(verb_fn)ops.query_qp },
		{ COMPAT(destroy_qp),		(verb_fn)ops.destroy_qp },
		{ CLASSIC(post_send),		(verb_fn)ops.post_send },
		{ CLASSIC(post_recv),		(verb_fn)ops.post_recv },
		{},
	};
	const struct sxrc_verbs verbs = {
		.mirrored = mirrored,
		.reg_mr_ex = (verb_fn)sxrc_reg_mr_ex,
		.create_cq_ex = (verb_fn)ops.create_cq,
		.query_port = (verb_fn)sxrc_query_port,
		.import_pd = (verb_fn)sxrc_import_pd,
		.import_mr = (verb_fn)sxrc_import_mr,
		.import_dm = (verb_fn)sxrc_import_dm,
		.ops = &ops,
	};

	sxrc_library_register(&verbs);
}

/* The checker shares the provider's structures, so only the one beside it will do. */
static bool load_checker(void)
{
	char provider[PATH_MAX] = "", path[PATH_MAX + 16];
	typeof(sxrc_layer_init) *init = NULL;
	Dl_info self;
	void *layer;

	if (dladdr(&ops, &self) && !realpath(self.dli_fname, provider))
		snprintf(provider, sizeof(provider), "%s", self.dli_fname);
	snprintf(path, sizeof(path), "%s/sxrc/check.so", dirname(provider));
	layer = dlopen(path, RTLD_NOW);
	if (layer)
		init = dlsym(layer, "sxrc_layer_init");
	if (init)
		return init(&ops);

	fprintf(stderr, "libsxrc: SXRC_CHECK is set, but the checker does not load: %s\n", dlerror());
	return false;
}

/* A program that was to be checked must not pass unchecked, so it then gets no device. */
static void __attribute__((constructor)) register_provider(void)
{
	bool checked = sxrc_setting_is_on("SXRC_CHECK", false);
	int saved_errno = errno;

	sxrc_explain_init(checked || sxrc_setting_is_on("SXRC_DEBUG", false));
	if (!checked || load_checker())
		register_verbs();
	errno = saved_errno;
}
