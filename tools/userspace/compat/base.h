/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The user-space stand-in for kernel/compat/base.h. With it, the simulator and
 * the capture decoder compile the module's own portable sources.
 */
#ifndef SXRC_COMPAT_BASE_H
#define SXRC_COMPAT_BASE_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <linux/types.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "compat/list.h"

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define U16_MAX		0xffffU
#define U32_MAX		(~0U)
#define U64_MAX		(~0ULL)
#define KTIME_MAX	0x7fffffffffffffffLL
#define NSEC_PER_USEC	1000L
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L

#define __printf(f, a)		__attribute__((format(printf, f, a)))
#define __always_unused		__attribute__((__unused__))
#define __packed		__attribute__((__packed__))
#define __uninitialized
#define ____cacheline_aligned_in_smp
#define fallthrough		__attribute__((__fallthrough__))
#define BIT(n)			(1UL << (n))
#define ARRAY_SIZE(a)		(sizeof(a) / sizeof(*(a)))
#define ALIGN(n, a)		(((n) + (a) - 1) & ~((a) - 1))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define min(a, b)		({ typeof(a) _a = (a); typeof(b) _b = (b); _a < _b ? _a : _b; })
#define max(a, b)		({ typeof(a) _c = (a); typeof(b) _d = (b); _c > _d ? _c : _d; })
#define min3(a, b, c)		min(min(a, b), c)
#define max3(a, b, c)		max(max(a, b), c)
#define div_u64(n, d)		((u64)(n) / (u32)(d))
#define rounddown_pow_of_two(n)	(1U << (31 - __builtin_clz(n)))
#define clamp(n, low, high)	min(max(n, low), high)
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))

#ifndef container_of
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))
#endif

/* The programs that use this header have one thread. */
#define smp_wmb()		((void)0)
#define smp_mb()		((void)0)	/* likewise nothing to order */
#define READ_ONCE(x)		(x)
#define WRITE_ONCE(x, value)	((x) = (value))
#define smp_load_acquire(p)	(*(p))	/* nor here */
#define smp_store_release(p, v)	(*(p) = (v))	/* nor here */
#define barrier()		((void)0)
#define xchg(p, value)		__atomic_exchange_n(p, value, __ATOMIC_RELAXED)

#define atomic_t		int
#define atomic_xchg(v, n)	xchg(v, n)
#define atomic_dec(v)		((void)--*(v))
#define atomic_set_release(v, n) (*(v) = (n))
#define atomic_cmpxchg(v, old, n) __sync_val_compare_and_swap(v, old, n)
#define atomic_inc_unless_negative(v) (*(v) >= 0 && ++*(v))

struct atomic64 {
	s64 counter;
};

#define atomic64_t struct atomic64

static inline s64 atomic64_fetch_add(s64 value, atomic64_t *v)
{
	return __sync_fetch_and_add(&v->counter, value);
}

static inline s64 atomic64_cmpxchg(atomic64_t *v, s64 old, s64 value)
{
	return __sync_val_compare_and_swap(&v->counter, old, value);
}

static inline void atomic64_set_release(atomic64_t *v, s64 value)
{
	v->counter = value;
}

static inline s32 sign_extend32(u32 value, int sign_bit)
{
	return (s32)(value << (31 - sign_bit)) >> (31 - sign_bit);
}

static inline u32 reciprocal_scale(u32 value, u32 limit)
{
	return (u64)value * limit >> 32;
}

struct siphash_key {
	u64 key[2];
};

#define siphash_key_t struct siphash_key

/* No attacker is simulated, so any mixing will do. */
static inline u64 siphash_3u64(u64 a, u64 b, u64 c, const siphash_key_t *secret)
{
	return ((a + 3 * b + 5 * c + secret->key[0]) * (secret->key[1] | 1)) >> 32;
}

static inline u64 get_be(const void *from, unsigned int bytes)
{
	const u8 *p = from;
	u64 value = 0;

	while (bytes--)
		value = value << 8 | *p++;
	return value;
}

static inline void put_be(u64 value, void *to, unsigned int bytes)
{
	for (u8 *p = to; bytes--; value >>= 8)
		p[bytes] = value;
}

