# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Decoding captures. Wireshark is the second opinion.

. "$TOP/tests/programs/tool/captures.sh"

on host

test_link_types() {
	local file line='frame 1 RC_SEND_ONLY psn 7 bytes 5 from %s to %s dest_qp 17 icrc ok'

	generate captures
	editcap -F pcapng vlan.pcap vlan.pcapng
	# shellcheck disable=SC2059
	for file in {ethernet,vlan,cooked,cooked2,raw}.pcap vlan.pcapng -; do
		assert_eq "$("$SXRC" trace -r "$file" <raw.pcap)" \
			"$(printf "  0.000000 $line" 192.0.2.1 192.0.2.2)" "$file"
	done
	assert_match "$("$SXRC" trace -r ipv6.pcap)" 'from 2001:db8::1 to 2001:db8::2 .* icrc ok'
}

test_bad_files() {
	generate captures
	head -c -10 exchange.pcap >cut.pcap
	: >empty.pcap
	assert_fails 'cannot open missing.pcap: No such file' "$SXRC" trace -r missing.pcap
	assert_fails 'as pcap or pcapng: unknown file format' "$SXRC" trace -r "$TOP/Makefile"
	assert_fails 'as pcap or pcapng: truncated' "$SXRC" trace -r empty.pcap
	assert_fails 'SEND_ONLY.*damaged after frame 1: truncated' "$SXRC" trace -r cut.pcap
	assert_fails 'frames of type 802.11' "$SXRC" trace -r wifi.pcap
	assert_fails 'no RoCEv2 packet .* in its 1 frames' "$SXRC" trace -r other.pcap
	assert_fails 'cannot write no/a.svg' "$SXRC" trace -r raw.pcap --svg no/a.svg
	assert_fails 'cannot write no/a.html' "$SXRC" trace -r raw.pcap --html no/a.html
	assert_fails 'as pcap or pcapng: .*Is a directory' "$SXRC" trace -r .
	assert_fails 'two purposes' "$SXRC" trace -r raw.pcap --html ./raw.pcap
	assert_fails 'two purposes' "$SXRC" trace -r raw.pcap --html a --svg ./a
	assert_eq "$(decoded raw .psn)" 7 'the capture that was named as an output'
}

test_bad_packets() {
	local length='its length does not suit its opcode'

	generate captures
	assert_eq "$(decoded flawed '.malformed // .icrc')" \
		"BAD|its opcode or version is unknown|$length|$length"
	assert_eq "$(decoded snapped '"\(.bytes) \(.icrc) \(.cut_before)"')" \
		'100 unchecked null|5 unchecked RETH'
}

test_gso_batch() {
	generate captures
	assert_eq "$(decoded batch '"\(.opcode) \(.psn) \(.bytes) \(.icrc)"')" \
		'RC_SEND_FIRST 16777215 256 ok|RC_SEND_MIDDLE 0 256 ok|RC_SEND_LAST 1 9 ok'
}

test_diagram() {
	generate captures
	"$SXRC" trace -r exchange.pcap --svg a.svg >/dev/null
	assert_eq "$(/usr/bin/python3 -c 'import xml.etree.ElementTree as x
print(*filter(str.strip, x.parse("a.svg").getroot().itertext()), sep="|")')" \
		'ms|QP 16|192.0.2.1|QP 17|192.0.2.2|0.00|SEND_ONLY|  PSN 7, 5 bytes|0.01|ACK|  PSN 7'
	assert_status 0 "$SXRC" trace -r long.pcap --svg a.svg
	assert_match "$OUTPUT" 'a.svg leaves out the last 100 events'
	grep -q '100 more events are not drawn' a.svg
}

dissect() {
	tshark -X "lua_script:$TOP/tools/sxrc/sxrc.lua" -r "$1.pcap" -T fields "${@:2}" 2>tshark.out
}

