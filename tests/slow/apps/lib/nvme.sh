# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# An NVMe-oF target that serves a file, and a host for it. The kernel has both
# in the initial namespace only.

NVMET=/sys/kernel/config/nvmet
NQN=nqn.2014-08.org.example:disk

# nvme_serve FILE ADDRESS
nvme_serve() {
	local subsystem=$NVMET/subsystems/$NQN port=$NVMET/ports/1

	modprobe nvmet_rdma
	[[ -d $NVMET ]] || mount -t configfs config /sys/kernel/config
	mkdir "$subsystem" "$subsystem/namespaces/1" "$port"
	defer rmdir "$port" "$subsystem/namespaces/1" "$subsystem"
	echo 1 >"$subsystem/attr_allow_any_host"
	realpath "$1" >"$subsystem/namespaces/1/device_path"
	[[ -b $1 ]] || echo 1 >"$subsystem/namespaces/1/buffered_io"
	echo 1 >"$subsystem/namespaces/1/enable"
	echo rdma >"$port/addr_trtype"
	echo ipv4 >"$port/addr_adrfam"
	echo "$2" >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	ln -s "$subsystem" "$port/subsystems"
	defer rm "$port/subsystems/$NQN"
}

nvme_find_disk() {
	for DISK in /dev/nvme*n1; do
		[[ ! -b $DISK ]] || return 0
	done
	return 1
}

# nvme_attach ADDRESS: sets DISK.
nvme_attach() {
	modprobe nvme_rdma
	allow_kernel_log 'Please enable CONFIG_NVME_MULTIPATH'
	nvme connect -t rdma -a "$1" -s 4420 -n "$NQN"
	defer nvme disconnect -n "$NQN"
	wait_until 30 nvme_find_disk || fail "no disk appeared"
}

# nvme_round BLOCK-SIZE BYTES: write new data to DISK, and read it back.
# The data stays in the file 'data'.
nvme_round() {
	head -c "$2" /dev/urandom >data
	dd if=data "of=$DISK" "bs=$1" oflag=direct status=none
	dd "if=$DISK" "bs=$1" "count=$2" iflag=direct,count_bytes status=none | cmp - data
}
