/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The lessons that leave connecting to librdmacm. Both ends use an address of @context. */
#ifndef EXAMPLES_LESSON_CM_H
#define EXAMPLES_LESSON_CM_H

#include <infiniband/verbs.h>

void cm_connect_and_send(struct ibv_context *context);
void cm_connect_to_nobody(struct ibv_context *context);

#endif /* EXAMPLES_LESSON_CM_H */
