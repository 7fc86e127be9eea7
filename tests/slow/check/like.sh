# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc check --like, with its own cases and with other people's programs.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/programs/tool/stage.sh"
. "$TOP/tests/guest/stock/programs.sh"

time_limit 600

ADAPTERS=(connectx3 connectx5 qedr portable)

test_cases() {
	local adapter

	stage tests/check_like
	for adapter in "${ADAPTERS[@]}"; do
		SXRC_CHECK=1 SXRC_CHECK_LIKE=$adapter check_like "$adapter"
	done
	ibv_devinfo -v -d "$SERVER_DEV" |
		sed -E 's/(max_(qp|cq):\s+).*/\12/; s/ATOMIC_HCA.*/ATOMIC_NONE (0)/; s/.*/  &\r/' >'my card'
	sxrc check --like 'my card' -- sh -c 'cd / && check_like pasted'
}

test_trackers() {
	assert_fails 'max_inline_data is 220.*punished' \
		sxrc check --like qedr -- check_trackers inline_too_large
	assert_fails 'no room for 32768 requests.*punished' \
		sxrc check --like connectx5 -- check_trackers deepest_queue
	assert_fails 'ibv_resize_cq failed.*punished' \
		sxrc check --like qedr -- check_trackers resizes_cq
}

# refused REGEX PROGRAM...: both ends of a perftest fail.
refused() {
	local command=("${@:2}" -F -n 20 -d "$SERVER_DEV" -x "$SERVER_GID")

	start_server tcp:18515 "${command[@]}"
	assert_fails "$1" "${command[@]}" "$SERVER_ADDR"
	! wait "$SERVER_PID" || fail "the server of $2 succeeded"
}

test_perftest() {
	stage
	export SXRC_CHECK=1 SXRC_CHECK_LIKE
	for SXRC_CHECK_LIKE in "${ADAPTERS[@]}"; do
		perftest ib_read_bw RC 4096 20
		if [[ $SXRC_CHECK_LIKE == connectx* ]]; then
			perftest ib_write_lat XRC 64 20
			perftest ib_send_bw UD 1024 20
		else
			refused 'lacks UD' ib_send_bw -c UD -s 1024
			refused 'lacks XRC' ib_write_bw -c XRC
		fi
	done
}

test_libfabric() {
	local command=(fi_pingpong -p 'verbs;ofi_rxm' -e rdm -c -I 2 -S 100000)

	stage
	export SXRC_CHECK=1 SXRC_CHECK_LIKE
	for SXRC_CHECK_LIKE in "${ADAPTERS[@]}"; do
		pair tcp:47592 "${command[@]}" -- "${command[@]}" "$SERVER_ADDR"
		assert_match "$(<client.out)" ' 2 +=2 '
	done
}
