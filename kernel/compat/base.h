/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * All that the portable code (the sources that tests/sim/build.mk lists) takes
 * from the kernel. Programs that compile it in user space
 * put tools/userspace/ ahead of kernel/ on their include path.
 */
#ifndef SXRC_COMPAT_BASE_H
#define SXRC_COMPAT_BASE_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/siphash.h>
#include <linux/stdarg.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/timerqueue.h>
#include <linux/types.h>
#include <rdma/ib_verbs.h>

#include "compat/compat.h"

/* crc32_le(), through the fastest implementation that this kernel has. */
u32 sxrc_crc32(u32 crc, const void *data, size_t length);

#endif /* SXRC_COMPAT_BASE_H */
