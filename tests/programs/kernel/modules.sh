# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For tests that load this folder's module.

# kernel_suite NAME COUNT: run a suite of this folder, which has that many cases.
kernel_suite() {
	modprobe sxrc_test "suite=$1" "server_device=$SERVER_DEV" "server_gid=$SERVER_GID" \
		"client_device=$CLIENT_DEV" "client_gid=$CLIENT_GID" ||
		fail "sxrc_test did not load: $(kernel_log)"
	defer rmmod sxrc_test
	assert_match "$(kernel_log)" " $2 of $2 cases passed"
}
