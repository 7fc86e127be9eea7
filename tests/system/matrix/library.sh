# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The matrix proves nothing unless programs load the library it chose.

test_is_the_chosen_one() {
	local loaded

	loaded=$(ldd /usr/bin/ibv_xsrq_pingpong | awk '$1 == "libibverbs.so.1" { print $3 }')
	assert_eq "$(realpath "$loaded")" "$EXPECTED_LIBIBVERBS" libibverbs
}
