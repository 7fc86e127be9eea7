# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc check, xrc and why, in brief. tests/slow/check/ has every transport on both links.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/programs/tool/stage.sh"
. "$TOP/tests/programs/check/lib.sh"

# The cases read their own findings, and end in a way that leaves their status alone.
test_findings() {
	stage tests/check_{findings,provoked}
	SXRC_CHECK=1 check_findings {send_queue_full,forks,stale_mr,psn_behind,mr_in_use}-rc \
		receive_queue_full-rc-srq ah_in_use-rdm missing_fence-rc-ex xrc_wrong_domain-xrc \
		cq_overrun_by_sends-uc
	expect_punished polls_once
}

test_report() {
	local post

	stage tests/check_touch
	post=$(line_of 'overwrite: post')
	assert_status 122 setpriv --reuid 65534 --regid 65534 --clear-groups \
		sxrc -j check --seed 7 -- sh -c 'check_touch overwrite; echo "child $?"'
	assert_match "$OUTPUT" "^sxrc-check: buffer-modified: .*posted in:.*touch.c:$post"$'\n'
	assert_match "$OUTPUT" 'occurred 3 times.*child 0.* use --seed 7'
	assert_match "$OUTPUT" '\{"finding":"buffer-modified",[^'$'\n'']*"line":'"$post,"
	assert_eq "$(grep -c '^sxrc-check:' <<<"$OUTPUT")" 1 'the number of findings'
}

test_reasons() {
	stage tests/{tool_sharing,check_like} bin/sxrc_lesson
	tool_sharing listing owner_exits
	SXRC_CHECK=1 SXRC_CHECK_LIKE=portable check_like portable
	assert_fails "create QP" ibv_rc_pingpong -d "$SERVER_DEV" -g "$SERVER_GID" -r 100000
	assert_match "$(sxrc why "$SERVER_DEV")" 'refused: create_qp .* max_recv_wr is 100000, and'
	sxrc_lesson loss
	assert_eq "$(sxrc fault show "$SERVER_DEV")" '' 'the list of rules'
}
