# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2119
#
# Fault rules, injected errors, and the reasons for classic mistakes.

. "$TOP/tests/programs/tool/stage.sh"

on 'one veth' test_effects
on veth test_mistakes
time_limit 180

test_effects() {
	stage
	server sxrc set "$SERVER_DEV" recovery go-back-n # the counts are those of an adapter
	tool_faults >faults.out
	[[ $TOPOLOGY == one ]] || return 0

	# That was the direct link. On the wire, a seed must pick the same packets.
	sxrc set "$SERVER_DEV" loopback wire
	tool_faults seeds >wire.out
	grep -x "$(grep survivors faults.out)" wire.out
}

test_mistakes() {
	stage
	tool_mistakes
}
