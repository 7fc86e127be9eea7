# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc trace --summary, on the captures of tests/programs/tool/stories.py.

. "$TOP/tests/programs/tool/captures.sh"

on host

# says STORY JQ-FILTER EXPECTED [OPTION...]: of each connection.
says() {
	assert_eq "$("$SXRC" -j trace -r "$1.pcap" --summary "${@:4}" |
		jq -r "map([$2] | map(tostring) | join(\" \")) | join(\"|\")")" "$3" "the summary of $1"
}

test_pairs() {
	local pairs='.service, .paired_by, .ends[].qp, .ends[0].bytes'

	generate stories
	says cm "$pairs, .port, .disconnected" 'RC rdma_cm 16 17 100 7471 true'
	says crossed "$pairs" 'RC rdma_cm 16 19 10|RC rdma_cm 18 17 20'
	says crossed "$pairs" 'RC rdma_cm 18 17 20' qp 17
	says reused "$pairs, .ends[0].retransmissions" 'RC rdma_cm 16 17 100 0|RC rdma_cm 16 17 7 0'
	says xrc "$pairs" 'XRC rdma_cm 16 17 0'
	says ports "$pairs" 'RC PSN 16 19 10|RC PSN 18 17 20'
	says psns "$pairs" 'RC PSN 16 19 10|RC PSN 18 17 20'
	says ambiguous '.paired_by, .ends[].qp' \
		'nothing null 19|nothing null 17|nothing null 18|nothing null 16'
	says uc "$pairs, .ends[1].bytes" 'UC port 16 17 8 4'
	says ud "$pairs, .ends[0].retransmissions" 'UD nothing 16 17 16 0'
	says rdm "$pairs, .ends[0].retransmissions, .error" 'RDM DETH 33 17 8 1 wrong-qkey'
}

test_figures() {
	generate stories
	"$SXRC" trace -r loss.pcap --summary >loss.out
	diff - loss.out <<-'END'
		RC connection, paired by PSN, 100 us
		  from             192.0.2.1 QP 16               192.0.2.2 QP 17
		  packets          5                             6
		  bytes            400                           0
		  rate             32 Mbit/s                     -
		  round trip       20 us (10 us to 30 us)        -
		  retransmissions  2                             0
		  NAKs received    1                             0
		  RNR waits        0                             0
		  CNPs received    2                             0
		  ECN marks        1                             0

		1 connection, 0 with an error
	END
	says read '.ends[] | .bytes, .retransmissions, .round_trip_samples' '0 1 2 768 0 0'
	# 1.28 ms and 655.36 ms.
	says rnr '.error, (.ends[0] | .rnr_waits, .rnr_delay, .naks, .bytes)' 'null 2 0.65664 0 100'
	says two-hosts '.ends[0] | .packets, .bytes, .retransmissions, .round_trip, .caveat' \
		'3 200 1 0.00021 null'
	says doubled '.error, .ends[0].bytes, (.ends[0].caveat | test("appear twice"))' 'null 500 true'

	editcap -s 54 loss.pcap cut.pcap
	says cut '.ends[0] | .bytes, .caveat' \
		'400 the snapshot length cuts its ACKs short, so NAKs count as ACKs'
}

test_extensions() {
	local figures='.ends[0] | .packets, .retransmissions, .naks, .sacks, .unacknowledged'

	generate stories
	says repair ".paired_by, .error, .ends[].qp, ($figures)" 'PSN null 16 17 6 1 0 2 2'
	assert_match "$("$SXRC" trace -r repair.pcap --summary)" 'SACKs received +2 +0'
	says becn '.ends[].cnps' '1 0'

	editcap -s 54 repair.pcap cut.pcap
	says cut "$figures, .caveat" '6 1 0 2 2 null'
}

test_errors() {
	local error='.error, .error_frame, .error_text' a='192.0.2.1 QP 16' b='192.0.2.2 QP 17'

	generate stories
	says access "$error" "remote-access 6 $b refused the WRITE with PSN 1, of 4096 bytes at\
 0x1122334455667788 with rkey 0xaabbccdd: access is denied. The rkey is wrong, lacks the right,\
 or does not cover those bytes."
	says rejected "$error" \
		'rejected 2 192.0.2.2 rejected the connection to port 7471: nothing listens there (reason 8).'
	says lone-rej "$error" \
		'rejected 1 192.0.2.2 rejected the connection: the program refused it (reason 28).'
	says unanswered "$error" "unanswered 3 $a asked 192.0.2.2 for the connection to port 7471,\
 and the capture has no answer (REQs: 3)."
	says starved "$error" "no-receive 4 $b had no receive posted for the SEND with PSN 0, and has\
 not taken it when the capture ends."
	says silence "$error, .ends[0].unacknowledged" "unacknowledged 9 $a sent PSN 1 again 3 times,\
 and the capture has no acknowledgement. $b may be gone, not ready, or out of reach. 2"
	says recovered '.error, .ends[0].unacknowledged' 'null 1'
	assert_match "$("$SXRC" trace -r access.pcap --summary)" \
		"Error in frame 6: $b refused.*1 connection, 1 with an error"
}
