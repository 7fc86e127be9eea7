# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The examples of libibverbs, unmodified.
# shellcheck source=tests/guest/stock/programs.sh
. "$TOP/tests/guest/stock/programs.sh"

on 'one veth'
on 'one veth one+ipv6 veth+ipv6' test_xsrq
on 'one veth veth+ipv6' test_ud

test_xsrq() {
	pingpong ibv_xsrq_pingpong
	pingpong ibv_xsrq_pingpong -e
	pingpong ibv_xsrq_pingpong -s 65536
}

# The server replies through one client's target QP into another client's SRQ.
test_xsrq_three_clients() {
	local i pids=()

	start_server tcp:18515 ibv_xsrq_pingpong -n "$ROUNDS" -e -c 3 \
		-d "$SERVER_DEV" -g "$SERVER_GID"
	for i in 0 1 2; do
		client ibv_xsrq_pingpong -n "$ROUNDS" -e -d "$CLIENT_DEV" -g "$CLIENT_GID" \
			"$SERVER_ADDR" &>"client$i.out" &
		pids+=($!)
	done
	for i in 0 1 2; do
		wait "${pids[i]}" || fail "the status of client $i is $?"
	done
	wait_server
}

test_rc() {
	pingpong ibv_rc_pingpong -c -e -s 20000
	# ibv_wr_* posting and extended polling. With -e too, the program would take
	# an event whose completion it has already read for an error.
	pingpong ibv_rc_pingpong -c -N -t
}

test_uc() {
	pingpong ibv_uc_pingpong -c -s 20000
}

test_ud() {
	pingpong ibv_ud_pingpong -c
}

test_srq() {
	pingpong ibv_srq_pingpong -c
}
