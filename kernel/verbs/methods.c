// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device's own ioctl methods: what the provider cannot learn from a verb. */
#define UVERBS_MODULE_NAME sxrc
#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/verbs.h"

#define HANDLE(object)	UVERBS_ATTR_IDR(SXRC_ATTR_HANDLE, UVERBS_OBJECT_##object, \
					UVERBS_ACCESS_READ, UA_MANDATORY)
#define REQUEST(type)	UVERBS_ATTR_PTR_IN(SXRC_ATTR_IN, UVERBS_ATTR_TYPE(type), UA_MANDATORY)
#define RESPONSE(type)	UVERBS_ATTR_PTR_OUT(SXRC_ATTR_OUT, UVERBS_ATTR_TYPE(type), UA_MANDATORY)

static int UVERBS_HANDLER(SXRC_METHOD_MR_VERIFY)(struct uverbs_attr_bundle *attrs)
{
	struct sxrc_verify_mr_req req;

	return uverbs_copy_from(&req, attrs, SXRC_ATTR_IN) ?:
	       sxrc_mr_verify(uverbs_attr_get_obj(attrs, SXRC_ATTR_HANDLE), req.offset, req.length);
}

DECLARE_UVERBS_NAMED_METHOD(SXRC_METHOD_MR_VERIFY, HANDLE(MR), REQUEST(struct sxrc_verify_mr_req));
ADD_UVERBS_METHODS(mr_methods, UVERBS_OBJECT_MR, &UVERBS_METHOD(SXRC_METHOD_MR_VERIFY));

static int UVERBS_HANDLER(SXRC_METHOD_QP_PEER)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *ibqp = uverbs_attr_get_obj(attrs, SXRC_ATTR_HANDLE);
	struct sxrc_query_peer_resp resp = {};

	sxrc_query_peer(ibqp->real_qp, &resp);
	return uverbs_copy_to(attrs, SXRC_ATTR_OUT, &resp, sizeof(resp));
}

DECLARE_UVERBS_NAMED_METHOD(SXRC_METHOD_QP_PEER, HANDLE(QP), RESPONSE(struct sxrc_query_peer_resp));
ADD_UVERBS_METHODS(qp_methods, UVERBS_OBJECT_QP, &UVERBS_METHOD(SXRC_METHOD_QP_PEER));

const struct uapi_definition sxrc_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_MR, &mr_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &qp_methods),
	{},
};
