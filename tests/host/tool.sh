# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What the sxrc tool does without a device: its words, and decoding captures.
on host

SXRC=$BUILD/bin/sxrc

captures() {
	/usr/bin/python3 "$TOP/tests/programs/tool/captures.py"
}

test_help() {
	local command

	assert_status 0 "$SXRC" help
	assert_status 2 "$SXRC"
	for command in show set why check fault inject trace doctor; do
		assert_match "$OUTPUT" $'\n'"  $command "
		assert_match "$("$SXRC" "$command" help)" "^Usage: sxrc $command"
		grep -q "^\.SS sxrc $command" "$TOP/tools/sxrc/sxrc.8"
	done
	assert_match "$("$SXRC" fault add sxrc0 drop qp help)" '^Usage: sxrc fault'
}

test_errors_name_the_word() {
	local wrong words

	while read -r wrong words; do
		# shellcheck disable=SC2086 # they are to be split
		assert_status 2 "$SXRC" $words
		assert_match "$OUTPUT" "^sxrc: [^"$'\n'"]*\"$wrong\""
	done <<-'LIST'
		wy wy sxrc0
		-x -x show
		why why
		extra show sxrc0 extra
		fast set sxrc0 loopback fast
		gso set sxrc0 gso on gso off
		sxrc0 set sxrc0
		12x why sxrc0 qp 12x
		-1 why sxrc0 qp -1
		16777216 why sxrc0 qp 16777216
		del fault del sxrc0
		lose fault add sxrc0 lose
		60001 fault add sxrc0 delay 60001
		bad fault add sxrc0 nak bad
		SEN fault add sxrc0 drop opcode SEN
		0 fault add sxrc0 drop nth 0
		101 fault add sxrc0 drop rate 101
		nan fault add sxrc0 drop rate nan
		rate fault add sxrc0 drop nth 1 rate 5
		seed fault add sxrc0 drop seed 5
		qp-error inject sxrc0 qp-error
		qp inject sxrc0 port-down qp 17
		--png trace --png
		sxrc0 trace sxrc0 -r file
		-- trace sxrc0 --
	LIST
}

# completes 'WORD...' EXPECTED: the last word is the one being typed.
completes() {
	read -ra COMP_WORDS <<<"$SXRC $1"
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_sxrc
	assert_eq "${COMPREPLY[*]}" "$2" "the completion of '$1'"
}

test_completion() {
	. "$TOP/tools/sxrc/completion.sh"
	touch one.pcap
	completes s 'show set'
	completes '-j fault f' flush
	completes 'fault add sxrc0 d' 'drop delay duplicate'
	completes 'fault add sxrc0 nak a' access
	completes 'fault add sxrc0 drop rate 5 s' seed
	completes 'set sxrc0 gso o' 'on off'
	completes 'inject sxrc0 port' 'port-down port-up'
	completes 'check --seed 1 --s' --suppress
	completes 'trace -r on' one.pcap
}

test_link_types() {
	local file line='frame 1 RC_SEND_ONLY psn 7 bytes 5 from %s to %s dest_qp 17 icrc ok'

	captures
	editcap -F pcapng vlan.pcap vlan.pcapng
	# shellcheck disable=SC2059
	for file in {ethernet,vlan,cooked,cooked2,raw}.pcap vlan.pcapng -; do
		assert_eq "$("$SXRC" trace -r "$file" <raw.pcap)" \
			"$(printf "  0.000000 $line" 192.0.2.1 192.0.2.2)" "$file"
	done
	assert_match "$("$SXRC" trace -r ipv6.pcap)" 'from 2001:db8::1 to 2001:db8::2 .* icrc ok'
}

test_bad_files() {
	captures
	head -c -10 exchange.pcap >cut.pcap
	: >empty.pcap
	assert_fails 'cannot open missing.pcap: No such file' "$SXRC" trace -r missing.pcap
	assert_fails 'as pcap or pcapng: unknown file format' "$SXRC" trace -r "$TOP/Makefile"
	assert_fails 'as pcap or pcapng: truncated' "$SXRC" trace -r empty.pcap
	assert_fails 'SEND_ONLY.*damaged after frame 1: truncated' "$SXRC" trace -r cut.pcap
	assert_fails 'frames of type 802.11' "$SXRC" trace -r wifi.pcap
	assert_fails 'no RoCEv2 packet .* in its 1 frames' "$SXRC" trace -r other.pcap
	assert_fails 'cannot write no/a.svg' "$SXRC" trace -r raw.pcap --svg no/a.svg
}

# decoded FILE JQ-FILTER
decoded() {
	"$SXRC" -j trace -r "$1.pcap" | jq -r "$2" | paste -sd '|'
}

test_bad_packets() {
	local length='its length does not suit its opcode'

	captures
	assert_eq "$(decoded flawed '.malformed // .icrc')" \
		"BAD|its opcode or version is unknown|$length|$length"
	assert_eq "$(decoded snapped '.malformed // "\(.bytes) \(.icrc)"')" \
		"100 unchecked|the capture's snapshot length cuts its headers short"
}

test_gso_batch() {
	captures
	assert_eq "$(decoded batch '"\(.opcode) \(.psn) \(.bytes) \(.icrc)"')" \
		'RC_SEND_FIRST 16777215 256 ok|RC_SEND_MIDDLE 0 256 ok|RC_SEND_LAST 1 9 ok'
}

test_diagram() {
	captures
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

# The dissector and the tool must read every XRC and RDM opcode alike.
test_dissector() {
	local numbers=(psn dest_qp dma_length msn src_qp base_psn) ours theirs
	local hex=(va rkey qkey cookie imm invalidate original nonce)

	captures
	ours=$("$SXRC" -j trace -r opcodes.pcap | jq -r --args '. as $p |
		[.opcode, .srq, $p[$ARGS.positional[]], if .bytes then "68656c6c6f" else "" end,
		 .icrc] | @tsv' "${numbers[@]}" "${hex[@]}")
	theirs=$(dissect opcodes -e _ws.col.Info -e sxrc.srqn "${numbers[@]/#/-esxrc.}" \
		"${hex[@]/#/-esxrc.}" -e sxrc.payload |
		sed -E 's/ [^\t]*//; s/0x0+/0x/g; /ATOMIC_WRITE/s/0{16}$//; s/$/\tok/')
	assert_eq "$(wc -l <<<"$ours")" 31
	assert_eq "$theirs" "$ours"
	assert_match "$ours" $'XRC_WRITE_ONLY\t658188\t7\t17\t4096\t\t\t\t0x1122334455667788\t0xaabbccdd'
	assert_match "$ours" $'RDM_SEND\t\t7\t17\t\t\t33\t99\t\t\t0x11223344\t0xc00c1e'

	assert_eq "$(dissect ethernet -e infiniband.bth.psn -e sxrc.psn)" $'7\t' 'an RC packet'
	assert_match "$(dissect flawed -e _ws.expert.message)" 'ends within its headers'
}
