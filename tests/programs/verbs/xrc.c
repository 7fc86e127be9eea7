// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* XRC domains, shared targets, and the SRQs that a target delivers to. */
#include "lib/test.h"

#define DOMAIN_FILE	"xrc-domain"
#define OPEN_MASK	(IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE)

static struct ibv_qp *open_target(struct end *end, uint32_t qpn)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = OPEN_MASK | IBV_QP_OPEN_ATTR_CONTEXT,
		.qp_num = qpn,
		.xrcd = end->xrcd,
		.qp_context = end,
		.qp_type = IBV_QPT_XRC_RECV,
	};

	return ibv_open_qp(end->context, &attr);
}

/* Another context on the server's device, with an SRQ in the domain of @path. */
static void join_domain(struct end *end, const char *path)
{
	end_open(end, "SERVER");
	end->xrcd = open_xrcd(end->context, path);
	end->srq = create_srq(end);
}

static void open_shared_pair(struct pair *p)
{
	options.xrcd_path = DOMAIN_FILE;
	pair_open(p);
}

static void aim_at(struct end *client, const struct end *receiver)
{
	uint32_t qpn = client->peer.qpn;

	client->peer = end_address(receiver);
	client->peer.qpn = qpn;
}

/* The inode names the domain, not the path. */
static void domains(void)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
	};
	struct end other;
	struct pair p;

	open_shared_pair(&p);
	unlink("xrc-alias");
	ok(link(DOMAIN_FILE, "xrc-alias"));
	join_domain(&other, "xrc-alias");
	other.qp = must(open_target(&other, p.server.qp->qp_num));

	attr.fd = open(DOMAIN_FILE, O_RDONLY);
	attr.oflags = O_CREAT | O_EXCL;
	refused(ibv_open_xrcd(other.context, &attr), EINVAL);
	end_close(&other);
	ok(ibv_destroy_qp(p.server.qp));
	ok(ibv_destroy_srq(p.server.srq));
	ok(ibv_close_xrcd(p.server.xrcd));
	attr.oflags = 0;
	refused(ibv_open_xrcd(p.server.context, &attr), EAGAIN);
}

static void domain_in_use(void)
{
	struct end other;
	struct pair p;

	open_shared_pair(&p);
	join_domain(&other, DOMAIN_FILE);
	check_eq(ibv_close_xrcd(other.xrcd), EBUSY);
	other.qp = must(open_target(&other, p.server.qp->qp_num));
	ok(ibv_destroy_srq(other.srq));
	other.srq = NULL;
	check_eq(ibv_close_xrcd(other.xrcd), EBUSY);
	check_eq(ibv_close_xrcd(p.server.xrcd), EBUSY);
	transfer(&p, IBV_WR_SEND, 100);
	end_close(&other);
	pair_close(&p);
}

static void open_refusals(void)
{
	struct ibv_qp_open_attr good, attr;
	struct end stranger;
	struct pair p;

	open_shared_pair(&p);
	good = (struct ibv_qp_open_attr) {
		.comp_mask = OPEN_MASK,
		.qp_num = p.server.qp->qp_num,
		.xrcd = p.server.xrcd,
		.qp_type = IBV_QPT_XRC_RECV,
	};
	for (uint32_t bit = 1; bit <= OPEN_MASK; bit <<= 1) {
		attr = good;
		attr.comp_mask &= ~bit;
		if (bit & OPEN_MASK)
			refused(ibv_open_qp(p.server.context, &attr), EINVAL);
	}
	attr = good;
	attr.qp_type = IBV_QPT_XRC_SEND;
	refused(ibv_open_qp(p.server.context, &attr), EINVAL);
	refused(open_target(&p.server, good.qp_num ^ 0x800000), EINVAL);
	refused(open_target(&p.server, create_qp(&p.server, IBV_QPT_XRC_SEND)->qp_num), EINVAL);
	join_domain(&stranger, "another-domain");
	refused(open_target(&stranger, good.qp_num), EINVAL);
	check(!must(ibv_open_qp(p.server.context, &good))->qp_context);
}

/* Any handle can query and modify. Only the creator's hears events. */
static void opened_handle(void)
{
	struct ibv_qp_attr attr = { .min_rnr_timer = 3 };
	struct end other;
	struct pair p;

	open_shared_pair(&p);
	join_domain(&other, DOMAIN_FILE);
	other.qp = must(open_target(&other, p.server.qp->qp_num));
	check(other.qp->qp_context == &other);
	check_eq(other.qp->state, IBV_QPS_UNKNOWN);
	check_eq(other.qp->qp_num, p.server.qp->qp_num);
	check_eq(query_qp(other.qp).qp_state, IBV_QPS_RTS);
	check_eq(query_qp(other.qp).dest_qp_num, p.client.qp->qp_num);
	ok(ibv_modify_qp(other.qp, &attr, IBV_QP_MIN_RNR_TIMER));
	check_eq(query_qp(p.server.qp).min_rnr_timer, 3);

	set_state(other.qp, IBV_QPS_ERR);
	expect_failed(&p.server);
	end_connect(&other, p.server.peer);
	transfer(&p, IBV_WR_SEND, 100);
	end_close(&other);
	transfer(&p, IBV_WR_SEND, 100);
	pair_close(&p);
}

