# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Things go away under traffic.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "${BASH_SOURCE[0]}")/../verbs/cycles.sh"

on veth
on 'one veth' test_objects
on one test_load_cycles
time_limit 180

test_objects() {
	verbs_teardown
	verbs_churn 10
}

test_device() {
	verbs_disturb "rdma link delete $SERVER_DEV"
	server rdma link add "$SERVER_DEV" type sxrc netdev "$SERVER_IF"
	end_wait SERVER
	verbs_disturb 'rmmod sxrc'
}

test_interface() {
	verbs_disturb "ip -netns server link set $SERVER_IF mtu 1500"
	server ip link set "$SERVER_IF" mtu 9000
	verbs_disturb "ip -netns server address flush dev $SERVER_IF"
	server ip address add "$SERVER_ADDR/24" dev "$SERVER_IF"
	end_wait SERVER
	verbs_disturb "ip -netns server link delete $SERVER_IF"
	wait_until 10 is_gone "$CLIENT_DEV"
}

test_interface_move() {
	verbs_disturb "ip -netns server link set $SERVER_IF netns 1"
	wait_until 10 is_gone "$SERVER_DEV"
}

test_namespace_delete() {
	verbs_disturb 'ip netns delete server'
	wait_until 10 is_gone "$SERVER_DEV"
}

test_load_cycles() {
	load_cycles 2
}
