/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Shorthand for directed cases, which say step by step what must happen. */
#ifndef SXRC_SIM_SCRIPT_H
#define SXRC_SIM_SCRIPT_H

#include "network.h"

#define MTU 256

/* A signalled request to @p.b. Its remote memory is new, and allows everything. */
struct sxrc_send_wqe request(struct pair p, u8 opcode, u32 length);
struct buffer post_wqe(struct qp *qp, struct sxrc_send_wqe wqe, u32 length);
struct buffer post(struct pair p, u8 opcode, u32 length);
struct buffer post_receive(struct qp *qp, u32 length);

/* Send a message, and check that it arrives and completes. */
void exchange(struct pair p, u32 length);

/* A packet with the PSN, SRQ and Q_Key that @p.b expects, and a good RETH. */
struct sxrc_packet forge(struct pair p, u8 code, u32 length);
void inject(struct pair p, struct sxrc_packet packet);
void inject_response(struct pair p, u8 code, u32 ahead, u8 syndrome, u32 length);

/* Wait up to a minute for a completion. */
const struct sxrc_cqe *await(struct cq *cq);
void expect_text(const struct qp *qp, enum sxrc_reason reason, const char *text);

#define EXPECT(cq, why, wc) do {					\
	const struct sxrc_cqe *awaited = await(cq);			\
									\
	CHECK_EQ(awaited->reason, SXRC_REASON_##why);			\
	CHECK_EQ(awaited->status, IB_WC_##wc);				\
} while (0)

#define EXPECT_OK(cq)		CHECK_EQ(await(cq)->reason, SXRC_OK)
#define EXPECT_FLUSHED(cq)	EXPECT(cq, FLUSHED, WR_FLUSH_ERR)
#define EXPECT_NOTHING(cq)	(run_for(MS), CHECK(!cq_poll(cq)))

#endif /* SXRC_SIM_SCRIPT_H */
