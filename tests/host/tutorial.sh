# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Every step of the tutorial applies exactly, and compiles without a warning.
# slow/trace/as_printed.sh also runs them.

. "$TOP/tests/programs/tool/tutorial.sh"

on host

# A finding that a page expects must be one that the checker has.
check_finding() {
	[[ $2 =~ sxrc-check:\ ([a-z-]+): ]] || return 0
	grep -qF "\"${BASH_REMATCH[1]}\"" "$TOP"/provider/check/*.[ch]
}

test_builds() {
	follow_tutorial check_finding
	grep -q remote_srqn hello.c
}
