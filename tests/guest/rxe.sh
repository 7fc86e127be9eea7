# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Interoperability with the kernel's rxe driver, which takes each end in turn.
# shellcheck source=tests/guest/stock/programs.sh
. "$TOP/tests/guest/stock/programs.sh"

# rxe drops a packet whose ICRC it disagrees with, so this also checks IPv6's.
on 'veth+rxe=server veth+rxe=client+ipv6' test_uc test_ud
on 'veth+rxe=server+ipv6 veth+rxe=client' test_rc
on 'veth+rxe=server veth+rxe=client' test_rdmacm test_atomic

test_rc() {
	pingpong ibv_rc_pingpong -c -s 20000
}

test_uc() {
	pingpong ibv_uc_pingpong -c -s 20000
}

test_ud() {
	pingpong ibv_ud_pingpong -c
}

test_atomic() {
	# perftest gives each end its peer's depth, so sxrc's must match rxe's.
	perftest ib_atomic_bw RC 8 200
	[[ $TOPOLOGY != *rxe=server ]] || verbs_congestion marks_need_agreement-rc
}

test_rdmacm() {
	rping_pair
}
