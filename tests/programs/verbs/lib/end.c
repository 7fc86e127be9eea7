// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "test.h"

struct options options = {
	.type = IBV_QPT_RC,
	.size = 256 * KIB,
	.depth = 64,
	.cqe = 256,
	.sges = 4,
	.inline_size = 64,
	.psn = 0x123456,
	.access = ALL_REMOTE,
	/* A second: an emulated CPU can stall for most of that. */
	.timeout = 18,
	.retry_cnt = 7,
	.rnr_retry = 7,
	.min_rnr_timer = 14,
	.rd_atomic = 16,
};

const char *end_setting(const char *role, const char *name)
{
	char variable[64];

	snprintf(variable, sizeof(variable), "%s_%s", role, name);
	if (!getenv(variable))
		fail("%s is not set: use tests/run", variable);
	return getenv(variable);
}

struct ibv_device *find_device(struct ibv_device **list, const char *name)
{
	for (; *list; list++)
		if (!strcmp(ibv_get_device_name(*list), name))
			return *list;
	fail("there is no device %s", name);
}

struct ibv_context *open_device(const char *name)
{
	struct ibv_device **list = must(ibv_get_device_list(NULL));
	struct ibv_context *context = must(ibv_open_device(find_device(list, name)));

	ibv_free_device_list(list);
	ok(fcntl(context->async_fd, F_SETFL, O_NONBLOCK));
	return context;
}

struct ibv_xrcd *open_xrcd(struct ibv_context *context, const char *path)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = path ? open(path, O_RDONLY | O_CREAT, 0644) : -1,
		.oflags = O_CREAT,
	};
	struct ibv_xrcd *xrcd;

	check(!path || attr.fd >= 0);
	xrcd = must(ibv_open_xrcd(context, &attr));
	if (path)
		close(attr.fd);
	return xrcd;
}

struct ibv_port_attr port_of(const struct end *end)
{
	struct ibv_port_attr attr;

	ok(ibv_query_port(end->context, 1, &attr));
	return attr;
}

static void add_cq(struct end *end)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = options.cqe,
		.wc_flags = IBV_WC_STANDARD_FLAGS,
	};

	end->channel = must(ibv_create_comp_channel(end->context));
	ok(fcntl(end->channel->fd, F_SETFL, O_NONBLOCK));
	if (!options.extended) {
		end->cq = must(ibv_create_cq(end->context, options.cqe, NULL, end->channel, 0));
		return;
	}
	attr.channel = end->channel;
	end->cq_ex = must(ibv_create_cq_ex(end->context, &attr));
	end->cq = ibv_cq_ex_to_cq(end->cq_ex);
}

static struct ibv_mr *register_buffer(const struct end *end)
{
	enum paging paging = setting("PAGING", options.paging);
	int access = ALL_ACCESS | (paging ? IBV_ACCESS_ON_DEMAND : 0);

	if (paging == IMPLICIT)
		return must(ibv_reg_mr(end->pd, NULL, SIZE_MAX, access));
	return must(ibv_reg_mr(end->pd, end->buffer, options.size, access));
}

void end_open(struct end *end, const char *role)
{
	*end = (struct end) {
		.role = role,
		.gid_index = atoi(end_setting(role, "GID")),
		.context = open_device(end_setting(role, "DEV")),
		.buffer = must(aligned_alloc(getpagesize(), options.size)),
	};
	ok(ibv_query_gid(end->context, 1, end->gid_index, &end->gid));
	end->pd = must(ibv_alloc_pd(end->context));
	add_cq(end);
	blank(end->buffer, options.size);
	end->mr = register_buffer(end);
}

void end_close(struct end *end)
{
	if (end->cq)
		expect_no_completion(end);
	expect_no_event(end);
	ok(end->ah ? ibv_destroy_ah(end->ah) : 0);
	ok(end->qp ? ibv_destroy_qp(end->qp) : 0);
	ok(end->srq ? ibv_destroy_srq(end->srq) : 0);
	ok(end->xrcd ? ibv_close_xrcd(end->xrcd) : 0);
	ok(end->mr ? ibv_dereg_mr(end->mr) : 0);
	ok(end->cq ? ibv_destroy_cq(end->cq) : 0);
	ok(ibv_destroy_comp_channel(end->channel));
	ok(ibv_dealloc_pd(end->pd));
	ok(ibv_close_device(end->context));
	free(end->buffer);
}

