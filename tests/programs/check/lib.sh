# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Sourced by the checker's tests.

# line_of MARK: the line of touch.c that has this comment.
line_of() {
	grep -n "/\* $1 \*/" "$TOP/tests/programs/check/touch.c" | cut -d: -f1
}

# expect_punished MISTAKE...: each fails under the checker, which has no finding.
expect_punished() {
	local mistake

	for mistake; do
		assert_status 1 sxrc check -- check_provoked "$mistake"
		assert_match "$OUTPUT" '^punished.* use --seed [0-9]+$'
	done
}
