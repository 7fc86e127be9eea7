# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc-run as a place to find out why a program fails.

. "$TOP/tests/programs/runner/lib.sh"

on host
time_limit 300

test_shell_gdb_and_second_terminal() {
	use_private_tmpdir
	# It gives the shell a home of its own.
	SXRC_CACHE=$CACHE python3 "$TOP/tests/programs/runner/terminal.py"
	assert_nothing_left
}

test_stdin_as_a_user() {
	assert_eq "$(echo hi | sxrc-run --stdin --user nobody -- cat 2>errors)" hi
	assert_eq "$(grep -v '(once)$' errors || true)" '' 'standard error'
}

# Ends with a crash, in another folder.
fail_in_many_ways() {
	local group=/sys/fs/cgroup/small

	assert_eq "$(cat)" '' 'standard input'
	sxrc_lesson keys
	assert_fails "Couldn't register MR" ibv_rc_pingpong -g 1 -s 2000000

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$group"
	echo 8M >"$group/memory.max"
	assert_status 137 sh -c "echo \$\$ >$group/cgroup.procs; exec tail /dev/zero"

	cd /tmp || return
	sh -c 'kill -SEGV $$'
}

test_failure_is_explained() {
	assert_status 139 in_guest fail_in_many_ways --memlock 1M <<<'not for the guest'
	assert_match "$OUTPUT" 'sxrc why sxrc0:.*core files in .*core\.sh\.'
	assert_match "$OUTPUT" 'Memory cgroup out of memory: Killed process [0-9]+ \(tail\)'
	assert_match "$(gdb -batch /bin/sh core.sh.* 2>&1)" 'terminated with signal SIGSEGV'
}

hang() {
	ibv_rc_pingpong -g 1 &
	echo written >file
	exec /usr/bin/python3 -Sc 'import mmap, os, time
mapped = mmap.mmap(os.open("file", os.O_RDWR), 0)
while True:
    mapped[:6] = b"mapped"
    time.sleep(0.1)'
}

test_time_out_is_explained() {
	use_private_tmpdir
	assert_status 124 in_guest hang --timeout $((25 * ${TEST_TIME_FACTOR:-1}))
	assert_match "$OUTPUT" 'QPs of sxrc0:.* type RC state INIT '
	assert_match "$OUTPUT" '\(ibv_rc_pingpong -g 1\):.*inet_csk_accept.*#0 [^#]* accept'
	assert_eq "$(<file)" mappedn
	assert_nothing_left
}