static void last_close_destroys(void)
{
	struct ibv_qp *second;
	struct pair p;

	open_shared_pair(&p);
	second = must(open_target(&p.server, p.client.peer.qpn));
	ok(ibv_destroy_qp(p.server.qp));
	transfer(&p, IBV_WR_SEND, 100);
	ok(ibv_destroy_qp(second));
	refused(open_target(&p.server, p.client.peer.qpn), EINVAL);
	p.server.qp = NULL;
	pair_close(&p);
}

/* The SRQ that a request names supplies its CQ and its PD. */
static void several_srqs(void)
{
	struct end receivers[3];
	struct pair p;

	open_shared_pair(&p);
	for (int i = 0; i < 3; i++)
		join_domain(&receivers[i], DOMAIN_FILE);
	for (int i = 0; i < 6; i++) {
		aim_at(&p.client, &receivers[i % 3]);
		transfer_at(&p.client, &receivers[i % 3], IBV_WR_SEND, 0, 9000 + i);
		transfer_at(&p.client, &receivers[i % 3], IBV_WR_RDMA_WRITE_WITH_IMM, 0, 9000);
		transfer_at(&p.client, &receivers[i % 3], IBV_WR_RDMA_READ, 0, 9000);
	}
	verify_blank(p.server.buffer, options.size);

	p.client.peer.srqn = end_address(&p.server).srqn;
	submit(&p.client, IBV_WR_RDMA_WRITE, 10000, 1);
	expect_error(&p.client, 10000, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
}

static void expect_target_failure(struct pair *p)
{
	expect_event(&p->server, IBV_EVENT_QP_ACCESS_ERR, p->server.qp);
	expect_failed(&p->server);
}

static void expect_unreachable(struct pair *p, struct end *receiver, struct address address)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};

	fill(p->client.buffer, 8, 1);
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		p->client.peer = address;
		submit(&p->client, opcodes[i], 0, 8);
		expect_error(&p->client, 0, IBV_WC_REM_INV_RD_REQ_ERR, SXRC_REASON_REMOTE_SRQ);
		expect_failed(&p->client);
		expect_target_failure(p);
		pair_connect(p);
	}
	verify(p->client.buffer, 8, 1);
	verify_blank(receiver->buffer, options.size);
	expect_no_completion(receiver);
}

static void srq_of_another_domain(void)
{
	struct end stranger;
	struct pair p;

	open_shared_pair(&p);
	join_domain(&stranger, "another-domain");
	post_receive(&stranger, 0, 100);
	expect_unreachable(&p, &stranger, end_address(&stranger));
}

/* Nor does a new SRQ take over the number. */
static void srq_unknown(void)
{
	struct address address;
	struct pair p;

	open_shared_pair(&p);
	address = p.client.peer;
	ok(ibv_destroy_srq(p.server.srq));
	p.server.srq = create_srq(&p.server);
	post_receive(&p.server, 0, 100);
	expect_unreachable(&p, &p.server, address);
	pair_close(&p);
}

static void inject_part(struct pair *p, enum wire_opcode opcode, uint32_t nth)
{
	struct packet packet = request_to(p, opcode, nth);

	packet_add_data(&packet, 256, nth);
	inject(&packet);
}

static void begin_message(struct pair *p, struct end *receiver)
{
	aim_at(&p->client, receiver);
	post_receive(receiver, 0, 512);
	inject_part(p, OP_SEND_FIRST, 0);
	wait_for(query_qp(p->server.qp).rq_psn == options.psn + 1);
	verify(receiver->buffer, 256, 0);
}

static void srq_destroyed_mid_message(void)
{
	struct end receiver;
	struct pair p;

	options.mtu = IBV_MTU_256;
	open_shared_pair(&p);
	join_domain(&receiver, DOMAIN_FILE);
	begin_message(&p, &receiver);
	ok(ibv_destroy_srq(receiver.srq));
	receiver.srq = NULL;
	inject_part(&p, OP_SEND_LAST, 1);
	expect_target_failure(&p);
	verify_blank(receiver.buffer + 256, options.size - 256);
	end_close(&receiver);
	pair_close(&p);
}

