# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Run servers and clients, and observe what they cause.

# server_listens tcp:PORT|cm:PORT
server_listens() {
	local port=${1#*:} pattern

	kill -0 "$SERVER_PID" 2>/dev/null ||
		fail "the server ended without listening on $1: $(<server.out)"
	case $1 in
	tcp:*)
		printf -v pattern ':%04X 0+:0000 0A ' "$port"
		# Until it has entered its namespace, the server shows the wrong sockets.
		[[ /proc/$SERVER_PID/ns/net -ef $SERVER_NETNS ]] &&
			[[ $(<"/proc/$SERVER_PID/net/tcp") =~ $pattern ||
				$(<"/proc/$SERVER_PID/net/tcp6") =~ $pattern ]]
		;;
	cm:*)
		pattern="state LISTEN[^"$'\n'"]* src-addr [^ ]*:$port "
		[[ $(nsenter "--net=$SERVER_NETNS" rdma resource show cm_id) =~ $pattern ]]
		;;
	*) fail "'$1' is neither tcp:PORT nor cm:PORT" ;;
	esac
}

# start_server tcp:PORT|cm:PORT COMMAND...: returns once it listens.
start_server() {
	end_wrapper SERVER
	: >server.out
	"${ENTER[@]}" "${@:2}" &>server.out &
	SERVER_PID=$!
	# The test's own time limit applies.
	wait_until 86400 server_listens "$1"
}

wait_server() {
	wait "$SERVER_PID" || fail "the server's status is $?"
}

# pair tcp:PORT|cm:PORT SERVER-COMMAND... -- CLIENT-COMMAND...
pair() {
	local server_words=()

	while [[ $1 != -- ]]; do
		server_words+=("$1")
		shift
	done
	start_server "${server_words[@]}"
	client "${@:2}" &>client.out || fail "the client's status is $?"
	wait_server
}

# counter DEVICE NAME: print a port counter, as 'rdma statistic' reports it.
counter() {
	local pattern=" $2 ([0-9]+)"

	[[ $(rdma statistic show link "$1/1") =~ $pattern ]] || fail "$1 has no counter $2"
	echo "${BASH_REMATCH[1]}"
}

# The test makes packets vanish, or forges some, in a way that no counter shows.
expect_retransmissions() {
	: >"$SCRATCH/.retransmits"
}

# On a clean link, nothing is sent again unless a receiver was not ready, or dropped something.
# This is checked after every test.
assert_no_retransmission() {
	local counters file resent=0

	[[ ! -e $SCRATCH/.retransmits ]] || return 0
	for counters in /sys/class/infiniband/*/ports/1/hw_counters; do
		[[ ! -e $counters/retransmitted_packets ]] || ((resent += $(<"$counters/retransmitted_packets"))) || true
	done
	((resent)) || return 0
	for file in /sys/class/infiniband/*/ports/1/hw_counters/{rnr_nak_retry_err,drop_*}; do
		[[ ! -e $file || $(<"$file") == 0 ]] || return 0
	done
	fail "$resent packets were sent again on a clean link: $(rdma statistic show link)"
}

# A card's habits: it takes single packets, and merges what it receives. A veth passes what it
# need not segment around GRO, so TCP's segmentation offload is off too.
behave_like_a_card() {
	local features=(tso off tx-udp-segmentation off tx-gso-list off gro on)

	expect_retransmissions # its ring of 256 packets can overflow
	server ethtool -K "$SERVER_IF" "${features[@]}"
	client ethtool -K "$CLIENT_IF" "${features[@]}"
}

# stack_trips server|client InDelivers|OutRequests: how many skbs IP has handled there.
stack_trips() {
	"$1" nstat -asz "Ip$2" "Ip6$2" | awk '{ sum += $2 } END { print sum }'
}

# Make the veth carry single packets, for captures and for loss.
single_packets() {
	server ethtool -K "$SERVER_IF" tx off >/dev/null
	client ethtool -K "$CLIENT_IF" tx off >/dev/null
}

# capture_start NAME: record the server's RoCEv2 packets in TEST_DIR/NAME.pcap.
capture_start() {
	local interface=lo

	CAPTURE=$1.pcap
	if [[ $TOPOLOGY == veth* ]]; then
		interface=$SERVER_IF
		single_packets
	fi
	tcpdump_start "$SCRATCH/$CAPTURE" "$interface" nsenter "--net=$SERVER_NETNS"
}

capture_stop() {
	tcpdump_stop
	cp "$SCRATCH/$CAPTURE" "$TEST_DIR"
}

# host_check COMMAND...: run it in TEST_DIR on the host, after the test.
host_check() {
	queue_command "$TEST_DIR/host-checks" "$@"
}

# expect_kernel_log REGEX: this test must log a matching line, and may warn in it.
expect_kernel_log() {
	echo "$1" >>"$SCRATCH/.expected"
}

# allow_kernel_log REGEX: this test may warn in matching lines.
allow_kernel_log() {
	echo "$1" >>"$SCRATCH/.allowed"
}

# Print what the kernel has logged since the test began.
kernel_log() {
	dmesg --notime
}
