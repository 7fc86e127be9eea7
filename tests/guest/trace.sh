# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Settings and tracing.

. "$TOP/tests/programs/tool/stage.sh"

on veth test_reach
time_limit 180

# start_trace ARGUMENT...: into trace.txt and trace.out; sets TRACER.
start_trace() {
	: >trace.out
	sxrc trace "$SERVER_DEV" "$@" >trace.txt 2>trace.out &
	TRACER=$!
	wait_until 30 grep -q tracing trace.out
}

# Who may see and change which device.
test_reach() {
	local command

	stage
	assert_eq "$(sxrc -j show)" '[]'
	server sxrc set sxrc0 loopback wire gso off
	server sxrc fault add sxrc0 delay 5 qp 0x20 opcode send rate 0.5% seed 3
	for command in 'why sxrc1' 'set sxrc1 gso on' 'trace sxrc1'; do
		# shellcheck disable=SC2086
		assert_fails 'sxrc1: no such sxrc device' server sxrc $command
	done
	for command in 'set sxrc0 gso on' 'fault add sxrc0 drop' 'trace sxrc0'; do
		# shellcheck disable=SC2086
		assert_fails CAP_NET_ADMIN as_server_nobody $command
	done
	assert_eq "$(as_server_nobody show)" \
		'sxrc0: netdev eth0 port active loopback wire gso off faults 1 recovery selective'
	assert_eq "$(as_server_nobody fault show sxrc0)" \
		'1: delay 5 qp 32 opcode send rate 0.5 seed 3 matched 0 hits 0'
	assert_eq "$(as_server_nobody -j why sxrc0)" '[]'
}

as_server_nobody() {
	server setpriv --reuid 65534 --regid 65534 --clear-groups sxrc "$@"
}

# packets: what identifies each packet in a JSON trace.
packets() {
	sed -n 's/.*"opcode":\("[A-Z_]*","psn".*"dest_qp":[0-9]*\).*/\1/p'
}

# A capture has packets only on the wire, and then the same as the live trace.
test_capture() {
	local mode batches=

	stage bin/sxrc_lesson
	capture_start direct
	sxrc_lesson send
	capture_stop
	assert_fails 'no RoCEv2 packet' sxrc trace -r direct.pcap

	for mode in off on; do
		sxrc set sxrc0 loopback wire gso "$mode"
		capture_start "$mode"
		sxrc -j trace sxrc0 -- sh -c 'sxrc_lesson send && sxrc_lesson xrc' >live.txt
		capture_stop
		sxrc -j trace -r "$mode.pcap" >read.txt
		assert_eq "$(packets <read.txt | sort)" \
			"$(grep '"event":"send"' live.txt | packets | sort)" "GSO $mode"
		assert_eq "$(grep -vc '"icrc":"ok"' read.txt)" 0 'packets with a bad ICRC'
		batches+=" $(grep -c '"frame":1,' read.txt)"
	done
	assert_eq "$batches" ' 1 3' 'the packets in the first frame'
}

test_live() {
	local qpn

	stage bin/sxrc_lesson
	assert_status 7 sxrc trace sxrc0 -- sh -c 'exit 7'
	assert_status 127 sxrc trace sxrc0 -- no-such-command

	# The tracepoints serve ftrace, and QP numbers are handed out in order.
	echo 1 >/sys/kernel/tracing/events/sxrc/enable
	sxrc_lesson send
	cat /sys/kernel/tracing/trace >ftrace.out
	echo 0 >/sys/kernel/tracing/events/sxrc/enable
	qpn=$(sed -n 's/.*sxrc_post: sxrc0 qpn=\([0-9]*\) .*length=2500/\1/p' ftrace.out)
	grep -q "sxrc_send: sxrc0 qpn=$qpn .* packets=3 length=2500" ftrace.out

	start_trace qp $((qpn + 2))
	sxrc_lesson send
	wait_until 30 grep -q destroy trace.txt
	kill "$TRACER"
	wait "$TRACER"
	assert_eq "$(awk '{ printf "%s ", $3 == q ? $4 : "other" }' q=$((qpn + 2)) trace.txt)" \
		'state state state post send send send receive complete destroy '

	check_overrun

	start_trace
	rdma link delete sxrc0
	rmmod sxrc
	wait "$TRACER" && fail 'the trace ended as if nothing had happened'
	grep -q 'the device is gone' trace.out
}

# A stopped reader loses events, and is told exactly how many.
check_overrun() {
	local qp_events=8 lost shown

	start_trace
	kill -STOP "$TRACER"
	pair tcp:18515 ibv_uc_pingpong -g "$SERVER_GID" -m 256 -s 65536 -n 20 \
		-- ibv_uc_pingpong -g "$CLIENT_GID" -m 256 -s 65536 -n 20 "$SERVER_ADDR"
	kill "$TRACER"
	kill -CONT "$TRACER"
	wait "$TRACER"
	lost=$(sed -n 's/.* lost events //p' trace.txt)
	shown=$(grep -vc ' lost events ' trace.txt)
	grep -q "^sxrc: $lost events were lost" trace.out
	# Each message is a post, 256 packets sent and received, and two completions.
	# Each QP changes state three times, and is destroyed.
	assert_eq $((lost + shown)) $((40 * (1 + 2 * 256 + 2) + qp_events))
}
