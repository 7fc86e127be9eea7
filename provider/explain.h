/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Saying why a verb fails, where "sxrc why" cannot: the provider and the RDMA core refuse
 * some calls before the module is asked. Only under the checker or SXRC_DEBUG does this print.
 */
#ifndef SXRC_EXPLAIN_H
#define SXRC_EXPLAIN_H

#include <stdbool.h>

#include <infiniband/verbs.h>

void sxrc_explain_init(bool enabled);

/* Returns @err, and leaves errno alone. */
int sxrc_refuse(int err, const char *verb, const char *format, ...)
	__attribute__((cold, format(printf, 3, 4)));

/* The kernel has answered @err. These look for a cause that the core has, and return @err. */
int sxrc_explain_path(int err, const char *verb, struct ibv_context *context,
		      const struct ibv_ah_attr *path);
int sxrc_explain_memory(int err, const char *verb, void *addr, size_t length, uint64_t iova,
			int access);
/* @users are the objects that can keep it from being destroyed. */
int sxrc_explain_busy(int err, const char *verb, const char *users);

#endif /* SXRC_EXPLAIN_H */
