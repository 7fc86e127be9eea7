# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The examples of librdmacm, unmodified.
# shellcheck source=tests/guest/stock/programs.sh
. "$TOP/tests/guest/stock/programs.sh"

on 'one veth veth+ipv6' test_rping
on 'one veth' test_xrc

test_rping() {
	rping_pair
}

test_xrc() {
	[[ $TOPOLOGY == one ]] || capture_start xrc
	pair cm:7471 rdma_xserver -c x -- rdma_xclient -s "$SERVER_ADDR" -c x
	assert_match "$(<server.out)" 'end 0'
	assert_match "$(<client.out)" 'end 0'
	[[ $TOPOLOGY != one ]] || return 0
	capture_stop
	check_capture xrc --opcodes a4 b1
}
