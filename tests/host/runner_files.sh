# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The current folder of sxrc-run is a Linux file system, and the host has its data.

. "$TOP/tests/programs/runner/lib.sh"

on host
time_limit 300

write_log_while_it_is_read() {
	local i

	for ((i = 0; i < 2000; i++)); do
		echo "$i"
	done >server.log &
	while kill -0 $! 2>/dev/null; do
		grep -q never server.log || true
	done
	seq 0 1999 | cmp - server.log
}

# The host's half is answer_guest.
take_turns_with_host() {
	echo guest >both
	assert_eq "$(<note)" before
	exec 3>>both
	touch asked
	wait_until 60 test -e answered
	assert_eq "$(<note)" 'after!'
	echo 'guest again' >&3
	assert_eq "$(<both)" $'guest\nhost\nguest again'
}

answer_guest() {
	until [[ -e asked ]]; do sleep 0.1; done
	echo 'after!' 1<>note
	echo host >>both
	touch answered
}

use_files() {
	write_log_while_it_is_read
	take_turns_with_host
	domain_file
	/usr/bin/python3 -S "$TOP/tests/programs/runner/file_operations.py"
	git status --short note
	# What blktests asks before it runs anything.
	grep -q '^CONFIG_INFINIBAND=' "/boot/config-$(uname -r)"
	assert_eq "$(modinfo -F name sxrc)" sxrc
}

# check_folder KERNEL: in a subfolder of a checkout that is not root's.
check_folder() {
	git init -q .
	mkdir folder
	cd folder || return
	echo before >note
	((EUID != 0)) || chown -R nobody ..
	answer_guest &
	defer eval "kill $! 2>/dev/null || true"
	ulimit -n 200
	assert_status 0 in_guest use_files --kernel "$1"
	assert_match "$OUTPUT" 'kinds of operation agree.\?\? note'
	seq 0 1999 | cmp - server.log
}

test_linux_6_1() {
	check_folder 6.1
}

test_linux_6_12() {
	check_folder 6.12
}

write_and_panic() {
	echo before >mapped
	/usr/bin/python3 -Sc 'import mmap, os, time
mapped = mmap.mmap(os.open("mapped", os.O_RDWR), 0)
mapped[:6] = b"stored"
open("done", "w").close()
time.sleep(1000)' &
	wait_until 60 test -e 'done'
	sleep 4
	exec 3>written
	seq 1000 >&3
	echo c >/proc/sysrq-trigger
}

# Root can write to any folder, so a file stands where the cache would keep the log.
test_panic_with_unwritable_cache() {
	mkdir cache
	ln -s "$CACHE/kernels" cache
	touch cache/logs
	SXRC_CACHE=$PWD/cache assert_status 123 in_guest write_and_panic --no-module
	assert_match "$OUTPUT" 'Kernel panic.*Call Trace.*--log saves'
	seq 1000 | cmp - written
	assert_eq "$(<mapped)" stored
}
