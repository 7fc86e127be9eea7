# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For tests that load a kernel user of verbs.

# load MODULE PARAMETER...
load() {
	modprobe "$@" || fail "$1 did not load: $(kernel_log)"
	defer rmmod "$1"
}

# kernel_suite NAME COUNT: run a suite of this folder, which has that many cases.
kernel_suite() {
	load sxrc_test "suite=$1" "server_device=$SERVER_DEV" "server_gid=$SERVER_GID" \
		"client_device=$CLIENT_DEV" "client_gid=$CLIENT_GID"
	assert_match "$(kernel_log)" " $2 of $2 cases passed"
}
