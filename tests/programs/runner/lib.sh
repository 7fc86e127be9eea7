# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For the tests of sxrc-run, which run on the host.

# The runner's files and QEMU's command line all name TMPDIR.
use_private_tmpdir() {
	mkdir tmp
	export TMPDIR=$PWD/tmp
}

assert_nothing_left() {
	assert_eq "$(ls -A "$TMPDIR")" '' 'the temporary folder'
	assert_eq "$(pgrep -af "$TMPDIR/" || true)" '' 'the list of processes'
}

# in_guest FUNCTION OPTION...: run a function of the test's file in a new guest.
# It can use the file's other functions, the assertions and wait_until.
in_guest() {
	sxrc-run "${@:2}" -- bash -c "$(declare -f)
		. \"\$TOP/tools/run/guest/lib.sh\"; enter_test /dev/null; $1"
}
