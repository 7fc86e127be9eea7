/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* RDMA netlink, for where starting the rdma tool would be too slow or too noisy. */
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

#endif /* TEST_NETLINK_H */
