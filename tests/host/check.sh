# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What sxrc check does without a device: its words, its status, and loading the checker.
on host

SXRC=$BUILD/bin/sxrc

test_status() {
	assert_status 7 "$SXRC" check -- sh -c 'exit 7'
	assert_eq "$OUTPUT" 'sxrc check: no process of sh opened an sxrc device'
	# shellcheck disable=SC2016 # the tool must pass the signal on
	assert_status 143 "$SXRC" check -- sh -c 'kill $PPID; exec sleep 10'
	assert_status 127 "$SXRC" check -- no-such-program
	assert_status 126 "$SXRC" check -- "$TOP/Makefile"
	TMPDIR=$PWD assert_status 0 "$SXRC" check -- printf '%s|' help 'a b' --seed
	assert_match "$OUTPUT" '^help\|a b\|--seed\|'
	assert_eq "$(find . -name 'sxrc-check.*')" '' 'the list of files left'
}

test_words() {
	assert_fails '"true" is not an option; the program follows "--"' "$SXRC" check true
	assert_fails 'a program is missing' "$SXRC" check --
	assert_fails '"x" is not a seed' "$SXRC" check --seed x -- true
	assert_fails 'cannot write no/file' "$SXRC" check --json no/file -- true
}

# load FOLDER VARIABLE...: load the provider that is there, with the checker on.
load() {
	assert_status 0 env LD_PRELOAD="$1/libsxrc.so.1" SXRC_CHECK=1 "${@:2}" true
}

test_loading() {
	load "$BUILD/lib"
	assert_eq "$OUTPUT" '' 'the output'
	load "$BUILD/lib" SXRC_CHECK_SEED=-1
	assert_match "$OUTPUT" 'SXRC_CHECK_SEED is "-1", not a number'
	load "$BUILD/lib" SXRC_CHECK_JSON=no/file
	assert_match "$OUTPUT" 'cannot write no/file'
	cp "$BUILD/lib/libsxrc.so.1" .
	load "$PWD"
	assert_match "$OUTPUT" 'the checker does not load: .*/sxrc/check.so'
}

test_every_finding_is_documented_and_tested() {
	local names name

	names=$(sed -n 's/^\t\[[A-Z_]*\]\t*= "\(.*\)",$/\1/p' "$TOP/provider/check/report.c")
	assert_match "$names" send-queue-full
	for name in $names; do
		grep -q "^| \`$name\` |" "$TOP/docs/check.md" || fail "$name is not in the docs"
		grep -q "expect_.*\"${name}[ \"]" "$TOP/tests/programs/check/findings.c" || fail "$name has no test"
	done
}
