# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For tests of what repetition leaves behind.

is_gone() {
	[[ ! -e /sys/class/infiniband/$1 ]]
}

# load_cycles COUNT: carry traffic, unload and load again, in topology 'one'.
load_cycles() {
	local cycle

	for ((cycle = 0; cycle < $1; cycle++)); do
		verbs_transfers mixed-xrc
		rmmod sxrc
		is_gone "$SERVER_DEV"
		rdma link add "$SERVER_DEV" type sxrc netdev "$SERVER_IF"
		wait_for_gid "$SERVER_DEV" "$SERVER_ADDR"
	done
}

# Print the KiB that the kernel holds and cannot reclaim.
kernel_memory() {
	echo 3 >/proc/sys/vm/drop_caches
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { sum += $2 } END { print sum }' /proc/meminfo
}

kernel_memory_is_below() {
	(($(kernel_memory) < $1))
}

# leaves_nothing COMMAND COUNT: after a short run to warm up, memory stays level.
leaves_nothing() {
	local before

	"$1" $(($2 / 10))
	before=$(kernel_memory)
	"$1" "$2"
	wait_until 60 kernel_memory_is_below $((before + 2048)) ||
		fail "the kernel's memory grew from $before to $(kernel_memory) KiB"
}
