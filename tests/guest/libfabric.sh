# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# libfabric's reliable datagram endpoints, forced onto XRC.
# shellcheck source=tests/guest/stock/programs.sh
. "$TOP/tests/guest/stock/programs.sh"

on 'one veth'
time_limit 120

test_pingpong_over_xrc() {
	local command=(fi_pingpong -p 'verbs;ofi_rxm' -e rdm -c -I 2)

	# Without the -xrc domain, libfabric would silently use RC.
	export FI_VERBS_PREFER_XRC=1 FI_OFI_RXM_USE_SRX=1
	[[ $TOPOLOGY == one ]] || capture_start fabric
	pair tcp:47592 "${command[@]}" -d "$SERVER_DEV-xrc" \
		-- "${command[@]}" -d "$CLIENT_DEV-xrc" "$SERVER_ADDR"
	assert_match "$(<client.out)" $'\n1m +2 +=2 '
	[[ $TOPOLOGY != one ]] || return 0
	capture_stop
	check_capture fabric --opcodes a0 a4 ac ad b1
}
