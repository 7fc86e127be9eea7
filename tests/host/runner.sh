# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc-run, as its users see it.

. "$TOP/tests/programs/runner/lib.sh"

on host
time_limit 300

# assert_refused REGEX OPTION...
assert_refused() {
	assert_status 125 sxrc-run "${@:2}" -- true
	assert_match "$OUTPUT" "$1"
}

test_bad_options() {
	assert_refused 'unrecognized option' --colour
	assert_refused '--nodes takes a whole number' --nodes 0
	assert_refused '--nodes takes a whole number' --nodes 33
	assert_refused '--timeout takes a whole number' --timeout 1m
	assert_refused '--memory takes a whole number' --memory 12
	assert_refused '--loss takes a percentage' --loss 101
	assert_refused '--delay takes milliseconds' --delay -1
	assert_refused '--kernel needs a value' --kernel ''
	assert_refused 'need at least two' --nodes 1 --loss 5
	assert_refused '--bare makes no network' --bare --nodes 2
	assert_refused 'cannot write' --capture missing/file
	assert_refused 'not a kernel module' --module /etc/passwd
	assert_refused 'neither a series' --kernel missing
	assert_refused 'exactly one readable' --kernel .
	assert_refused 'there is no user' --user 'no such user'
	assert_refused '--memlock takes a size' --memlock 64
	assert_refused '--tty needs a terminal' --tty
	assert_refused '--guest needs --join' --guest 1
	assert_refused 'without --nodes' --join 0 --nodes 2
	assert_refused "as the guest's user" --join 0 --user nobody
	assert_refused 'no such guest' --join 0 --guest 1
	assert_status 125 sxrc-run
	assert_match "$OUTPUT" 'no command given'
}

test_help_and_manual_name_the_same_options() {
	local options='(^| )--[a-z][a-z-]+'

	assert_eq "$(sed -n '/^\.B[IR]\? /{s/\\-/-/g; p}' "$TOP/tools/run/sxrc-run.1" |
		grep -oE "$options" | tr -d ' ' | sort -u)" \
		"$(sxrc-run --help | grep -oE "$options" | tr -d ' ' | sort -u)"
}

test_command_sees_the_caller() {
	local status=0 folder='odd, "name"' value=$'two\nlines $HOME'

	use_private_tmpdir
	mkdir "$folder"
	head -c 3000000 /dev/urandom >"$folder/data"
	# shellcheck disable=SC2016 # the guest's shell expands these
	(cd "$folder" && RUN=$value sxrc-run --no-module -- sh -c '
		cat data; echo first >&2; echo second >/dev/stderr
		printf "%s|" "$RUN" "$PWD" "$@" >seen
		touch ../outside; sleep 1000 & exit 42' sh 'a b' '') >out 2>err || status=$?
	assert_eq "$status" 42 status
	cmp out "$folder/data"
	assert_eq "$(tail -n 2 err)" $'first\nsecond' 'standard error'
	assert_eq "$(<"$folder/seen")" "$value|$PWD/$folder|a b||"
	[[ ! -e outside ]] || fail "the guest wrote outside its folder"
	assert_nothing_left
}

test_missing_command() {
	assert_status 127 sxrc-run --no-module -- no-such-command
	assert_match "$OUTPUT" 'no-such-command.*No such file'
}

test_time_limit() {
	use_private_tmpdir
	assert_status 124 sxrc-run --no-module --timeout 2 -- sleep 1000
	assert_match "$OUTPUT" 'stopped the guest after 2 s'
	assert_nothing_left
}

test_interrupt() {
	local runner line status=0

	use_private_tmpdir
	mkfifo output
	# Job control makes it a process group that takes SIGINT, as on a terminal.
	set -m
	sxrc-run --no-module -- sh -c 'echo running; sleep 1000' >output &
	runner=$!
	set +m
	exec 3<output
	read -r line <&3
	assert_eq "$line" running
	kill -INT -- "-$runner"
	wait "$runner" || status=$?
	assert_eq "$status" 130 status
	assert_nothing_left
}

test_kernel_warning_fails_the_run() {
	assert_status 123 sxrc-run --no-module --log kernel.log -- \
		sh -c 'echo "<4>WARNING: planted" >/dev/kmsg'
	assert_match "$OUTPUT" 'WARNING: planted'
	grep -q 'WARNING: planted' kernel.log
}

# Runs on node 0: a ping-pong with node 2.
# shellcheck disable=SC2016 # node 2 expands these
three_nodes() {
	sxrc-node 2 sh -c 'echo "$(uname -n) $SXRC_DEVICE $SXRC_ADDRESS $SXRC_NODES"'
	tc -netns switch qdisc show dev port2
	ibv_xsrq_pingpong -d "$SXRC_DEVICE" -g "$SXRC_GID_INDEX" -n 100 &
	until ss -ltn | grep -q :18515; do sleep 0.1; done
	sxrc-node 2 ibv_xsrq_pingpong -d sxrc2 -g "$SXRC_GID_INDEX" -n 100 node0
	wait $!
}

test_nodes_loss_delay_and_capture() {
	local sends

	assert_status 0 sxrc-run --nodes 3 --loss 5 --delay 2 --capture wire.pcap -- \
		bash -ec "$(declare -f three_nodes); three_nodes"
	assert_match "$OUTPUT" 'node2 sxrc2 192.0.2.3 3'
	assert_match "$OUTPUT" 'netem.*delay 2ms loss 5%'
	# XRC SEND Last, of which a lossless run has exactly 200.
	sends=$(tcpdump -nr - 'udp[8] = 0xa2' <wire.pcap | wc -l)
	((sends > 200)) || fail "$sends messages on the wire show no retransmission"
}

# The command ends long before tcpdump has written what it sent.
burst() {
	ibv_rc_pingpong -d sxrc0 -g 1 -e -n 1 -s 2000000 &
	until ss -ltn | grep -q :18515; do sleep 0.1; done
	sxrc-node 1 ibv_rc_pingpong -d sxrc1 -g 1 -e -n 1 -s 2000000 node0
	wait $!
}

test_capture_has_the_last_packets() {
	in_guest burst --capture wire.pcap
	# RC SEND Last, from each node.
	assert_eq "$(tcpdump -nr - 'udp[8] = 2' <wire.pcap | cut -d' ' -f5 | sort -u | wc -l)" 2
}
