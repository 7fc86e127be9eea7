# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What only shows after all other tests of this boot. To find the test behind a
# leak, run 'make test-debug T=...' on fewer tests.

on none

test_lockdep_stayed_on() {
	assert_match "$(</proc/lockdep_stats)" 'debug_locks: +1'
}

test_no_memory_leaked() {
	local control=/sys/kernel/debug/kmemleak

	# kmemleak reports what two scans found unchanged and five seconds old.
	echo scan >"$control"
	nap 6
	echo scan >"$control"
	# With the module back, the traces name its functions.
	[[ $DEVICE_TYPE != sxrc ]] || modprobe sxrc
	assert_eq "$(<"$control")" '' 'the list of leaks'
}
