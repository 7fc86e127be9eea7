# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# libfabric's verbs provider, on its default sizes. -c checks every byte.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/slow/apps/lib/evidence.sh"

on veth
time_limit 300

# pingpong PROVIDER ENDPOINT SERVICE SIZE
pingpong() {
	local options=(-p "$1" -e "$2" -S "$4" -I 10 -c)

	capture_start "$2-$4"
	# Both devices are visible from both namespaces.
	pair tcp:47592 env "FI_VERBS_DEVICE_NAME=$SERVER_DEV" fi_pingpong "${options[@]}" -- \
		env "FI_VERBS_DEVICE_NAME=$CLIENT_DEV" fi_pingpong "${options[@]}" "$SERVER_ADDR"
	assert_match "$(<client.out)" ' 10 +=10 '
	expect_service "$3" $((20 * $4))
	assert_carried $((10 * $4))
}

test_msg() {
	pingpong verbs msg RC 61
	pingpong verbs msg RC 100000
}

test_rxm() {
	pingpong 'verbs;ofi_rxm' rdm RC 61
	pingpong 'verbs;ofi_rxm' rdm RC 300000
}

test_dgram() {
	pingpong verbs dgram UD 61
	pingpong verbs dgram UD 4000
}

TRACING=/sys/kernel/tracing

untrace_opens() {
	echo 0 >"$TRACING/events/kprobes/open_qp/enable"
	echo -:open_qp >>"$TRACING/kprobe_events"
	: >"$TRACING/trace"
}

# A process has one initiator for each host. Its second and third peers there open
# the target that the first made.
test_shared_targets() {
	# shellcheck disable=SC2016 # the kernel's variable
	echo 'r:open_qp ib_uverbs_open_qp status=$retval:s32' >>"$TRACING/kprobe_events"
	defer untrace_opens
	echo 1 >"$TRACING/events/kprobes/open_qp/enable"
	capture_start xrc
	FI_VERBS_PREFER_XRC=1 FI_OFI_RXM_USE_SRX=1 fabric_exchange &>exchange.out
	assert_match "$(<exchange.out)" '4 ranks verified'
	expect_service XRC $((6 * 330000))
	assert_carried $((3 * 330000))
	grep open_qp: "$TRACING/trace" >opens.out
	(($(grep -c 'status=0$' opens.out) >= 2)) || fail "too few targets were opened"
	assert_eq "$(grep -v 'status=0$' opens.out || true)" '' 'the list of failed opens'
}
