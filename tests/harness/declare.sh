# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What a test file may say at its top level, and the plan that follows from it.

declare -A TEST_TOPOLOGIES=([default]=one) TEST_LIMITS=([default]=60)
TEST_PROGRAMS=()

# declare_for TABLE VALUE [TEST...]
declare_for() {
	local -n table=$1
	local name names=("${@:3}")

	for name in "${names[@]:-default}"; do
		table["$name"]=$2
	done
}

# on 'TOPOLOGY...' [TEST...]: run these tests, or by default all in the file,
# once in each topology.
on() {
	declare_for TEST_TOPOLOGIES "$@"
}

# time_limit SECONDS [TEST...]
time_limit() {
	declare_for TEST_LIMITS "$@"
}

# cases PROGRAM [ARGUMENT...]: add a test for each case that the program lists.
cases() {
	TEST_PROGRAMS+=("$*")
}

# plan_add FILE KEY TOPOLOGIES COMMAND
plan_add() {
	local id topology limit=${TEST_LIMITS[$2]:-${TEST_LIMITS[default]}}

	for topology in ${TEST_TOPOLOGIES[$2]:-${3:-${TEST_TOPOLOGIES[default]}}}; do
		id=${1##*/}
		id=${id%.sh}/${2#test_}
		[[ $topology == none || $topology == host ]] || id+=@$topology
		echo "$id $1 $topology $((limit * ${TEST_TIME_FACTOR:-1})) $4"
	done
	PLANNED[$2]=1
}

# Print a line for each test in file $1: ID FILE TOPOLOGY LIMIT COMMAND...
plan_file() {
	local name program listing topologies
	local -A PLANNED=([default]=1)

	# shellcheck source=/dev/null
	. "$1"
	for name in $(compgen -A function test_); do
		plan_add "$1" "$name" '' "$name"
	done
	for program in "${TEST_PROGRAMS[@]}"; do
		listing=$($program --list) || die "$1: '$program --list' failed"
		[[ $listing ]] || die "$1: '$program --list' lists no cases"
		while read -r name topologies; do
			plan_add "$1" "$name" "$topologies" "$program $name"
		done <<<"$listing"
	done
	for name in "${!TEST_TOPOLOGIES[@]}" "${!TEST_LIMITS[@]}"; do
		[[ ${PLANNED[$name]-} ]] || die "$1 declares '$name', which is no test"
	done
}
