# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Assertions and verdicts, for tests in the guest and on the host.

EXIT_SKIP=77

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

skip() {
	echo "$*" >"$TEST_DIR/skipped"
	exit "$EXIT_SKIP"
}

# assert_eq ACTUAL EXPECTED [WHAT]
assert_eq() {
	[[ $1 == "$2" ]] || fail "${3:-value} is '$1', expected '$2'"
}

# assert_match TEXT REGEX
assert_match() {
	[[ $1 =~ $2 ]] || fail "no match for '$2' in: $1"
}

# assert_status STATUS COMMAND...: also leaves both its streams in OUTPUT.
assert_status() {
	local status=0

	OUTPUT=$("${@:2}" 2>&1) || status=$?
	echo "$OUTPUT"
	assert_eq "$status" "$1" "the status of '${*:2}'"
}

# assert_fails REGEX COMMAND...: it must fail, with output that matches.
assert_fails() {
	! OUTPUT=$("${@:2}" 2>&1) || fail "'${*:2}' succeeded: $OUTPUT"
	assert_match "$OUTPUT" "$1"
}

# queue_command FILE COMMAND...
queue_command() {
	local line

	printf -v line '%q ' "${@:2}"
	echo "$line" >>"$1"
}

# defer COMMAND...: run it when the test has ended, however it ends.
defer() {
	queue_command "$SCRATCH/.deferred" "$@"
}

run_deferred() {
	local lines i status=0

	[[ -e $SCRATCH/.deferred ]] || return 0
	mapfile -t lines <"$SCRATCH/.deferred"
	for ((i = ${#lines[@]} - 1; i >= 0; i--)); do
		eval "${lines[i]}" || { echo "FAILED: deferred ${lines[i]}"; status=1; }
	done
	return "$status"
}

# Load test file $1 and make any failing command end this shell, saying where.
enter_test() {
	set -Eeuo pipefail
	shopt -s inherit_errexit
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
	# shellcheck source=/dev/null
	. "$1"
}
