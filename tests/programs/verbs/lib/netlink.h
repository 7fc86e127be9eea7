/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Netlink, for where starting the rdma or sxrc tool would be too slow or too noisy. */
#ifndef TEST_NETLINK_H
#define TEST_NETLINK_H

#define MAX_COUNTERS 128

struct counters {
	size_t count;
	char names[MAX_COUNTERS][48];
	uint64_t values[MAX_COUNTERS];
};

/* The port counters of an end's device. In sysfs they may be a tick old. */
void read_counters(const char *role, struct counters *counters);
uint64_t counter(const char *role, const char *name);

int netlink_open(void);
/* Asks for "rdma link add", and does not wait for the answer. */
void netlink_add_link(int netlink, const char *name, const char *interface);

/* A socket for sxrc's own netlink family, whose number this finds. */
int control_open(uint16_t *family);
/* Returns 0 or an errno value. The trace lasts until the socket is closed. */
int control_start_trace(int netlink, uint16_t family, const char *device);

#endif /* TEST_NETLINK_H */
