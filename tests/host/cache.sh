# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The cache that concurrent runs share.

on host

fill_slowly() {
	echo built >>"$SCRATCH/builds"
	touch first
	sleep 0.3
	touch second
}

fill_badly() {
	touch first
	false
	touch second
}

test_concurrent_callers_build_once() {
	local callers=() caller

	for caller in 1 2 3 4; do
		(cached "$PWD/entry" fill_slowly; test -e entry/second) &
		callers+=($!)
	done
	for caller in "${callers[@]}"; do
		wait "$caller"
	done
	assert_eq "$(<builds)" built 'the list of builds'
}

test_failure_leaves_no_entry() {
	cached "$PWD/entry" fill_badly &
	! wait $! || fail "the failure was hidden"
	assert_eq "$(echo entry*)" entry.lock 'the cache'
}
