/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the examples share. Every function here ends the program if it fails. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

#include <infiniband/verbs.h>

/* For a call that returns an object, or NULL with errno set. */
#define NEED(call) need(call, #call)
/* For a call that returns 0 or an error number. */
#define CHECK(call) check(call, #call)

void *need(void *object, const char *call);
void check(int error, const char *call);

/* Opens the device called @name, or without one the first sxrc device. */
struct ibv_context *open_device(const char *name);

/* Returns the index of an address that is likely to work: IPv4 if there is one. */
int choose_gid(struct ibv_context *context, int port);

/* Allocates and registers a buffer that can be received into. */
struct ibv_mr *alloc_buffer(struct ibv_pd *pd, size_t size);
void free_buffer(struct ibv_mr *mr);

/* Contents that differ from byte to byte, and from one @seed to the next. */
void fill_pattern(void *data, size_t size, uint32_t seed);
void check_pattern(const void *data, size_t size, uint32_t seed);

void check_completion(const struct ibv_wc *wc);

/* RDMA leaves it to programs to exchange their addresses; these use a socket. */
void tell(int socket, const void *data, size_t size);
void hear(int socket, void *data, size_t size);

#endif /* EXAMPLES_COMMON_H */
