// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The engine's surroundings, but for memory. They also check how it uses them. */
#include <arpa/inet.h>

#include "network.h"

static struct qp *qp_of(struct sxrc_engine *e)
{
	return container_of(e, struct qp, e);
}

int sxrc_env_take_send(struct sxrc_engine *e, struct sxrc_wr *wr)
{
	struct qp *qp = qp_of(e);
	int err = sxrc_queue_take_send(&qp->sq, wr);

	CHECK(e->state == IB_QPS_RTS || e->state == IB_QPS_SQE || e->state == IB_QPS_ERR);
	/* Just too late for this look at the queue. */
	if (err == -EAGAIN && chance(50))
		qp_publish(qp);
	return err;
}

static struct rq *rq_of(struct sxrc_engine *e, u32 srqn)
{
	return e->service == SXRC_XRC ? srq_find(srqn) : qp_of(e)->rq;
}

int sxrc_env_take_receive(struct sxrc_engine *e, u32 srqn, u32 length,
			  struct sxrc_receive *receive)
{
	struct rq *rq = rq_of(e, srqn);
	const struct buffer *buffer;

	CHECK(rq && rq->xrcd == qp_of(e)->xrcd && !receive->taken);
	if (rq->corrupt)
		return -EIO;
	if (rq->consumer == rq->producer)
		return -EAGAIN;
	buffer = &rq->slots[rq->consumer % RQ_DEPTH].buffer;
	receive->wqe.wr_id = rq->slots[rq->consumer % RQ_DEPTH].wr_id;
	receive->wqe.count = buffer->count;
	memcpy(receive->sges, buffer->sges, sizeof(buffer->sges));
	if (!sxrc_receive_measure(receive, length))
		return -EMSGSIZE;
	rq->consumer++;
	return 0;
}

u32 sxrc_env_receives_taken(struct sxrc_engine *e)
{
	return qp_of(e)->rq->consumer;
}

static bool complete(struct cq *cq, const char *what, const struct sxrc_cqe *cqe, bool solicited)
{
	cq->overrun |= cq->limit && cq->producer - cq->consumer == cq->limit;
	if (cq->overrun)
		return false;

	sim_trace("QP %u completes %s %llu: %s", cqe->qp_num, what, cqe->wr_id,
		  sxrc_reasons[cqe->reason].name);
	CHECK(cq->producer - cq->consumer < CQ_DEPTH);
	CHECK_EQ(cqe->status == IB_WC_SUCCESS, cqe->reason == SXRC_OK);
	cq->solicited[cq->producer % CQ_DEPTH] = solicited;
	cq->entries[cq->producer++ % CQ_DEPTH] = *cqe;
	return true;
}

bool sxrc_env_complete_send(struct sxrc_engine *e, struct sxrc_cqe *cqe)
{
	struct qp *qp = qp_of(e);

	CHECK(qp->freed != qp->sq.index);
	qp->freed++;
	if (cqe)
		qp->schedule.cork.completed = true;
	return !cqe || complete(&qp->cq, "request", cqe, false);
}

bool sxrc_env_complete_receive(struct sxrc_engine *e, u32 srqn, struct sxrc_cqe *cqe,
			       bool solicited)
{
	struct rq *rq = rq_of(e, srqn);

	return !rq || complete(&rq->cq, "receive", cqe, solicited);
}

int sxrc_env_find_srq(struct sxrc_engine *e, u32 srqn, const void **pd)
{
	const struct rq *rq = rq_of(e, srqn);

	CHECK(e->has_srq);
	if (!rq)
		return -ENOENT;
	if (rq->xrcd != qp_of(e)->xrcd)
		return -EXDEV;
	*pd = rq->pd;
	return 0;
}

bool sxrc_env_find_path(struct sxrc_engine *e, u32 ah, struct sxrc_path *path)
{
	for (u32 i = 0; i < qp_count; i++) {
		if (qps[i]->e.qpn == ah) {
			*path = qp_path(qp_of(e), qps[i]);
			return true;
		}
	}
	return false;
}

struct kept {
	struct sxrc_early early;
	struct sxrc_packet packet;
	struct sxrc_path path;
	u8 payload[];
};

