# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Proof that an application used the device, and not some fall-back.

# assert_counted DEVICE COUNTER MINIMUM
assert_counted() {
	local value

	value=$(counter "$1" "$2")
	echo "$1: $2 $value"
	((value >= $3)) || fail "$2 of $1 is $value, expected at least $3"
}

# assert_carried BYTES: each end's device received that much.
assert_carried() {
	assert_counted "$SERVER_DEV" rx_bytes "$1"
	assert_counted "$CLIENT_DEV" rx_bytes "$1"
}

# captured_bytes FILE SERVICE: print the UDP payload that RC, UD or XRC carried.
captured_bytes() {
	local -A prefix=([RC]=0x00 [UD]=0x60 [XRC]=0xa0)
	local match="& 0xe0 = ${prefix[$2]}"

	tcpdump -r "$1" -n -q "(ip and udp[8] $match) or (ip6 and ip6[48] $match)" 2>/dev/null |
		awk '{ sum += $NF } END { print sum + 0 }'
}

# assert_service FILE SERVICE BYTES: it carried that much, and no other reliable
# service sent a packet. The connection manager always uses UD.
assert_service() {
	local service bytes

	for service in RC UD XRC; do
		bytes=$(captured_bytes "$1" "$service")
		echo "$service: $bytes bytes"
		if [[ $service == "$2" ]]; then
			((bytes >= $3)) || fail "$service carried $bytes bytes, not $3"
		elif [[ $service != UD ]]; then
			assert_eq "$bytes" 0 "what $service carried"
		fi
	done
}

# expect_service SERVICE BYTES: end the capture, and queue that check of it.
expect_service() {
	capture_stop
	host_check assert_service "$CAPTURE" "$@"
}
