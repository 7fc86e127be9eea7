# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The commands of the lessons and the tutorial whole, each booting its own guest.

. "$TOP/tests/programs/tool/tutorial.sh"

on host
time_limit 900

test_diagrams() {
	local page

	ln -s "$TOP/tools" .
	for page in "${LESSONS[@]}"; do
		read_lesson "$page"
		eval "${BLOCKS[0]}"
	done
	compare_diagrams
}

test_answers() {
	local page

	ln -s "$TOP/tools" .
	for page in "${LESSONS[@]}"; do
		read_lesson "$page"
		check_answer "${BLOCKS[1]}"
	done
}

# run_step COMMAND WORDS: the checker must have a finding only where the page shows one.
run_step() {
	local lines status=0

	[[ $2 != sxrc-check:* ]] || status=122
	mapfile -t lines <<<"$2"
	assert_status "$status" bash -c "$1"
	assert_in_order "$OUTPUT" "${lines[@]}"
}

test_tutorial() {
	follow_tutorial run_step
}
