# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Adding and deleting devices.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "${BASH_SOURCE[0]}")/../programs/verbs/cycles.sh"

on none
time_limit 120

log_lines() {
	kernel_log | grep -c "$1" || true
}

test_port_taken() {
	modprobe -a sxrc rdma_rxe
	ip link add eth0 type dummy
	# Newer kernels' rxe takes the port only with its first device.
	ip link add occupant type veth
	rdma link add rxe0 type rxe netdev occupant
	expect_kernel_log 'sxrc.*4791'
	assert_fails 'Address already in use' rdma link add sxrc0 type sxrc netdev eth0
	assert_eq "$(log_lines 4791)" 1 'the number of messages'
	rdma link delete rxe0
	assert_eq "$(rdma link show)" '' 'the list of links'
	rmmod rdma_rxe
	wait_until 5 rdma link add sxrc0 type sxrc netdev eth0
}

# Tables sized for the limits would take tens of MiB.
test_empty_device_is_small() {
	local before

	topology one
	ip link add eth1 type dummy
	before=$(kernel_memory)
	rdma link add second type sxrc netdev eth1
	kernel_memory_is_below $((before + 6144)) ||
		fail "the kernel's memory grew from $before to $(kernel_memory) KiB"
}

# Other providers claim devices by name.
test_names() {
	local name

	topology one
	assert_fails 'exists' rdma link add second type sxrc netdev eth0
	ip link add eth1 type dummy
	assert_fails . rdma link add sxrc0 type sxrc netdev eth1
	for name in rxe0 mlx5_0 "$(printf 'n%.0s' {1..63})"; do
		rdma link delete "$SERVER_DEV"
		rdma link add "$name" type sxrc netdev eth0
		wait_for_gid "$name" "$SERVER_ADDR"
		SERVER_DEV=$name CLIENT_DEV=$name
		verbs_transfers fence-xrc
	done
	rdma dev set "$SERVER_DEV" name renamed
	SERVER_DEV=renamed CLIENT_DEV=renamed verbs_transfers fence-xrc
}
