# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Kernel modules as users. Each fails to load if one of its checks fails.

. "$TOP/tests/programs/kernel/modules.sh"

on 'one veth'

# load_example [WRAPPER...]: the wrapper is a command that runs modprobe.
load_example() {
	"$@" modprobe sxrc_xrc_example "device=$SERVER_DEV" "gid_index=$SERVER_GID" \
		"peer_device=$CLIENT_DEV" "peer_gid_index=$CLIENT_GID" ||
		fail "the example did not load: $(kernel_log)"
	defer rmmod sxrc_xrc_example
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
	kernel_suite regions 22
}

on one test_completions
test_completions() {
	kernel_suite completions 1
}

on one test_posting
test_posting() {
	kernel_suite posting 6
}

# A kernel user's wr_id is a pointer, and anyone may read the reasons.
on one test_addresses_are_withheld
test_addresses_are_withheld() {
	load_example sxrc -j trace "$SERVER_DEV" -- >trace.txt
	grep -q '"opcode":"RECV".*"srq"' trace.txt
	assert_eq "$(grep -o '"wr_id":[0-9]*' trace.txt | sort -u)" '"wr_id":0'

	kernel_suite regions 22
	sxrc why "$SERVER_DEV" >why.out
	grep -q rkey-out-of-bounds why.out
	assert_status 1 grep -E '0x[0-9a-f]{5}' why.out
}
