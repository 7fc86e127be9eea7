# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Kernel modules as users. Each fails to load if one of its checks fails.
on 'one veth'

# load MODULE PARAMETER...
load() {
	modprobe "$@" || fail "$1 did not load: $(kernel_log)"
	defer rmmod "$1"
}

load_example() {
	load sxrc_xrc_example "device=$SERVER_DEV" "gid_index=$SERVER_GID" \
		"peer_device=$CLIENT_DEV" "peer_gid_index=$CLIENT_GID"
	assert_match "$(kernel_log)" 'every step passed'
}

# assert_served ROUNDS: the server's device took that many of the example's rounds.
assert_served() {
	assert_eq "$(counter "$SERVER_DEV" rx_send_requests)" $((2 * $1)) SENDs
	assert_eq "$(counter "$SERVER_DEV" rx_write_requests)" "$1" WRITEs
	assert_eq "$(counter "$SERVER_DEV" rx_read_requests)" "$1" READs
	assert_eq "$(counter "$SERVER_DEV" rx_atomic_requests)" $((2 * $1)) atomics
	assert_eq "$(counter "$SERVER_DEV" resp_xrc_srq_errors)" "$1" 'unknown SRQs'
}

# Kernel to kernel as the module loads, and then kernel to user space.
test_xrc() {
	local nodes=1

	[[ $SERVER_DEV != "$CLIENT_DEV" ]] || nodes=2
	load_example
	assert_served "$nodes"
	verbs_kernel_peer
	assert_served $((2 * nodes))
}

on one test_xrc_without_a_device
test_xrc_without_a_device() {
	assert_fails 'No such device' modprobe sxrc_xrc_example peer_device=absent
}

test_memory_regions() {
	load sxrc_test_mr "server_device=$SERVER_DEV" "server_gid=$SERVER_GID" \
		"client_device=$CLIENT_DEV" "client_gid=$CLIENT_GID"
	assert_match "$(kernel_log)" '22 of 22 cases passed'
}
