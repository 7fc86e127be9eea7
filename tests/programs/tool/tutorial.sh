# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Following the pages of docs/tutorial. A page's blocks are its diff, the commands that
# build it, and then pairs: a command, and words of its output.

. "$TOP/tests/programs/tool/lessons.sh"

# follow_tutorial FUNCTION: build each step as printed, and call it with each such pair.
follow_tutorial() {
	local page i

	ln -s "$TOP/docs" "$TOP/tools" .
	for page in docs/tutorial/[0-9]*.md; do
		read_blocks "$page"
		((${#BLOCKS[@]} >= 4)) || fail "$page runs nothing"
		assert_status 0 bash -ec "${BLOCKS[1]}"
		assert_eq "$OUTPUT" 'patching file hello.c' "what building $page prints"
		for ((i = 2; i < ${#BLOCKS[@]}; i += 2)); do
			"$1" "${BLOCKS[i]}" "${BLOCKS[i + 1]}"
		done
	done
}
