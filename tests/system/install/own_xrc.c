// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A user's own XRC program: it knows libibverbs and nothing of sxrc. It sends
 * one message from an initiator, through a target, to an SRQ.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <infiniband/verbs.h>

static struct {
	char sent[32];
	char received[32];
} text = { .sent = "hello over XRC" };

static void *need(void *object, const char *what)
{
	if (!object)
		err(1, "%s", what);
	return object;
}

static void check(int failed, const char *what)
{
	if (failed)
		errx(1, "%s failed", what);
}

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer)
{
	int gid_index = atoi(need(getenv("SXRC_GID_INDEX"), "SXRC_GID_INDEX"));
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.timeout = 18,
		.retry_cnt = 7,
		.ah_attr = {
			.is_global = 1,
			.port_num = 1,
			.grh = { .sgid_index = gid_index, .hop_limit = 1 },
		},
	};

	check(ibv_query_gid(qp->context, 1, gid_index, &attr.ah_attr.grh.dgid), "GID");
	attr.qp_state = IBV_QPS_INIT;
	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX |
			    IBV_QP_PORT | IBV_QP_ACCESS_FLAGS), "INIT");
	attr.qp_state = IBV_QPS_RTR;
	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
			    IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MIN_RNR_TIMER |
			    IBV_QP_MAX_DEST_RD_ATOMIC), "RTR");
	attr.qp_state = IBV_QPS_RTS;
	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
			    IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			    IBV_QP_MAX_QP_RD_ATOMIC), "RTS");
}

static void transfer(struct ibv_qp *ini, struct ibv_srq *srq, uint32_t lkey)
{
	struct ibv_sge from = { (uintptr_t)text.sent, sizeof(text.sent), lkey };
	struct ibv_sge to = { (uintptr_t)text.received, sizeof(text.received), lkey };
	struct ibv_recv_wr recv = { .sg_list = &to, .num_sge = 1 }, *bad_recv;
	struct ibv_send_wr *bad_send, send = {
		.sg_list = &from,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
	};
	struct ibv_wc wc;
	int done, polled;

	check(ibv_get_srq_num(srq, &send.qp_type.xrc.remote_srqn), "SRQ number");
	check(ibv_post_srq_recv(srq, &recv, &bad_recv), "receive");
	check(ibv_post_send(ini, &send, &bad_send), "send");
	for (done = 0; done < 2; done += polled) {
		polled = ibv_poll_cq(ini->send_cq, 1, &wc);
		check(polled < 0 || (polled && wc.status), "completion");
	}
}

int main(void)
{
	struct ibv_device **devices = need(ibv_get_device_list(NULL), "devices");
	struct ibv_context *context = need(ibv_open_device(need(*devices, "device")), "open");
	struct ibv_pd *pd = need(ibv_alloc_pd(context), "PD");
	struct ibv_cq *cq = need(ibv_create_cq(context, 2, NULL, NULL, 0), "CQ");
	struct ibv_mr *mr = need(ibv_reg_mr(pd, &text, sizeof(text),
					    IBV_ACCESS_LOCAL_WRITE), "MR");
	struct ibv_xrcd_init_attr xrcd_attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	struct ibv_xrcd *xrcd = need(ibv_open_xrcd(context, &xrcd_attr), "XRCD");
	struct ibv_srq_init_attr_ex srq_attr = {
		.attr = { .max_wr = 1, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = pd,
		.xrcd = xrcd,
		.cq = cq,
	};
	struct ibv_qp_init_attr_ex ini_attr = {
		.qp_type = IBV_QPT_XRC_SEND,
		.send_cq = cq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp_init_attr_ex tgt_attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = xrcd,
	};
	struct ibv_srq *srq = need(ibv_create_srq_ex(context, &srq_attr), "SRQ");
	struct ibv_qp *ini = need(ibv_create_qp_ex(context, &ini_attr), "initiator");
	struct ibv_qp *tgt = need(ibv_create_qp_ex(context, &tgt_attr), "target");

	connect_qp(ini, tgt);
	connect_qp(tgt, ini);
	transfer(ini, srq, mr->lkey);
	printf("%s delivered: %s\n", ibv_get_device_name(*devices), text.received);
	return 0;
}
