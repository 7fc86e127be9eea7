// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reliable datagrams: the client's one QP is a hub, and the server's QPs echo to it. */
#include "lib/test.h"

#define SLOT		256
#define MAX_MESSAGES	2048
#define DEAD		(1ULL << 40)	/* the wr_id of a message to a dead peer */

struct star {
	struct pair ends;
	struct ibv_ah *reply;
	uint32_t peers, messages;
	struct ibv_qp *qps[1000];
	uint8_t arrived[MAX_MESSAGES], echoed[MAX_MESSAGES], acked[MAX_MESSAGES];
	uint32_t outstanding;		/* completions, at both ends */
	uint32_t dead_failed, acked_before_that;
};

/* The new QP is ready, and becomes the one that the end posts to. */
static struct ibv_qp *add_qp(struct end *end, uint32_t max_peers)
{
	end->qp = must(try_create_driver_qp(end, SXRCDV_QPT_RDM, max_peers));
	options.mtu = IBV_MTU_1024;
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		end_advance(end, state);
	return end->qp;
}

static void open_pair(struct pair *p, uint32_t max_peers)
{
	end_open(&p->client, "CLIENT");
	end_open(&p->server, "SERVER");
	if (options.srq)
		p->server.srq = create_srq(&p->server);
	add_qp(&p->client, max_peers);
	add_qp(&p->server, max_peers);
	pair_connect(p);
}

static void deliver(struct pair *p, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct request send = request(&p->client, opcode, 0, length);
	struct ibv_wc wc;

	fill(p->client.buffer, length, length);
	blank(p->server.buffer, length + 8);
	post_receive(&p->server, 0, length);
	send.wr.send_flags = length && length <= options.inline_size ? IBV_SEND_INLINE : 0;
	post(&p->client, &send);

	check_eq(expect_success(&p->client, 0).opcode, IBV_WC_SEND);
	wc = expect_success(&p->server, 0);
	check_eq(wc.byte_len, length);
	check_eq(wc.src_qp, p->client.qp->qp_num);
	check_eq(wc.wc_flags, opcode == IBV_WR_SEND ? 0 : IBV_WC_WITH_IMM);
	if (wc.wc_flags)
		check_eq(ntohl(wc.imm_data), IMMEDIATE);
	verify(p->server.buffer, length, length);
	verify_blank(p->server.buffer + length, 8);
}

static void lengths(void)
{
	struct pair p;
	uint32_t mtu;

	open_pair(&p, 0);
	mtu = 128 << port_of(&p.client).active_mtu;
	for (uint32_t length = 0; length < mtu; length = 3 * length + 1)
		deliver(&p, length % 2 ? IBV_WR_SEND : IBV_WR_SEND_WITH_IMM, length);
	deliver(&p, IBV_WR_SEND_WITH_IMM, mtu);
	pair_close(&p);
}

static void creation(void)
{
	struct sxrcdv_device_attr device;
	struct ibv_qp_init_attr_ex attr;
	struct end end;

	end_open(&end, "CLIENT");
	ok(sxrcdv_query_device(end.context, &device, sizeof(device)));
	check(device.device_caps & SXRCDV_DEVICE_CAP_RDM);
	refused(try_create_driver_qp(&end, SXRCDV_QPT_RDM + 1, 0), EOPNOTSUPP);
	refused(try_create_driver_qp(&end, SXRCDV_QPT_RDM, device.max_rdm_peers + 1), EINVAL);
	attr = qp_init_attr(&end, IBV_QPT_DRIVER);
	refused(ibv_create_qp_ex(end.context, &attr), EINVAL);
	add_qp(&end, device.max_rdm_peers);
	end_close(&end);
}

static void fails(struct pair *p, struct request send, enum ibv_wc_status status,
		  enum sxrc_reason reason)
{
	post(&p->client, &send);
	expect_error(&p->client, 0, status, reason);
}

