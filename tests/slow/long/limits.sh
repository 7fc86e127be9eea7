# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Limits that take gigabytes to reach.
time_limit 1800

test_longest_message() {
	verbs_limits longest_message
}

test_fullest_cq() {
	verbs_limits fullest_cq
}

# Each queue is a mapping of its own.
test_counts() {
	defer sysctl -q "vm.max_map_count=$(</proc/sys/vm/max_map_count)"
	echo 1000000 >/proc/sys/vm/max_map_count
	verbs_limits 'count_*'
}
