/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Every difference between the supported kernels. The rest of the module is
 * written against the newest interface; probe.sh finds out what is missing.
 */
#ifndef SXRC_COMPAT_COMPAT_H
#define SXRC_COMPAT_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#if __has_include(<linux/unaligned.h>)
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#include "probes.h"

#if !IS_ENABLED(CONFIG_INFINIBAND_VIRT_DMA) || !IS_ENABLED(CONFIG_IPV6)
#error "sxrc needs a kernel with CONFIG_INFINIBAND_VIRT_DMA and CONFIG_IPV6"
#endif

/* The last parameter of create_cq, and the way from it to the driver data. */
#ifdef HAVE_CREATE_CQ_BUNDLE
#define sxrc_cq_attrs		uverbs_attr_bundle
#define sxrc_cq_udata(attrs)	((attrs) ? &(attrs)->driver_udata : NULL)
#else
#define sxrc_cq_attrs		ib_udata
#define sxrc_cq_udata(attrs)	(attrs)
#endif

/* FLUSH and ATOMIC_WRITE arrived together. Without them, neither is offered. */
#ifndef HAVE_FLUSH
#define IB_DEVICE_FLUSH_GLOBAL	0
#define IB_DEVICE_ATOMIC_WRITE	0
#define IB_WC_FLUSH		8
#define IB_WC_ATOMIC_WRITE	9
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}
#endif

void sxrc_crc_init(void);
void sxrc_crc_exit(void);

#endif /* SXRC_COMPAT_COMPAT_H */