static void errors_leave_it_usable(void)
{
	struct request send;
	struct pair p;

	open_pair(&p, 0);
	send = request(&p.client, IBV_WR_SEND, 0, 8);
	send.wr.wr.ud.remote_qkey++;
	fails(&p, send, IBV_WC_REM_ACCESS_ERR, SXRC_REASON_REMOTE_ACCESS);
	send.wr.wr.ud.remote_qkey--;
	send.sge.lkey ^= 1;
	fails(&p, send, IBV_WC_LOC_PROT_ERR, SXRC_REASON_LKEY_UNKNOWN);
	send.sge.lkey ^= 1;
	fails(&p, send, IBV_WC_RNR_RETRY_EXC_ERR, SXRC_REASON_RNR_EXCEEDED);

	post_receive(&p.server, 0, 7);
	fails(&p, send, IBV_WC_REM_INV_REQ_ERR, SXRC_REASON_REMOTE_INVALID);
	submit(&p.client, IBV_WR_SEND, 0, 7);
	expect_success(&p.client, 0);
	expect_success(&p.server, 0);

	end_connect(&p.server, end_address(&p.client));
	fails(&p, send, IBV_WC_REM_ABORT_ERR, SXRC_REASON_PEER_RESTARTED);
	deliver(&p, IBV_WR_SEND, 8);

	/* This one waits for a receive. */
	post(&p.client, &send);
	set_state(p.client.qp, IBV_QPS_ERR);
	expect_flush(&p.client, 0);
	pair_close(&p);
}

static void full_table(void)
{
	uint64_t before = counter("CLIENT", "rdm_peer_table_full");
	struct request send;
	struct pair p;

	open_pair(&p, 1);
	deliver(&p, IBV_WR_SEND, 8);
	send = request(&p.client, IBV_WR_SEND, 0, 8);
	send.wr.wr.ud.remote_qpn++;
	fails(&p, send, IBV_WC_GENERAL_ERR, SXRC_REASON_PEERS_FULL);
	check_eq(counter("CLIENT", "rdm_peer_table_full") - before, 1);
	deliver(&p, IBV_WR_SEND, 8);
	pair_close(&p);
}

static void shown_by_rdma(void)
{
	const char *device = end_setting("SERVER", "DEV"), *shown;
	struct pair p;
	uint32_t qpn;

	open_pair(&p, 0);
	qpn = p.server.qp->qp_num;
	shell("rdma statistic qp bind link %s/1 lqpn %u", device, qpn);
	for (int i = 0; i < 3; i++)
		deliver(&p, IBV_WR_SEND, 8);

	shown = shell("rdma statistic qp show link %s/1 lqpn %u", device, qpn);
	check_eq(number_after(shown, "rx_send_requests"), 3);
	shown = shell("rdma -dd resource show qp link %s/1 lqpn %u", device, qpn);
	check(strstr(shown, "state RTS"));
	check_eq(number_after(shown, "pid"), getpid());
	check_eq(number_after(shown, "drv_rx_send_requests"), 3);
	pair_close(&p);
}

static uint32_t length_of(uint32_t message)
{
	return message * 37 % (SLOT + 1);
}

/* Message m goes to peer m % peers. The hub's echoes land after its own slots. */
static struct star *star_open(uint32_t peers, uint32_t each)
{
	struct star *s = must(calloc(1, sizeof(*s)));
	struct end *hub = &s->ends.client, *server = &s->ends.server;

	s->peers = peers;
	s->messages = peers * each;
	s->outstanding = 4 * s->messages;
	options.size = 2 * MAX_MESSAGES * SLOT;
	options.cqe = 4 * MAX_MESSAGES;
	options.depth = MAX_MESSAGES;
	open_pair(&s->ends, 0);

	options.depth = each;
	for (uint32_t i = 0; i < peers; i++) {
		struct end peer = *server;

		s->qps[i] = add_qp(&peer, 1);
		for (uint32_t m = i; m < s->messages; m += peers) {
			post_receive(&peer, m * SLOT, SLOT);
			post_receive(hub, (MAX_MESSAGES + m) * SLOT, SLOT);
		}
	}
	return s;
}

static void send_numbered(struct end *end, uint32_t message, size_t offset)
{
	struct request send = request(end, IBV_WR_SEND_WITH_IMM, offset, length_of(message));

	send.wr.wr_id = message;
	send.wr.imm_data = htonl(message);
	post(end, &send);
}