#define get_unaligned(p)		(((const struct __packed { typeof(*(p)) v; } *)(p))->v)
#define put_unaligned(v, p)		({ typeof(*(p)) _v = (v); memcpy(p, &_v, sizeof(_v)); })
#define get_unaligned_be16(p)		((u16)get_be(p, 2))
#define get_unaligned_be24(p)		((u32)get_be(p, 3))
#define get_unaligned_be32(p)		((u32)get_be(p, 4))
#define get_unaligned_be64(p)		get_be(p, 8)
#define put_unaligned_be16(v, p)	put_be(v, p, 2)
#define put_unaligned_be24(v, p)	put_be(v, p, 3)
#define put_unaligned_be32(v, p)	put_be(v, p, 4)
#define put_unaligned_be64(v, p)	put_be(v, p, 8)

static inline u32 sxrc_crc32(u32 crc, const void *data, size_t length)
{
	for (const u8 *p = data; length--; p++) {
		crc ^= *p;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return crc;
}

/* The kernel and libibverbs give these the same values. */
#define ib_qp_state			ibv_qp_state
#define ib_event_type			ibv_event_type
#define IB_QPS_RESET			IBV_QPS_RESET
#define IB_QPS_INIT			IBV_QPS_INIT
#define IB_QPS_RTR			IBV_QPS_RTR
#define IB_QPS_RTS			IBV_QPS_RTS
#define IB_QPS_SQD			IBV_QPS_SQD
#define IB_QPS_SQE			IBV_QPS_SQE
#define IB_QPS_ERR			IBV_QPS_ERR
#define IB_EVENT_QP_FATAL		IBV_EVENT_QP_FATAL
#define IB_EVENT_QP_REQ_ERR		IBV_EVENT_QP_REQ_ERR
#define IB_EVENT_QP_ACCESS_ERR		IBV_EVENT_QP_ACCESS_ERR
#define IB_EVENT_COMM_EST		IBV_EVENT_COMM_EST
#define IB_EVENT_SQ_DRAINED		IBV_EVENT_SQ_DRAINED
#define IB_EVENT_QP_LAST_WQE_REACHED	IBV_EVENT_QP_LAST_WQE_REACHED
#define IB_WC_SUCCESS			IBV_WC_SUCCESS
#define IB_WC_LOC_LEN_ERR		IBV_WC_LOC_LEN_ERR
#define IB_WC_LOC_QP_OP_ERR		IBV_WC_LOC_QP_OP_ERR
#define IB_WC_LOC_PROT_ERR		IBV_WC_LOC_PROT_ERR
#define IB_WC_WR_FLUSH_ERR		IBV_WC_WR_FLUSH_ERR
#define IB_WC_MW_BIND_ERR		IBV_WC_MW_BIND_ERR
#define IB_WC_BAD_RESP_ERR		IBV_WC_BAD_RESP_ERR
#define IB_WC_LOC_ACCESS_ERR		IBV_WC_LOC_ACCESS_ERR
#define IB_WC_REM_INV_REQ_ERR		IBV_WC_REM_INV_REQ_ERR
#define IB_WC_REM_ACCESS_ERR		IBV_WC_REM_ACCESS_ERR
#define IB_WC_REM_OP_ERR		IBV_WC_REM_OP_ERR
#define IB_WC_RETRY_EXC_ERR		IBV_WC_RETRY_EXC_ERR
#define IB_WC_RNR_RETRY_EXC_ERR		IBV_WC_RNR_RETRY_EXC_ERR
#define IB_WC_REM_INV_RD_REQ_ERR	IBV_WC_REM_INV_RD_REQ_ERR
#define IB_WC_REM_ABORT_ERR		IBV_WC_REM_ABORT_ERR
#define IB_WC_GENERAL_ERR		IBV_WC_GENERAL_ERR
#define IB_WC_SEND			IBV_WC_SEND
#define IB_WC_RDMA_WRITE		IBV_WC_RDMA_WRITE
#define IB_WC_RDMA_READ			IBV_WC_RDMA_READ
#define IB_WC_COMP_SWAP			IBV_WC_COMP_SWAP
#define IB_WC_FETCH_ADD			IBV_WC_FETCH_ADD
#define IB_WC_BIND_MW			IBV_WC_BIND_MW
#define IB_WC_LOCAL_INV			IBV_WC_LOCAL_INV
#define IB_WC_RECV			IBV_WC_RECV
#define IB_WC_RECV_RDMA_WITH_IMM	IBV_WC_RECV_RDMA_WITH_IMM
#define IB_WC_GRH			IBV_WC_GRH
#define IB_WC_WITH_IMM			IBV_WC_WITH_IMM

/* These libibverbs lacks, or numbers differently. */
#define IB_WC_FLUSH			8
#define IB_WC_ATOMIC_WRITE		9
#define IB_WC_REG_MR			10
#define IB_WC_WITH_INVALIDATE		4

#endif /* SXRC_COMPAT_BASE_H */
