# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The sxrc tool's words.
on host

SXRC=$BUILD/bin/sxrc

test_help() {
	local command

	assert_status 0 "$SXRC" help
	assert_status 2 "$SXRC"
	for command in show set why xrc check fault inject trace doctor; do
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
		create fault add sxrc0 fail create
		ENOPE fault add sxrc0 fail create_qp error ENOPE
		opcode fault add sxrc0 fail create_qp opcode SEND
		all fault delete sxrc0 all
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
		--summary trace sxrc0 --summary
		--html trace -r file --html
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
	completes 'trace -r one.pcap --s' '--svg --summary'
	completes 'trace sxrc0 --html on' one.pcap
}
