# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Each of the README's commands, in a minimal Debian 12 that has only make.

. "$TOP/scripts/roots.sh"

on host
time_limit 3600

# fresh_make ARGUMENT...
fresh_make() {
	root_create bookworm root
	root_install root make
	copy_sources root/root/sxrc
	in_root root make -C /root/sxrc --no-print-directory "$@" 2>&1 | tee output
	grep -q '^Installing missing packages' output
}

test_demo() {
	fresh_make demo
	grep -q SRQ output
}

test_test() {
	fresh_make test
	assert_match "$(tail -n 1 output)" '^[1-9][0-9]* passed, 0 failed, [0-9]+ skipped$'
}
