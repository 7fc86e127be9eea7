# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Fault rules, injected errors, and the reasons for classic mistakes.

on 'one veth' test_effects
on veth test_mistakes
time_limit 120

test_effects() {
	tool_faults
}

test_mistakes() {
	tool_mistakes
}

# The first run uses the direct link, and the second the wire.
test_same_seed_on_both_links() {
	local direct

	direct=$(tool_faults seeds | grep survivors)
	sxrc set "$SERVER_DEV" loopback wire
	assert_eq "$(tool_faults seeds | grep survivors)" "$direct"
}
