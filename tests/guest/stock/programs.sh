# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Run the distribution's RDMA programs between a topology's two ends.

ROUNDS=20

# Set MEETING to the server's address for TCP. The stock programs listen only
# on IPv4, so an IPv6 topology gets such addresses, which RDMA does not use.
meeting_point() {
	[[ -z ${MEETING-} ]] || return 0
	MEETING=$SERVER_ADDR
	[[ $MEETING == *:* ]] || return 0
	MEETING=198.51.100.1
	server ip address add "$MEETING/24" dev "$SERVER_IF"
	client ip address add 198.51.100.2/24 dev "$CLIENT_IF"
}

# pingpong PROGRAM [OPTION...]: for ibv_*_pingpong, and others with their options.
pingpong() {
	local finished="$ROUNDS iters in"

	[[ $1 != ibv_xsrq_pingpong ]] || finished=success
	meeting_point
	pair tcp:18515 "$@" -n "$ROUNDS" -d "$SERVER_DEV" -g "$SERVER_GID" \
		-- "$@" -n "$ROUNDS" -d "$CLIENT_DEV" -g "$CLIENT_GID" "$MEETING"
	assert_match "$(<server.out)" "GID (::ffff:)?$CLIENT_ADDR"$'\n'".*$finished"
	assert_match "$(<client.out)" "GID (::ffff:)?$SERVER_ADDR"$'\n'".*$finished"
	# With -c the programs report wrong data, but still succeed.
	assert_status 1 grep 'invalid data' server.out client.out
}

# perftest PROGRAM TRANSPORT SIZE ITERATIONS [OPTION...]
perftest() {
	local command=("$1" -F -c "$2" -n "$4" "${@:5}")

	[[ $1 == ib_atomic_* ]] || command+=(-s "$3")
	# perftest's latencies are infinite if a busy host spoils the calibration of its clock.
	for _ in 1 2 3; do
		pair tcp:18515 "${command[@]}" -d "$SERVER_DEV" -x "$SERVER_GID" \
			-- "${command[@]}" -d "$CLIENT_DEV" -x "$CLIENT_GID" "$SERVER_ADDR"
		[[ $(<client.out) == *'Correlation coefficient'*' inf '* ]] || break
	done
	assert_match "$(<client.out)" "Connection type : $2"
	assert_match "$(<client.out)" $'\n'" $3 +[0-9]+ +[0-9.]+ "
}

# rping connects through rdma_cm, then SENDs, READs and WRITEs; -V checks the data.
rping_pair() {
	local command=(rping -a "$SERVER_ADDR" -C 10 -S 5000 -V -v)

	pair cm:7174 "${command[@]}" -s -- "${command[@]}" -c
	assert_eq "$(grep -c '^ping data: rdma-ping-' client.out)" 10 'the number of pings'
	# The server's copies would fill the log.
	sed -i 's/^\(.\{60\}\).*/\1/' server.out client.out
}

# check_capture NAME [OPTION...]: have the host examine NAME.pcap.
check_capture() {
	host_check /usr/bin/python3 "$TOP/tests/guest/stock/check_capture.py" "$1.pcap" "${@:2}"
}
