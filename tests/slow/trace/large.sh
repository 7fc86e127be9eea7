# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Captures that are large, or have many QPs. They come through a pipe, and need no disk.

. "$TOP/tests/programs/tool/captures.sh"

on host
time_limit 600

# within MIB ARGUMENT...: run sxrc, which must succeed in that much memory.
within() {
	/usr/bin/time -o usage.txt -f '%M %U %S' "$SXRC" "${@:2}"
	read -r kib user system <usage.txt
	echo "sxrc ${*:2}: $kib KiB, $user s user, $system s system" >&2
	((kib < $1 * 1024)) || fail "it took $kib KiB, and not under $1 MiB"
}

# 256,000 messages of 4096 bytes and their ACKs are 1.09 GB.
test_gigabyte() {
	generate flood 256000 4096 100 |
		within 16 -j trace -r - --summary --svg a.svg --html a.html >summary.json 2>notes.out
	assert_eq "$(jq -c '[length, (map(.ends[0] | [.bytes, .retransmissions, .bad_icrcs]) | unique)]' \
		summary.json)" "[100,[[$((2560 * 4096)),0,0]]]"
	assert_status 0 cat notes.out
	assert_match "$OUTPUT" 'a.html leaves out the last 262000 events'
}

test_most_qps() {
	generate flood 32768 4 32768 >most.pcap
	assert_eq "$(within 160 trace -r most.pcap --summary | tail -n 1)" \
		'32768 connections, 0 with an error'

	generate flood 32769 4 32769 >more.pcap
	assert_fails '^sxrc: frame 65537: a summary has room for 65536 QPs' \
		"$SXRC" trace -r more.pcap --summary
	assert_eq "$(within 32 trace -r more.pcap 2>notes.out | wc -l)" 65538
	grep -q 'only the first 65536 QPs were paired' notes.out
}
