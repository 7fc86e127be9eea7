// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs that the provider offers to libibverbs as it is loaded. */
#include "sxrc.h"

static const struct sxrc_mirrored_verb mirrored_verbs[] = {
	{ MIRROR(query_device_ex),	(verb_fn)sxrc_query_device },
	{ MIRROR(query_rt_values),	(verb_fn)sxrc_query_rt_values },
	{ COMPAT(alloc_pd),		(verb_fn)sxrc_alloc_pd },
	{ COMPAT(dealloc_pd),		(verb_fn)sxrc_dealloc_pd },
	{ MIRROR(open_xrcd),		(verb_fn)sxrc_open_xrcd },
	{ MIRROR(close_xrcd),		(verb_fn)sxrc_close_xrcd },
	{ COMPAT(reg_mr),		(verb_fn)sxrc_reg_mr },
	{ COMPAT(rereg_mr),		(verb_fn)sxrc_rereg_mr },
	{ COMPAT(dereg_mr),		(verb_fn)sxrc_dereg_mr },
	{ CLASSIC(alloc_mw),		(verb_fn)sxrc_alloc_mw },
	{ CLASSIC(bind_mw),		(verb_fn)sxrc_bind_mw },
	{ CLASSIC(dealloc_mw),		(verb_fn)sxrc_dealloc_mw },
	{ COMPAT(create_ah),		(verb_fn)sxrc_create_ah },
	{ COMPAT(destroy_ah),		(verb_fn)sxrc_destroy_ah },
	{ COMPAT(attach_mcast),		(verb_fn)sxrc_attach_mcast },
	{ COMPAT(detach_mcast),		(verb_fn)sxrc_detach_mcast },
	{ COMPAT(create_cq),		(verb_fn)sxrc_create_cq },
	{ COMPAT(resize_cq),		(verb_fn)sxrc_resize_cq },
	{ COMPAT(destroy_cq),		(verb_fn)sxrc_destroy_cq },
	{ CLASSIC(poll_cq),		(verb_fn)sxrc_poll_cq },
	{ CLASSIC(req_notify_cq),	(verb_fn)sxrc_req_notify_cq },
	{ COMPAT(create_srq),		(verb_fn)sxrc_create_srq },
	{ MIRROR(create_srq_ex),	(verb_fn)sxrc_create_srq_ex },
	{ COMPAT(modify_srq),		(verb_fn)sxrc_modify_srq },
	{ COMPAT(query_srq),		(verb_fn)sxrc_query_srq },
	{ MIRROR(get_srq_num),		(verb_fn)sxrc_get_srq_num },
	{ COMPAT(destroy_srq),		(verb_fn)sxrc_destroy_srq },
	{ CLASSIC(post_srq_recv),	(verb_fn)sxrc_post_srq_recv },
	{ COMPAT(create_qp),		(verb_fn)sxrc_create_qp },
	{ MIRROR(create_qp_ex),		(verb_fn)sxrc_create_qp_ex },
	{ MIRROR(open_qp),		(verb_fn)sxrc_open_qp },
	{ COMPAT(modify_qp),		(verb_fn)sxrc_modify_qp },
	{ COMPAT(query_qp),		(verb_fn)sxrc_query_qp },
	{ COMPAT(destroy_qp),		(verb_fn)sxrc_destroy_qp },
	{ CLASSIC(post_send),		(verb_fn)sxrc_post_send },
	{ CLASSIC(post_recv),		(verb_fn)sxrc_post_recv },
	{},
};

static const struct sxrc_verbs verbs = {
	.mirrored = mirrored_verbs,
	.reg_mr_ex = (verb_fn)sxrc_reg_mr_ex,
	.create_cq_ex = (verb_fn)sxrc_create_cq_ex,
	.query_port = (verb_fn)sxrc_query_port,
	.init_context = sxrc_init_context,
};

static void __attribute__((constructor)) register_provider(void)
{
	sxrc_library_register(&verbs);
}
