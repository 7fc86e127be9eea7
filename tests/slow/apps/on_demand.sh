# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Programs that register their memory on demand. mpi.sh has Open MPI.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/slow/apps/lib/evidence.sh"
. "$TOP/tests/guest/stock/programs.sh"

on veth
on one test_ucx
time_limit 300

# perftest does not check data, and itself refuses atomics on demand.
test_perftest() {
	perftest ib_write_bw RC 65536 50 --odp
	perftest ib_read_bw XRC 65536 50 --odp
	perftest ib_send_bw UD 1024 50 --odp
	assert_counted "$SERVER_DEV" page_faults 3
	assert_counted "$CLIENT_DEV" page_faults 3
}

test_pingpong() {
	pingpong ibv_rc_pingpong -c --odp
	pingpong ibv_rc_pingpong -c --odp --iodp --prefetch
	pingpong ibv_srq_pingpong -c --odp
	pingpong ibv_xsrq_pingpong --odp
	assert_counted "$SERVER_DEV" page_faults 3
}

test_ucx() {
	export UCX_TLS=rc_v UCX_NET_DEVICES=$SERVER_DEV:1
	export UCX_IB_REG_METHODS=direct UCX_IB_ODP_MAX_SIZE=inf
	pair tcp:13337 ucx_perftest -- \
		ucx_perftest "$SERVER_ADDR" -t ucp_put_bw -s 200000 -n 20 -w 2 -f -B
	assert_carried 4000000
	assert_counted "$SERVER_DEV" page_faults 1
}
