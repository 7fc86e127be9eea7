# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What a device reports.

on none

test_values() {
	modprobe -a sxrc tun
	ip tuntap add tap0 mode tap
	rdma link add sxrc0 type sxrc netdev tap0
	SERVER_DEV=sxrc0 SERVER_IF=tap0 SERVER_GID=0 SERVER_NETNS=/proc/1/ns/net verbs_attributes
}

# add_twin NUMBER GUID: a device whose interface has the same MAC address as the others'.
add_twin() {
	ip link add "eth$1" address 02:00:00:00:00:01 type dummy
	rdma link add "sxrc$1" type sxrc netdev "eth$1"
	assert_eq "$(<"/sys/class/infiniband/sxrc$1/node_guid")" "$2" "the GUID of sxrc$1"
}

test_guids_differ() {
	modprobe sxrc
	add_twin 0 0000:00ff:fe00:0001
	add_twin 1 0000:00ff:fd00:0001
	rdma link delete sxrc0
	add_twin 2 0000:00ff:fe00:0001
}
