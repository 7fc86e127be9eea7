# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# perftest over XRC, unmodified. These check that it runs, not how fast.
# shellcheck source=tests/guest/stock/programs.sh
. "$TOP/tests/guest/stock/programs.sh"

on 'one veth'

test_send() {
	perftest ib_send_bw XRC 65536 50
	perftest ib_send_lat XRC 64 50
}

test_write() {
	perftest ib_write_bw XRC 65536 50
	perftest ib_write_lat XRC 64 50
}

test_read() {
	perftest ib_read_bw XRC 65536 50
	perftest ib_read_lat XRC 64 50
}

test_atomic() {
	perftest ib_atomic_bw XRC 8 50
	perftest ib_atomic_lat XRC 8 50 -A CMP_AND_SWAP
}

test_both_ways_on_four_qps() {
	perftest ib_write_bw XRC 16384 50 -b -q 4
}
