# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Things go away under traffic.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "${BASH_SOURCE[0]}")/../programs/verbs/cycles.sh"
. "$TOP/tests/slow/apps/lib/nvme.sh"

on veth
on 'one veth' test_objects
on one test_load_cycles test_device_under_its_users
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

# rdma_cm and a kernel user each have their own way of leaving a device.
test_device_under_its_users() {
	local command=(rping -a "$SERVER_ADDR" -V) reader pinger

	truncate -s 1M disk
	nvme_serve disk "$SERVER_ADDR"
	nvme_attach "$SERVER_ADDR"
	nvme_round 256K 1M
	start_server cm:7174 "${command[@]}" -s
	"${command[@]}" -c &>client.out &
	pinger=$!
	while dd "if=$DISK" of=/dev/null bs=64K iflag=direct status=none; do :; done &
	reader=$!
	wait_until 30 has_counted rx_read_requests 100

	allow_kernel_log 'nvme nvme[0-9]+:|nvme[0-9]+n1|nvmet(_rdma)?:'
	timeout $((20 * ${TEST_TIME_FACTOR:-1})) rdma link delete "$SERVER_DEV"
	wait "$reader"
	wait "$pinger" || true
	assert_match "$(<client.out)" 'DEVICE_REMOVAL|device removal|DISCONNECT|poll error'
}

has_counted() {
	(($(counter "$SERVER_DEV" "$1") >= $2))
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