/* Returns the number of the message that @wc has received, for the first time. */
static uint32_t check_message(struct star *s, struct end *end, struct ibv_wc *wc, uint8_t *seen)
{
	uint32_t message = ntohl(wc->imm_data);

	check(message < s->messages);
	check_eq(seen[message]++, 0);
	check_eq(wc->byte_len, length_of(message));
	verify(end->buffer + wc->wr_id, wc->byte_len, message);
	return message;
}

/* A peer knows the hub only from the completion. */
static bool serve_peers(struct star *s)
{
	struct end peer = s->ends.server;
	struct sxrcdv_source source;
	uint32_t message;
	struct ibv_wc wc;

	if (!sxrcdv_poll_cq(peer.cq, 1, &wc, &source))
		return false;
	check_eq(wc.vendor_err, SXRC_OK);
	s->outstanding--;
	if (wc.opcode == IBV_WC_SEND)
		return true;

	message = check_message(s, &peer, &wc, s->arrived);
	check(!memcmp(&source.gid, &s->ends.client.gid, sizeof(source.gid)));
	s->reply = s->reply ?: must(sxrcdv_create_ah_from_source(peer.pd, &source));
	peer.qp = s->qps[message % s->peers];
	check_eq(wc.qp_num, peer.qp->qp_num);
	peer.ah = s->reply;
	peer.peer.qpn = wc.src_qp;
	send_numbered(&peer, message, wc.wr_id);
	return true;
}

static bool serve_hub(struct star *s)
{
	struct ibv_wc wc;

	if (!poll_one(&s->ends.client, &wc))
		return false;
	s->outstanding--;
	if (wc.wr_id == DEAD) {
		check_eq(wc.status, IBV_WC_RETRY_EXC_ERR);
		s->dead_failed++;
		return true;
	}

	check_eq(wc.vendor_err, SXRC_OK);
	if (wc.opcode == IBV_WC_SEND) {
		check_eq(s->acked[wc.wr_id]++, 0);
		s->acked_before_that += !s->dead_failed;
	} else {
		uint32_t message = check_message(s, &s->ends.client, &wc, s->echoed);

		check_eq(wc.src_qp, s->qps[message % s->peers]->qp_num);
	}
	return true;
}

static void star_run(struct star *s)
{
	struct end hub = s->ends.client;

	for (uint32_t m = 0; m < s->messages; m++) {
		fill(hub.buffer + m * SLOT, length_of(m), m);
		hub.peer.qpn = s->qps[m % s->peers]->qp_num;
		send_numbered(&hub, m, m * SLOT);
	}
	while (s->outstanding)
		wait_for(serve_hub(s) || serve_peers(s));

	for (uint32_t m = 0; m < s->messages; m++)
		check(s->arrived[m] && s->echoed[m] && s->acked[m]);
	settle();
	for (uint32_t i = 0; i < s->peers; i++)
		ok(ibv_destroy_qp(s->qps[i]));
	ok(ibv_destroy_ah(s->reply));
	pair_close(&s->ends);
}

static void thousand_peers(void)
{
	star_run(star_open(1000, 2));
}

static void dead_peer(void)
{
	struct star *s = star_open(4, 200);
	struct request send = request(&s->ends.client, IBV_WR_SEND, 0, 8);

	deliver(&s->ends, IBV_WR_SEND, 8);
	ok(ibv_destroy_qp(s->ends.server.qp));
	s->ends.server.qp = NULL;

	/* They are ahead of all the others in the send queue. */
	send.wr.wr_id = DEAD;
	for (int i = 0; i < 10; i++, s->outstanding++)
		post(&s->ends.client, &send);
	star_run(s);
	check_eq(s->dead_failed, 10);
	check(s->acked_before_that);
}

static const struct test_case cases[] = {
	CASE(lengths, UD | UD_SRQ | UD_EX),
	CASE(creation, 0),
	CASE(errors_leave_it_usable, 0),
	CASE(full_table, 0),
	CASE(shown_by_rdma, 0),
	CASE(thousand_peers, 0),
	CASE(dead_peer, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
