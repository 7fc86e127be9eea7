# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The installed examples.
# shellcheck source=tests/guest/stock/programs.sh
. "$TOP/tests/guest/stock/programs.sh"

on 'one one+ipv6' test_xrc_demo
on 'one veth veth+ipv6 veth+lossy' test_rdm_pingpong
on none test_without_a_device

test_xrc_demo() {
	local line='process ([0-9]+): 8 messages in SRQ ([0-9]+) through target QP ([0-9]+), every'

	assert_status 0 sxrc_xrc_demo
	assert_match "$OUTPUT" "$line.*$line.*OK"
	[[ ${BASH_REMATCH[1]} != "${BASH_REMATCH[4]}" ]] || fail 'one process received all'
	[[ ${BASH_REMATCH[2]} != "${BASH_REMATCH[5]}" ]] || fail 'one SRQ received all'
	assert_eq "${BASH_REMATCH[6]}" "${BASH_REMATCH[3]}" 'the second target QP'
}

test_rdm_pingpong() {
	local MEETING=$SERVER_ADDR

	pingpong sxrc_rdm_pingpong -c -s 4096
	pingpong sxrc_rdm_pingpong -c -e -r 1 -s 1 -l 3
}

test_rdm_pingpong_refusals() {
	assert_fails 'MTU, 4096 bytes' sxrc_rdm_pingpong -s 4097
	assert_fails 'no GID 200' sxrc_rdm_pingpong -g 200
	assert_fails 'no RDMA device named absent' sxrc_rdm_pingpong -d absent
	assert_fails '-n takes a number' sxrc_rdm_pingpong -n 1x

	start_server tcp:18515 sxrc_rdm_pingpong -n 2
	assert_fails 'the same --size and --iters' sxrc_rdm_pingpong -n 3 "$SERVER_ADDR"
	! wait "$SERVER_PID" || fail 'the server succeeded'
}

test_without_a_device() {
	assert_fails 'no sxrc device' sxrc_xrc_demo
	assert_fails 'no sxrc device' sxrc_rdm_pingpong
}