struct ibv_srq *try_create_srq(const struct end *end)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = options.depth, .max_sge = options.sges },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = end->pd,
		.xrcd = end->xrcd,
		.cq = end->cq,
	};
	struct ibv_srq_init_attr basic = { .attr = attr.attr };

	if (end->xrcd)
		return ibv_create_srq_ex(end->context, &attr);
	return ibv_create_srq(end->pd, &basic);
}

struct ibv_srq *create_srq(const struct end *end)
{
	return must(try_create_srq(end));
}

static uint64_t send_ops(enum ibv_qp_type type)
{
	uint64_t ops = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;

	if (type == IBV_QPT_UD || type == IBV_QPT_DRIVER)
		return ops;
	ops |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	if (type == IBV_QPT_UC)
		return ops;
	if (type == IBV_QPT_RC)
		ops |= IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_LOCAL_INV;
	return ops | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_SEND_WITH_INV |
	       IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
}

struct ibv_qp_init_attr_ex qp_init_attr(const struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = type,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = end->xrcd,
	};

	if (type == IBV_QPT_XRC_RECV)
		return attr;

	attr.comp_mask = IBV_QP_INIT_ATTR_PD;
	attr.pd = end->pd;
	attr.send_cq = end->cq;
	attr.cap.max_send_wr = options.depth;
	attr.cap.max_send_sge = options.sges;
	attr.cap.max_inline_data = options.inline_size;
	if (type != IBV_QPT_XRC_SEND) {
		attr.recv_cq = end->cq;
		attr.srq = end->srq;
		attr.cap.max_recv_wr = options.depth;
		attr.cap.max_recv_sge = options.sges;
	}
	if (options.extended) {
		attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		attr.send_ops_flags = send_ops(type);
	}
	return attr;
}

struct ibv_qp *try_create_driver_qp(const struct end *end, uint32_t type, uint32_t max_peers)
{
	struct ibv_qp_init_attr_ex attr = qp_init_attr(end, IBV_QPT_DRIVER);
	struct sxrcdv_qp_init_attr dv_attr = {
		.comp_mask = max_peers ? SXRCDV_QP_INIT_ATTR_MAX_PEERS : 0,
		.driver_qp_type = type,
		.max_peers = max_peers,
	};

	return sxrcdv_create_qp(end->context, &attr, &dv_attr);
}

struct ibv_qp *try_create_qp(const struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr = qp_init_attr(end, type);

	if (type == IBV_QPT_DRIVER)
		return try_create_driver_qp(end, SXRCDV_QPT_RDM, 0);
	return ibv_create_qp_ex(end->context, &attr);
}

struct ibv_qp *create_qp(const struct end *end, enum ibv_qp_type type)
{
	return must(try_create_qp(end, type));
}

void end_add_qp(struct end *end, enum ibv_qp_type type)
{
	if (type == IBV_QPT_XRC_RECV && !end->xrcd)
		end->xrcd = open_xrcd(end->context, options.xrcd_path);
	if ((type == IBV_QPT_XRC_RECV || options.srq) && !end->srq)
		end->srq = create_srq(end);
	end->qp = create_qp(end, type);
}

void end_replace_qp(struct end *end, enum ibv_qp_type type)
{
	ok(end->qp ? ibv_destroy_qp(end->qp) : 0);
	end_add_qp(end, type);
}

struct address end_address(const struct end *end)
{
	struct address address = {
		.gid = end->gid,
		.buffer = (uintptr_t)end->buffer,
		.rkey = end->mr->rkey,
		.qpn = end->qp ? end->qp->qp_num : 0,
	};

	if (end->xrcd && end->srq)
		ok(ibv_get_srq_num(end->srq, &address.srqn));
	return address;
}

void pair_open(struct pair *pair)
{
	end_open(&pair->client, "CLIENT");
	end_open(&pair->server, "SERVER");
	end_add_qp(&pair->client, options.type);
	end_add_qp(&pair->server, is_xrc() ? IBV_QPT_XRC_RECV : options.type);
	pair_connect(pair);
}

void pair_close(struct pair *pair)
{
	end_close(&pair->client);
	end_close(&pair->server);
}
