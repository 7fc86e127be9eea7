/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What any kernel user of verbs needs, XRC or not: a PD, a CQ, a buffer, a connection. */
#ifndef EXAMPLE_END_H
#define EXAMPLE_END_H

#include <rdma/sxrc_xrc.h>

#define END_PORT	1
#define END_DEPTH	8
#define END_BUFFER_SIZE	SZ_64K
#define END_PATIENCE	(20 * HZ)
#define END_REMOTE	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

/* Evaluates to 0 if @condition holds; otherwise says so, and evaluates to -EIO. */
#define expect(condition) end_expect(condition, #condition, __func__, __LINE__)

/* Awaits one work request, which it must outlive. */
struct waiter {
	struct ib_cqe cqe;
	struct completion done;
	struct ib_wc wc;
};

struct end {
	struct ib_device *device;
	int gid_index;
	union ib_gid gid;
	struct ib_pd *pd;
	struct ib_cq *cq;
	u8 *buffer;
	u64 dma;
	struct waiter sent;
};

int end_expect(bool holds, const char *text, const char *function, int line);

/* @end starts as zeroes. The device cannot be deleted until it is closed. */
int end_open(struct end *end, const char *device_name, int gid_index);
/* Also undoes an end_open() that failed. */
void end_close(struct end *end);

/* Takes an RC or XRC QP from any state to RTS. */
int end_connect(struct end *end, struct ib_qp *qp, const void *gid, u32 qpn);
struct ib_sge end_sge(const struct end *end, u32 offset, u32 length);

/* Posts a signalled request, for end->sent to await. */
int end_post(struct end *end, struct ib_qp *qp, struct ib_send_wr *wr);
/* Also waits for it to complete with @status. */
int end_execute(struct end *end, struct ib_qp *qp, struct ib_send_wr *wr,
		enum ib_wc_status status);

struct ib_cqe *waiter_arm(struct waiter *waiter);
int waiter_wait(struct waiter *waiter, enum ib_wc_status status);

void pattern_fill(u8 *memory, u32 length, u32 seed);
bool pattern_matches(const u8 *memory, u32 length, u32 seed);

#endif /* EXAMPLE_END_H */
