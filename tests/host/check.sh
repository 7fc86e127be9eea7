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

PROFILE=$'hca_id:\tx\n\tmax_qp_wr:\t\t100\n\tdevice_cap_flags:\t0x1\n\tmax_sge:\t2\n'

# bad_profile REGEX LINE: that line follows a good profile, as its fifth.
bad_profile() {
	printf '%s%s\n' "$PROFILE" "$2" >card
	assert_status 2 "$SXRC" check --like card -- true
	assert_match "$OUTPUT" "^sxrc check: card:5: $1"
}

test_profiles() {
	local name

	for name in "$TOP"/provider/check/profiles/*; do
		assert_status 0 "$SXRC" check --like "$name" -- true
		assert_status 0 "$SXRC" check --like "${name##*/}" -- true
	done
	printf '\xef\xbb\xbf%s' "${PROFILE//$'\n'/$'\r\n>\xc2\xa0 '}" >pasted
	assert_status 0 "$SXRC" check --like pasted -- true

	bad_profile 'max_cqe is "4,096", which is not' 'max_cqe: 4,096'
	bad_profile 'max_qp_wr is given twice' 'max_qp_wr: 5'
	bad_profile 'a second device' 'hca_id: y'
	bad_profile 'sxrc.lack is not a setting' 'sxrc.lack: ud'
	bad_profile 'sxrc.lacks has "rc"; choose from uc ud' 'sxrc.lacks: ud, rc'
	bad_profile '"mine" is not a built-in' 'sxrc.least_of: mine'
	echo 'hca_id: x' >short
	assert_fails "short:1: .* 'ibv_devinfo -v'" "$SXRC" check --like short -- true
	iconv -t UTF-16 <<<"$PROFILE" >wide
	assert_fails 'UTF-16' "$SXRC" check --like wide -- true
	assert_fails 'built-in profiles are connectx3' "$SXRC" check --like connectx9 -- true
}
