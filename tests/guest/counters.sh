# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Counters. The packets test drives the counters of received packets' drops.
on veth test_exact
time_limit 120

test_exact() {
	verbs_counters
}

test_statistic() {
	verbs_statistic
}

test_documented() {
	local shown listed

	shown=$(rdma statistic show link "$SERVER_DEV/1" | grep -oE '\<[a-z]+(_[a-z]+)+\>' | sort)
	# shellcheck disable=SC2016 # Markdown's backquotes
	listed=$(sed -n '/^## Standard/q; s/^| `\([a-z_]*\)` | [A-Za-z`].*/\1/p' \
		"$TOP/docs/counters.md" | sort)
	assert_match "$shown" tx_packets
	assert_eq "$listed" "$shown" 'the list in docs/counters.md'
}