struct sxrc_early *sxrc_env_keep(struct sxrc_engine *e, const struct sxrc_descriptor *d)
{
	struct sxrc_cursor payload = d->payload;
	struct kept *kept;

	if (chance(network.hold_failure))
		return NULL;
	kept = malloc(sizeof(*kept) + d->packet.length);
	kept->packet = d->packet;
	kept->path = *d->path;
	sxrc_cursor_read(&payload, kept->payload, d->packet.length);
	qp_of(e)->held += d->packet.count;
	return &kept->early;
}

void sxrc_env_unpack(struct sxrc_early *early, struct sxrc_outgoing *room)
{
	struct kept *kept = container_of(early, struct kept, early);

	room->spans[0] = sxrc_span_of(kept->payload, kept->packet.length);
	room->desc = (struct sxrc_descriptor) {
		.packet = kept->packet,
		.payload = sxrc_cursor_at(room->spans),
		.path = &kept->path,
	};
}

void sxrc_env_discard(struct sxrc_engine *e, struct sxrc_early *early)
{
	struct kept *kept = container_of(early, struct kept, early);

	qp_of(e)->held -= kept->packet.count;
	free(kept);
}

u64 sxrc_env_random(struct sxrc_engine *e)
{
	CHECK(e->service == SXRC_RDM);
	/* As a first PSN, every second value is about to wrap. */
	return random_u64() | (chance(50) ? 0xfffff0 : 0);
}

void sxrc_env_state_changed(struct sxrc_engine *e, enum ib_qp_state old)
{
	sim_trace("QP %u goes from state %u to %u", e->qpn, old, e->state);
	CHECK(old != e->state);
}

void sxrc_env_event(struct sxrc_engine *e, enum ib_event_type event)
{
	sim_trace("QP %u raises event %u", e->qpn, event);
	qp_of(e)->events[event]++;
}

void sxrc_env_count(struct sxrc_engine *e, enum sxrc_counter counter, u32 amount)
{
	qp_of(e)->counters[counter] += amount;
}

static void print_gid(FILE *out, const void *gid)
{
	char text[INET6_ADDRSTRLEN];

	fputs(inet_ntop(AF_INET6, gid, text, sizeof(text)), out);
}

/* The C library does not know the kernel's %pI6c, so convert one piece at a time. */
static void print_like_kernel(FILE *out, const char *format, va_list args)
{
	for (size_t length; *format; format += length) {
		char piece[8];

		length = strcspn(format, "%");
		if (length) {
			fwrite(format, 1, length, out);
			continue;
		}
		if (!strncmp(format, "%pI6c", 5)) {
			print_gid(out, va_arg(args, const void *));
			length = 5;
			continue;
		}

		length = strspn(format, "%0123456789l") + 1;
		CHECK(length < sizeof(piece) && strchr("sux", format[length - 1]));
		*(char *)mempcpy(piece, format, length) = 0;
		if (strchr(piece, 's'))
			fprintf(out, piece, va_arg(args, const char *));
		else if (strchr(piece, 'l'))
			fprintf(out, piece, va_arg(args, u64));
		else
			fprintf(out, piece, va_arg(args, u32));
	}
}

void sxrc_env_record(struct sxrc_engine *e, enum sxrc_reason reason, const char *format,
		     va_list args)
{
	struct qp *qp = qp_of(e);
	char text[256];
	FILE *out;

	CHECK(reason && sxrc_reasons[reason].name);
	/* Otherwise the module would put an address or a key in a public log. */
	CHECK(sxrc_reasons[reason].private ||
	      !(strstr(format, "%llx") || strstr(format, "key 0x") || strstr(format, "Q_Key 0x")));
	if (qp->reasons[reason]++ && !sim_verbose)
		return;

	out = fmemopen(text, sizeof(text), "w");
	setbuf(out, NULL);
	print_like_kernel(out, format, args);
	CHECK(!fclose(out));
	sim_trace("QP %u %s", e->qpn, text);
	if (qp->reasons[reason] == 1)
		qp->explanations[reason] = memcpy(sim_alloc(sizeof(text)), text, sizeof(text));
}