static void srq_changed_mid_message(void)
{
	struct end receiver;
	struct pair p;

	options.mtu = IBV_MTU_256;
	open_shared_pair(&p);
	join_domain(&receiver, DOMAIN_FILE);
	begin_message(&p, &receiver);
	post_receive(&p.server, 0, 512);
	aim_at(&p.client, &p.server);
	inject_part(&p, OP_SEND_LAST, 1);
	expect_target_failure(&p);
	expect_error(&receiver, 0, IBV_WC_REM_INV_RD_REQ_ERR, SXRC_REASON_SRQ_CHANGED);
	verify_blank(receiver.buffer + 256, options.size - 256);
	verify_blank(p.server.buffer, options.size);
	pair_close(&p);
}

/* What the sender and the target's successive owners share. */
struct relay {
	struct address sender;
	struct address owner;
	atomic_int ready, verified;
};

/* Creates or opens the target, receives one message, and waits to be killed. */
static void own_target(void *argument)
{
	struct relay *relay = argument;
	struct end end;

	join_domain(&end, DOMAIN_FILE);
	if (relay->ready) {
		end.qp = must(open_target(&end, relay->owner.qpn));
		check_eq(query_qp(end.qp).qp_state, IBV_QPS_RTS);
	} else {
		end_add_qp(&end, IBV_QPT_XRC_RECV);
		end_connect(&end, relay->sender);
	}
	post_receive(&end, 0, 30000);
	relay->owner = end_address(&end);
	relay->ready++;

	check_eq(expect_success(&end, 0).qp_num, end.qp->qp_num);
	verify(end.buffer, 30000, relay->verified);
	relay->verified++;
	pause();
}

static pid_t next_owner(struct relay *relay)
{
	int before = relay->ready;
	pid_t owner = spawn(own_target, relay);

	wait_for(relay->ready > before);
	return owner;
}

/* Here the server has an SRQ, and never a handle on the target. */
static struct relay *open_relay(struct pair *p, pid_t *creator)
{
	struct relay *relay = shared_memory(sizeof(*relay));

	end_open(&p->client, "CLIENT");
	end_add_qp(&p->client, IBV_QPT_XRC_SEND);
	join_domain(&p->server, DOMAIN_FILE);
	relay->sender = end_address(&p->client);
	*creator = next_owner(relay);
	end_connect(&p->client, relay->owner);
	aim_at(&p->client, &p->server);
	return relay;
}

static void creator_killed_mid_message(void)
{
	struct relay *relay;
	struct pair p;
	pid_t creator;

	options.mtu = IBV_MTU_256;
	relay = open_relay(&p, &creator);
	p.server.qp = must(open_target(&p.server, relay->owner.qpn));
	begin_message(&p, &p.server);
	kill_child(creator);
	inject_part(&p, OP_SEND_LAST, 1);
	check_eq(expect_success(&p.server, 0).byte_len, 512);
	verify(p.server.buffer + 256, 256, 1);
	pair_close(&p);
}

static void send_to_owner(struct pair *p, struct relay *relay)
{
	int before = relay->verified;

	p->client.peer = relay->owner;
	fill(p->client.buffer, 30000, before);
	submit(&p->client, IBV_WR_SEND, 0, 30000);
	expect_success(&p->client, 0);
	wait_for(relay->verified > before);
	aim_at(&p->client, &p->server);
}

static void hand_over(void)
{
	struct stream stream;
	struct relay *relay;
	struct pair p;
	pid_t owner;

	options.timeout = 15;
	relay = open_relay(&p, &owner);
	stream_init(&stream, &p, 1);
	send_to_owner(&p, relay);
	for (int i = 0; i < 3; i++) {
		pid_t successor = next_owner(relay);

		stream_start(&stream);
		kill_child(owner);
		stream_stop(&stream);
		send_to_owner(&p, relay);
		owner = successor;
	}

	check(stream_continue(&stream, 10));
	kill_child(owner);
	wait_for(!stream_advance(&stream));
	check_eq(stream.error, IBV_WC_RETRY_EXC_ERR);
	refused(open_target(&p.server, relay->owner.qpn), EINVAL);
	check(!strstr(shell("rdma resource show qp"), "XRC_TGT"));
}

static const struct test_case cases[] = {
	CASE(domains, XRC),
	CASE(domain_in_use, XRC),
	CASE(open_refusals, XRC),
	CASE(opened_handle, XRC),
	CASE(last_close_destroys, XRC),
	CASE(several_srqs, XRC | XRC_EX),
	CASE(srq_of_another_domain, XRC),
	CASE(srq_unknown, XRC),
	CASE(srq_destroyed_mid_message, XRC),
	CASE(srq_changed_mid_message, XRC),
	CASE(creator_killed_mid_message, XRC),
	CASE(hand_over, XRC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
