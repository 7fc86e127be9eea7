# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Allocations that fail: each in turn, and at random under mixed traffic.

. "$TOP/tests/programs/kernel/modules.sh"

on veth
on veth+loss=2 test_soak
time_limit 300
time_limit $((${SOAK_SECONDS:-1800} + 300)) test_soak

# inject SETTING VALUE: for both the slab and the page allocator.
inject() {
	echo "$2" | tee /sys/kernel/debug/fail{slab,_page_alloc}/"$1" >/dev/null
}

prepare_injection() {
	inject verbose 0
	inject times -1
	echo 0 >/sys/kernel/debug/fail_usercopy/verbose
	echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
	# Rings are made of such pages.
	echo 0 >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem
	defer inject ignore-gfp-wait 1
	defer inject probability 0
	allow_kernel_log 'kmemleak: Cannot allocate a scan area'
}

test_each_in_turn() {
	prepare_injection
	inject ignore-gfp-wait 0
	# How the rest of the kernel reports that it got no memory.
	allow_kernel_log 'socket: no more sockets|VM_FAULT_OOM leaked out'
	allow_kernel_log 'kobject_add_internal failed .*error: -12'
	allow_kernel_log 'unable to add gid .* error=-12|infiniband added: '
	ip link add spare type dummy
	verbs_allocation
}

test_each_of_a_kernel_user() {
	prepare_injection
	inject ignore-gfp-wait 0
	kernel_suite allocations 1
}

# repeat_until SECONDS COMMAND...: with a new seed each time. One failure ends all.
repeat_until() {
	local seed=$RANDOM

	while ((SECONDS < $1)) && [[ ! -e failed ]]; do
		SEED=$((++seed)) "${@:2}" >/dev/null && continue
		touch failed
		fail "SEED=$seed ${*:2}"
	done
}

# Packets are lost, and one in a hundred allocations that cannot wait fails.
test_soak() {
	local end=$((SECONDS + ${SOAK_SECONDS:-1800})) job jobs=()

	single_packets
	prepare_injection
	# The network stack's allocations fail too, and SLUB reports a few.
	allow_kernel_log 'SLUB: Unable to allocate memory|cache: .*, object size:|node 0: slabs:'
	export ALLOCATIONS_FAIL=1
	inject probability 1
	repeat_until "$end" verbs_transfers 'mixed-*rc*' &
	jobs+=($!)
	CLIENT_DEV=$SERVER_DEV CLIENT_GID=$SERVER_GID \
		repeat_until "$end" verbs_transfers 'mixed-*rc*' &
	jobs+=($!)
	repeat_until "$end" verbs_rdm dead_peer &
	jobs+=($!)
	repeat_until "$end" verbs_random &
	jobs+=($!)
	for job in "${jobs[@]}"; do
		wait "$job"
	done
	inject probability 0
	(($(counter "$CLIENT_DEV" drop_no_memory) > 0))
	(($(counter "$CLIENT_DEV" retransmitted_packets) > 0))
}
