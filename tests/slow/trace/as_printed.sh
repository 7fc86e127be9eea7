# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The lessons' commands whole, each booting its own guest. guest/lessons.sh shares one.

. "$TOP/tests/programs/tool/lessons.sh"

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
