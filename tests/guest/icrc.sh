# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# scapy's view of captured XRC packets.
# shellcheck source=tests/guest/stock/programs.sh
. "$TOP/tests/guest/stock/programs.sh"

on 'veth veth+ipv6'
on veth test_small_messages

test_xrc() {
	local ROUNDS=3 version=()

	[[ $TOPOLOGY != *ipv6 ]] || version=(--ipv6)
	capture_start xrc
	# The first size needs padding, and the second many packets.
	pingpong ibv_xsrq_pingpong -s 61
	pingpong ibv_xsrq_pingpong -s 65536
	capture_stop
	check_capture xrc "${version[@]}" --opcodes a0 a1 a2 a4 b1
}

# A list of requests shares one trip through the stack, and comes out as plain packets.
test_small_messages() {
	local mode

	for mode in auto on; do
		client sxrc set "$CLIENT_DEV" gso "$mode"
		capture_start "$mode"
		perftest ib_write_bw XRC 61 120 -l 40 -Q 40
		capture_stop
	done
	check_capture auto --opcodes aa b1
	check_capture on --opcodes aa b1 --checksummed 100
	assert_eq "$(counter "$SERVER_DEV" rx_write_requests)" 240 'the WRITEs executed'
}
