# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The lessons' commands, taken from their pages as they stand.

. "$TOP/tests/programs/tool/stage.sh"
. "$TOP/tests/programs/tool/lessons.sh"

time_limit 180

# A page's first command draws its diagram, and its second answers its question.
test_commands() {
	local page name

	stage bin/sxrc_lesson
	for page in "${LESSONS[@]}"; do
		read_lesson "$page"
		name=${page##*-}
		eval "${BLOCKS[0]#"$IN_A_GUEST"}" >"${name%.md}.out"
		check_answer "${BLOCKS[1]#"$IN_A_GUEST"}"
		[[ ${BLOCKS[1]} != *'sxrc fault'* ]] || sxrc fault flush sxrc0
	done
	assert_in_order "$(<loss.out)" 'fault drop RC_SEND_MIDDLE psn 1 ' 'RC_ACK psn 1 nak sequence' \
		'fault drop RC_SEND_MIDDLE psn 1 ' 'RC_SACK psn 1 msn 0 held 1 reach 2 ' 'timer gap'
	assert_eq "$(grep -c 'send RC_SEND_LAST psn 2 ' loss.out)" 3 'copies of the packet after the gap'
	assert_in_order "$(<congestion.out)" 'window packets 64 ' 'fault mark' 'receive CNP' \
		'window packets 25 '
	assert_match "$(sxrc show sxrc0)" 'loopback direct .* recovery selective'
	assert_match "$(<rnr.out)" 'timer rnr-delay'
	assert_match "$(<send.out)" 'state from RTR to RTS'
	assert_match "$(<cm.out)" 'cm REQ .* port 7471 service RC local_qp '
	assert_match "$(sxrc why sxrc0)" 'rkey-out-of-bounds: .* ends 100 bytes earlier'
	cp ./*.svg "$TEST_DIR"
	host_check compare_diagrams
}
