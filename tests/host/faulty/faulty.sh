# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Tests that go wrong on purpose, for ../harness.sh.

on none

test_1_failing_command() {
	false
	true
}

time_limit 1 test_2_too_slow
test_2_too_slow() {
	sleep 1000
}

test_3_kernel_warning() {
	echo '<4>planted' >/dev/kmsg
}

test_4_expected_message_missing() {
	expect_kernel_log 'never logged'
}

test_5_host_check() {
	host_check false
	host_check true
}

test_6_skipped() {
	skip 'on purpose'
}

context_is_open() {
	[[ $(rdma resource show) == *' ctx 1'* ]]
}

on one test_7_leaked_context
test_7_leaked_context() {
	ibv_asyncwatch -d "$SERVER_DEV" &
	wait_until 30 context_is_open
	# Out of the test's control group, so that the harness does not kill it.
	echo $! >/sys/fs/cgroup/command/cgroup.procs
}

test_8_crash() {
	echo c >/proc/sysrq-trigger
}

test_9_after_the_crash() {
	expect_kernel_log planted
	echo '<4>planted' >/dev/kmsg
}
