// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Preloaded into programs that send their buffers without looking at them. Each
 * buffer starts as the file that PAYLOAD names, and ends in a file RECEIVED.N.
 */
#include "../../programs/verbs/lib/test.h"

#include <dlfcn.h>

#undef ibv_reg_mr

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
	__typeof__(ibv_reg_mr) *real = dlsym(RTLD_NEXT, __func__);
	FILE *payload = fopen(getenv("PAYLOAD") ?: "/dev/zero", "r");

	if (!payload || !fread(address, 1, length, payload))
		abort();
	fclose(payload);
	return real(pd, address, length, access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	__typeof__(ibv_dereg_mr) *real = dlsym(RTLD_NEXT, __func__);
	static int count;
	char name[256];
	FILE *received;

	snprintf(name, sizeof(name), "%s.%d", getenv("RECEIVED"), count++);
	received = fopen(name, "w");
	if (!received || !fwrite(mr->addr, mr->length, 1, received) || fclose(received))
		abort();
	return real(mr);
}
