/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Posting work and awaiting its outcome. A request uses the same offset in both
 * ends' buffers, and that offset is its wr_id.
 */
#ifndef TEST_WORK_H
#define TEST_WORK_H

#define IMMEDIATE 0x01020304

struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge;	/* used if wr.sg_list is NULL */
};

struct ibv_sge sge_at(const struct end *end, size_t offset, uint32_t length);

/* A signalled request to the end's peer. Atomics add 1, or swap 0 for 1. */
struct request request(const struct end *end, enum ibv_wr_opcode opcode, size_t offset,
		       uint32_t length);
int try_post(struct end *end, struct request *request);
void post(struct end *end, struct request *request);
void submit(struct end *end, enum ibv_wr_opcode opcode, size_t offset, uint32_t length);

/* These post to the SRQ if the end has one. */
int try_receive(struct end *end, uint64_t wr_id, struct ibv_sge *sges, int count);
void post_receive(struct end *end, size_t offset, uint32_t length);

bool poll_one(struct end *end, struct ibv_wc *wc);
struct ibv_wc next_completion(struct end *end);
struct ibv_wc expect_success(struct end *end, uint64_t wr_id);
struct ibv_wc expect_error(struct end *end, uint64_t wr_id, enum ibv_wc_status status,
			   enum sxrc_reason reason);
void expect_flush(struct end *end, uint64_t wr_id);
void expect_no_completion(struct end *end);

/* Takes and acknowledges an async event, if there is one. */
bool poll_event(struct end *end, struct ibv_async_event *event);
/* @object is its QP, CQ or SRQ, or NULL for an event of the port or device. */
void expect_event(struct end *end, enum ibv_event_type type, const void *object);
void expect_no_event(struct end *end);
/* Waits for ERR, and for the event that then comes to a QP with an SRQ. */
void expect_failed(struct end *end);

/*
 * Carry out a SEND, WRITE or READ, and check its completions, its data and the
 * bytes around that. A datagram arrives GRH_SIZE bytes after @offset.
 */
void transfer_at(struct end *from, struct end *to, enum ibv_wr_opcode opcode, size_t offset,
		 uint32_t length);
void transfer(struct pair *pair, enum ibv_wr_opcode opcode, uint32_t length);

#endif /* TEST_WORK_H */
