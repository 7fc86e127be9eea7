# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What a test file may say at its top level, and the plan that follows from it.

declare -A TEST_TOPOLOGIES=([default]=one) TEST_LIMITS=([default]=60)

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

# plan_add FILE TEST
plan_add() {
	local id topology limit=${TEST_LIMITS[$2]:-${TEST_LIMITS[default]}}

	for topology in ${TEST_TOPOLOGIES[$2]:-${TEST_TOPOLOGIES[default]}}; do
		id=${1##*/}
		id=${id%.sh}/${2#test_}
		[[ $topology == none || $topology == host ]] || id+=@$topology
		echo "$id $topology $((limit * ${TEST_TIME_FACTOR:-1})) $2 $1"
	done
	PLANNED[$2]=1
}

# Print a line for each test in file $1: ID TOPOLOGY LIMIT FUNCTION FILE
plan_file() {
	local name
	local -A PLANNED=([default]=1)

	# shellcheck source=/dev/null
	. "$1"
	for name in $(compgen -A function test_); do
		plan_add "$1" "$name"
	done
	for name in "${!TEST_TOPOLOGIES[@]}" "${!TEST_LIMITS[@]}"; do
		[[ ${PLANNED[$name]-} ]] || die "$1 declares '$name', which is no test"
	done
}
