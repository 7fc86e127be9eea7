# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# UCX's two verbs transports. ucx_perftest does not check data; mpi.sh does that.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/slow/apps/lib/evidence.sh"

# Its server takes every option from the client, even the device's name.
on one
time_limit 300

# perftest TRANSPORT OPTION...
perftest() {
	pair tcp:13337 ucx_perftest -- \
		ucx_perftest "$SERVER_ADDR" -d "$CLIENT_DEV:1" -x "$@" -n 100 -w 10 -f
	assert_match "$(<client.out)" ' 100 +[0-9]+\.[0-9]+ '
}

test_rc_verbs() {
	perftest rc_verbs -t am_lat
	assert_counted "$CLIENT_DEV" rx_send_requests 100
	perftest rc_verbs -t put_bw -D zcopy -s 20000
	assert_counted "$SERVER_DEV" rx_write_requests 100
	perftest rc_verbs -t get -D zcopy -s 20000
	assert_counted "$SERVER_DEV" rx_read_requests 100
	assert_carried 4000000
}

test_atomics() {
	local operation count=0

	for operation in fadd cswap add_mr; do
		perftest rc_verbs -t "$operation" -s 8
		assert_counted "$SERVER_DEV" rx_atomic_requests $((count += 100))
	done
}

# Verbs have no swap, so rc_verbs has none on any device. UCP makes one of messages.
test_swap() {
	export UCX_TLS=rc_v UCX_NET_DEVICES=$SERVER_DEV:1
	pair tcp:13337 ucx_perftest -- ucx_perftest "$SERVER_ADDR" -t ucp_swap -s 8 -n 100 -w 10 -f
	assert_match "$(<client.out)" ' 100 +[0-9]+\.[0-9]+ '
	assert_counted "$SERVER_DEV" rx_send_requests 200
}

test_ud_verbs() {
	perftest ud_verbs -t am_lat -D bcopy -s 2000
	assert_counted "$SERVER_DEV" rx_send_requests 200
	assert_carried 400000
}
