// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The numbers and layouts that sxrc-abi.h shares with the core, and passes on unconverted. */
#include <rdma/ib_verbs.h>
#include <rdma/sxrc-abi.h>

#include "compat/base.h"

#define SAME(ours, theirs) static_assert((int)SXRC_##ours == (int)IB_##theirs)

SAME(WR_WRITE, WR_RDMA_WRITE);
SAME(WR_WRITE_IMM, WR_RDMA_WRITE_WITH_IMM);
SAME(WR_SEND, WR_SEND);
SAME(WR_SEND_IMM, WR_SEND_WITH_IMM);
SAME(WR_READ, WR_RDMA_READ);
SAME(WR_COMPARE_SWAP, WR_ATOMIC_CMP_AND_SWP);
SAME(WR_FETCH_ADD, WR_ATOMIC_FETCH_AND_ADD);
SAME(WR_LOCAL_INV, WR_LOCAL_INV);
SAME(WR_BIND_MW, WR_BIND_MW);
SAME(WR_SEND_INV, WR_SEND_WITH_INV);
SAME(WR_REG_MR, WR_REG_MR);

SAME(SEND_FENCE, SEND_FENCE);
SAME(SEND_SIGNALED, SEND_SIGNALED);
SAME(SEND_SOLICITED, SEND_SOLICITED);
SAME(SEND_INLINE, SEND_INLINE);

SAME(ACCESS_LOCAL_WRITE, ACCESS_LOCAL_WRITE);
SAME(ACCESS_REMOTE_WRITE, ACCESS_REMOTE_WRITE);
SAME(ACCESS_REMOTE_READ, ACCESS_REMOTE_READ);
SAME(ACCESS_REMOTE_ATOMIC, ACCESS_REMOTE_ATOMIC);
SAME(ACCESS_MW_BIND, ACCESS_MW_BIND);
SAME(ACCESS_ZERO_BASED, ZERO_BASED);

#ifdef HAVE_FLUSH
SAME(WR_FLUSH, WR_FLUSH);
SAME(WR_ATOMIC_WRITE, WR_ATOMIC_WRITE);
SAME(ACCESS_FLUSH_GLOBAL, ACCESS_FLUSH_GLOBAL);
SAME(ACCESS_FLUSH_PERSISTENT, ACCESS_FLUSH_PERSISTENT);
#endif

/* The provider converts this one flag, and knows it by value. */
static_assert(IB_WC_WITH_INVALIDATE == 1 << 2);

static_assert(sizeof(struct sxrc_sge) == sizeof(struct ib_sge));
static_assert(offsetof(struct sxrc_sge, length) == offsetof(struct ib_sge, length));
static_assert(offsetof(struct sxrc_sge, lkey) == offsetof(struct ib_sge, lkey));

/* A change to any of these needs a new SXRC_ABI_VERSION. */
static_assert(sizeof(struct sxrc_ring_header) == 256);
static_assert(sizeof(struct sxrc_send_wqe) == 64);
static_assert(sizeof(struct sxrc_recv_wqe) == 16);
static_assert(sizeof(struct sxrc_cqe) == 64);
