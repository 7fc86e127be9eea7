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
		: >failed
		fail "SEED=$seed ${*:2}"
	done
}

# Shell built-ins only: this runs in the root that copy_root makes.
soak() {
	local end=$((SECONDS + ${SOAK_SECONDS:-1800})) knob

	for knob in /sys/kernel/debug/fail{slab,_page_alloc}/probability; do
		echo 1 >"$knob"
	done
	repeat_until "$end" verbs_transfers 'mixed-*rc*' &
	CLIENT_DEV=$SERVER_DEV CLIENT_GID=$SERVER_GID \
		repeat_until "$end" verbs_transfers 'mixed-*rc*' &
	repeat_until "$end" verbs_rdm dead_peer &
	repeat_until "$end" verbs_random &
	wait
	for knob in /sys/kernel/debug/fail{slab,_page_alloc}/probability; do
		echo 0 >"$knob"
	done
	[[ ! -e failed ]] && ((SECONDS >= end))
}

# The guest's files are behind virtio-fs, whose requests would fail too.
copy_root() {
	local programs=("$BASH" "$BUILD"/tests/verbs_{transfers,rdm,random})

	mkdir -p root/{dev,proc,run,sys,tmp,etc/libibverbs.d}
	{
		printf '%s\n' "${programs[@]}" "$BUILD"/lib/libsxrc*
		ldd "${programs[@]}" | sed -n 's|^\t\(.* => \)\?\(/.*\) (0x.*|\2|p'
	} | sort -u | xargs -d '\n' cp -L --parents -t root
}

enter_root() {
	local folder

	for folder in dev proc run sys; do
		mount --rbind "/$folder" "root/$folder"
	done
	exec chroot root "$BASH" -c soak
}

# Packets are lost, and one in a hundred allocations that cannot wait fails.
test_soak() {
	single_packets
	copy_root
	prepare_injection
	# The rest of the kernel's allocations fail too, and it reports a few.
	allow_kernel_log 'SLUB: Unable to allocate memory|cache: .*, object size:|node 0: slabs:'
	allow_kernel_log 'virtio_fs_enqueue_req.. failed -12'
	export -f enter_root soak repeat_until fail
	ALLOCATIONS_FAIL=1 unshare --mount "$BASH" -ec enter_root &>soak.out
	(($(counter "$CLIENT_DEV" drop_no_memory) > 0))
	(($(counter "$CLIENT_DEV" retransmitted_packets) > 0))
}
