# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The verbs, through the programs in tests/verbs. Building a topology costs more
# than most cases do, so a test runs many.
on 'one veth'
on one test_refusals test_queues test_sizes
on 'one veth veth+ipv6' test_datagrams
on veth test_packets
on veth+ipv6 test_ipv6
on veth+lossy test_loss
time_limit 180

test_transfers() {
	verbs_transfers
}

test_failures() {
	verbs_failures
}

test_datagrams() {
	verbs_datagrams
}

test_queues() {
	verbs_queues
}

# No refusal may reach the kernel's log, at any level.
test_refusals() {
	local before

	before=$(kernel_log | grep -vi 'link becomes ready' || true)
	verbs_refusals
	assert_eq "$(kernel_log | grep -vi 'link becomes ready' || true)" "$before" 'the log'
}

test_packets() {
	verbs_packets
}

test_ipv6() {
	verbs_transfers 'mixed-*c' long_messages
	verbs_packets wrong_icrc ip_header_fields
}

test_loss() {
	single_packets
	verbs_transfers {lengths,atomics,inline_data,scatter_lists,fence,psn_wrap}-xrc \
		mixed-{rc,xrc-ex} both_ways
	(($(counter "$CLIENT_DEV" retransmitted_packets) > 0))
	(($(counter "$SERVER_DEV" duplicate_request) > 0))
}

test_memory() {
	defer sysctl -q vm.nr_hugepages=0
	echo 4 >/proc/sys/vm/nr_hugepages
	verbs_memory
}

test_sizes() {
	verbs_limits 'size_*'
}