# The dissector and the tool must read every opcode of XRC and of sxrc's own alike.
test_dissector() {
	local numbers=(psn dest_qp dma_length msn src_qp base_psn held reach) ours theirs
	local hex=(va rkey qkey cookie imm invalidate original nonce features)

	generate captures
	ours=$("$SXRC" -j trace -r opcodes.pcap | jq -r --args '. as $p |
		[.opcode, .srq, $p[$ARGS.positional[]], if .bytes > 0 then "68656c6c6f" else "" end,
		 .icrc] | @tsv' "${numbers[@]}" "${hex[@]}")
	theirs=$(dissect opcodes -e _ws.col.Info -e sxrc.srqn "${numbers[@]/#/-esxrc.}" \
		"${hex[@]/#/-esxrc.}" -e sxrc.payload |
		sed -E 's/ [^\t]*//; s/0x0+/0x/g; /ATOMIC_WRITE/s/0{16}$//; s/$/\tok/')
	assert_eq "$(wc -l <<<"$ours")" 35
	assert_eq "$theirs" "$ours"
	assert_match "$ours" $'XRC_WRITE_ONLY\t658188\t7\t17\t4096\t\t\t\t\t\t0x1122334455667788\t0xaabbccdd'
	assert_match "$ours" $'RDM_SEND\t\t7\t17\t\t\t33\t99\t\t\t\t\t0x11223344\t0xc00c1e'

	assert_eq "$(dissect extensions -e sxrc.becn | xargs)" '0 0 1'
	assert_eq "$(dissect ethernet -e infiniband.bth.psn -e sxrc.psn)" $'7\t' 'an RC packet'
	assert_match "$(dissect flawed -e _ws.expert.message)" 'ends within its headers'
}

test_extensions() {
	local zeros=0000000000000000000000000000000 size cuts=()

	generate captures
	"$SXRC" trace -r extensions.pcap | sed 's/.* frame . //; s/ from .*//' >shown.out
	diff - shown.out <<-END
		RC_SACK psn 7 msn 7 held 2 reach 4 bitmap 0x${zeros}a
		HELLO psn 7 bytes 5 features 0x3 nonce 0x99
		RDM_ACK psn 7 src_qp 33 qkey 0x11223344 base_psn 99 cookie 0xc00c1e bitmap 0x${zeros}5 becn
	END
	for size in 57 58 62; do
		editcap -s "$size" -r extensions.pcap cut.pcap 1-2
		cuts+=("$(decoded cut '"\(.held // .features) \(.cut_before)"')")
	done
	assert_eq "${cuts[*]}" 'null AETH|null features null held|0x3 nonce 2 bitmap|0x3 nonce'

	generate stories
	"$SXRC" trace -r repair.pcap --svg a.svg --html a.html >/dev/null
	assert_eq "$(grep -oE '>(QP [0-9]+|unknown QP|HELLO|SACK|marked| *lacks[^<]*)<' a.svg |
		tr -d '<>' | paste -sd '|')" \
		'QP 16|QP 17|marked|SACK|  lacks PSN 1, holds 2|SACK|  lacks PSN 3, holds 2'
	grep -q '"title":"HELLO","detail":"192.0.2.1 to 192.0.2.2, selective repair, ECN","tone":"plain","fields"' a.html
	grep -qF '"halves":[[16,17],[17,16]]' a.html
}

test_tunnels() {
	local line='RC_SEND_ONLY psn 7 bytes 64 from 192.0.2.1 to 192.0.2.2 dest_qp 17 icrc ok'

	generate tunnels
	assert_eq "$("$SXRC" trace -r tunnels.pcap 2>&1 | cut -d' ' -f6- | uniq -c)" "     29 $line"
	assert_eq "$(decoded tunnels .via)" "$(paste -sd '|' tunnels.txt)"
	assert_eq "$(decoded v1 '"\(.roce_v1) \(.from) \(.psn) \(.bytes) \(.icrc)"')" \
		'true 192.0.2.1 7 64 ok|true 192.0.2.1 7 64 ok|true 192.0.2.1 7 64 BAD'
	mergecap -a -w all.pcap tunnels.pcap v1.pcap
	assert_eq "$(dissect all -d udp.port==8472,vxlan -e infiniband.bth.psn | uniq -c)" '     32 7' \
		"Wireshark's PSNs"

	assert_eq "$(decoded partial '"\(.frame) \(.bytes) \(.icrc)"')" '1 64 unchecked|2 64 unchecked'
	assert_eq "$(decoded invalid .malformed)" \
		'RoCEv2 allows no IPv4 options|RoCEv2 allows no IPv6 extension headers'

	"$SXRC" trace -r mixed.pcap 2>left.out
	diff - left.out <<-'END'
		sxrc: left out 15 of 16 frames:
		       3 neither IP nor RoCEv1: EtherType 0x0806, 0x88cc
		       1 Ethernet flow control (pause or PFC)
		       3 neither UDP nor a known tunnel: IP protocol 6, 1
		       5 neither RoCEv2 nor a known tunnel: UDP port 1, 2, 3, 4 and others
		       1 IP fragments after the first
		       1 in a tunnel of unknown version or content
		       1 with a malformed Ethernet, IP, UDP or tunnel header
	END
}

# One packet with an XRCETH, a RETH and an immediate, cut after each of its bytes.
test_every_snapshot_length() {
	generate captures
	"$SXRC" -j trace -r cuts.pcap 2>left.out |
		jq -r '.malformed // "\(.psn) \(.srq) \(.rkey) \(.imm) \(.cut_before) \(.icrc)"' |
		uniq -c >shown.out
	diff - shown.out <<-'END'
		     12 the capture's snapshot length cuts its headers short
		      4 7 null null null XRCETH unchecked
		     16 7 658188 null null RETH unchecked
		      4 7 658188 0xaabbccdd null ImmDt unchecked
		     12 7 658188 0xaabbccdd 0x1020304 null unchecked
		      1 7 658188 0xaabbccdd 0x1020304 null ok
	END
	assert_match "$(<left.out)" 'left out 42 of 91 frames:.* 42 cut too short'
}

test_pcapng() {
	local name error

	generate captures
	assert_status 0 "$SXRC" -j trace -r sections.pcapng
	assert_match "$OUTPUT" 'left out 1 of 5 frames:.* link type 105'
	assert_eq "$(grep -oP '"time":\K[0-9.]*' <<<"$OUTPUT" | xargs)" \
		'1.000001000 1800000000.123456789 101.500000000 102.000000000'
	assert_eq "$(decoded sections.pcapng '"\(.frame) \(.psn) \(.icrc) \(.interface_name)"')" \
		'1 0 ok eth0|2 1 ok ?[2J?|4 2 ok null|5 3 ok null'
	assert_eq "$(decoded simple.pcapng .icrc)" ok

	while read -r name error; do
		assert_fails "icrc ok.*damaged after frame 1: .*$error" "$SXRC" trace -r "bad-$name.pcapng"
	done <<-'LIST'
		interface does not describe
		lengths two lengths differ
		short length is impossible
		huge larger than 16 MiB
		frame longer than its block
		option option is longer
		clock impossibly fine
		version is not 1
		many more than 1024 interfaces
		end truncated
	LIST
}

test_gzip() {
	local file

	generate captures
	for file in long.pcap sections.pcapng; do
		# Two members, as when a logger appends.
		{ head -c 100 "$file" | gzip && tail -c +101 "$file" | gzip; } >packed
		assert_eq "$("$SXRC" trace -r packed)" "$("$SXRC" trace -r "$file")" "$file"
		assert_eq "$(gzip <"$file" | "$SXRC" trace -r -)" "$("$SXRC" trace -r "$file")" "$file"
	done
	gzip long.pcap
	head -c -100 long.pcap.gz >short.gz
	{ head -c -8 long.pcap.gz && printf 'not that'; } >wrong.gz
	assert_fails 'frame 1 .*damaged after frame .*gzip stream ends early' "$SXRC" trace -r short.gz
	assert_fails 'damaged after frame 400: the gzip stream is corrupt' "$SXRC" trace -r wrong.gz
}

test_cm_messages() {
	local fields=(req.localqpn req.startpsn req.serviceid.dport req.retrcount req.rnrretrcount
		rep.localqpn rep.startpsn rep.rnrretrcount rej.reason)

	generate stories
	assert_eq "$(decoded cm '.cm // "\(.src_qp) to \(.dest_qp)"')" \
		'REQ|REP|RTU|16 to 17|17 to 16|DREQ|DREP'
	assert_match "$("$SXRC" trace -r rejected.pcap)" \
		'cm REQ local_id 0x1 port 7471 service RC local_qp 16 start_psn 1000 mtu 1024 .*
.* cm REJ local_id 0x0 remote_id 0x1 reason no-listener reason_code 8 '
	assert_eq "$(decoded xrc '"\(.service) \(.local_qp)"')" 'XRC 16|null 17'
	assert_eq "$("$SXRC" -j trace -r crossed.pcap qp 16 | jq .frame | xargs)" '1 4 5 8'

	mergecap -a -w all.pcap cm.pcap rejected.pcap
	# shellcheck disable=SC2046 # the numbers are to be split
	assert_eq "$(decoded all '.local_qp, .start_psn, .port, .retry_cnt, .rnr_retry, .reason_code |
		values')" "$(printf '%d\n' $(dissect all "${fields[@]/#/-einfiniband.cm.}") | paste -sd '|')"

	# 128 bytes reach a REQ's QP, but not its PSN.
	editcap -s 128 cm.pcap cut.pcap
	assert_match "$(decoded cut '"\(.cm) \(.local_qp) \(.start_psn)"')" '^REQ 16 null\|REP 17 2000\|'

	"$SXRC" trace -r cm.pcap --svg a.svg >/dev/null
	assert_eq "$(grep -oE '>(QP [0-9]+|CM [A-Z]+)<' a.svg | tr -d '<>' | paste -sd '|')" \
		'QP 16|QP 17|CM REQ|CM REP|CM RTU|CM DREQ|CM DREP'
}

# tests/slow/trace opens the page in a browser.
test_page_has_the_events() {
	generate stories
	cp cm.pcap '<b>.pcap'
	"$SXRC" -j trace -r '<b>.pcap' --html a.html >lines.json
	sed -n '/^<script id="data"/,$p' a.html | sed '1s/^[^>]*>//; $d' >data.json
	assert_eq "$(jq -c '.fields[0] | values' data.json)" "$(jq -c . lines.json)"
	assert_eq "$(tail -n 1 data.json)" \
		'{"title":"\u003cb>.pcap","omitted":0,"halves":[[16,17],[17,16]]}'
}
