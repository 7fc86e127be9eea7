# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034 # the tests use these variables
#
# Reading the pages of docs/lessons, and holding their commands to what they say.

LESSONS=("$TOP"/docs/lessons/[0-9]*.md)
IN_A_GUEST='tools/run/sxrc-run -- '

# read_blocks PAGE: set BLOCKS to its blocks of code.
read_blocks() {
	local line lines inside='' block

	BLOCKS=()
	mapfile -t lines <"$1"
	for line in "${lines[@]}"; do
		case $inside$line in
		'```'*) inside=1 block= ;;
		'1```') inside='' && BLOCKS+=("${block%$'\n'}") ;;
		*) block+=$line$'\n' ;;
		esac
	done
}

# read_lesson PAGE: its blocks are its command, its question's command, and lines of the answer.
read_lesson() {
	read_blocks "$1"
	assert_eq "${#BLOCKS[@]}" 3 "the number of blocks in $1"
}

# check_answer COMMAND: its output must have the answer's lines in their order. If the last of
# them is sxrc_lesson's complaint, it must fail with that, and otherwise succeed.
check_answer() {
	local lines output status=0

	mapfile -t lines <<<"${BLOCKS[2]}"
	eval "$1" >answer.txt 2>complaint.txt || status=$?
	output=$(<answer.txt)
	echo "$output"
	if [[ ${lines[-1]} == sxrc_lesson:* ]]; then
		[[ $status == 1 && $(<complaint.txt) == *"${lines[-1]}"* ]] ||
			fail "'$1' did not fail with '${lines[-1]}'"
		unset 'lines[-1]'
	elif ((status)); then
		fail "'$1' ended with status $status: $(<complaint.txt)"
	fi
	assert_in_order "$output" "${lines[@]}"
}

# assert_in_order TEXT WORDS...
assert_in_order() {
	local words rest=$1

	for words in "${@:2}"; do
		[[ $rest =~ "$words"(.*) ]] || fail "the output does not go on to '$words'"
		rest=${BASH_REMATCH[1]}
	done
}

# The diagrams in this folder must say the same as the pages'.
compare_diagrams() {
	local svg

	for svg in "$TOP"/docs/lessons/*.svg; do
		assert_eq "$(titles "${svg##*/}")" "$(titles "$svg")" "${svg##*/}"
	done
}

# titles SVG: its bold words. On a slow machine a time-out may come before a probe.
titles() {
	grep -o '[^>]*</tspan>' "$1" | sed 's/ACK time-out/no ACK yet: probe/'
}
