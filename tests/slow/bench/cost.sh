# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Instructions for each message, in a guest whose clock counts them. Each test writes
# its rows of the table that 'make cost' prints.

on none
time_limit 86400

declare -gA TITLES=(
	[ping-pong]='64 B ping-pong'
	[stream]='stream of 64 B writes'
	[write]='64 KiB write'
	[read]='64 KiB read'
)

print_row() {
	awk -v title="$1" -v sxrc="$2" -v rxe="$3" -v tcp="$4" 'BEGIN {
		printf "| %s | %d | %d | %s | %.1f× |\n", title, sxrc, rxe, tcp, rxe / sxrc }'
}

# count LINK TOPOLOGY PREPARATION WORK...
count() {
	local -A cost=()
	local work

	for DEVICE_TYPE in rxe sxrc; do
		topology "$2"
		"$3"
		for work in "${@:4}"; do
			cost[$DEVICE_TYPE $work]=$(bench_cost "$work")
			[[ $DEVICE_TYPE == sxrc && $2 != one && $work == @(ping-pong|write) ]] || continue
			cost[tcp $work]=$(bench_cost "tcp-$work")
		done
		topology_remove
	done
	for work in "${@:4}"; do
		print_row "$1, ${TITLES[$work]}" "${cost[sxrc $work]}" "${cost[rxe $work]}" \
			"${cost[tcp $work]-}"
	done >"$TEST_DIR/rows"
}

test_one() {
	allow_kernel_log 'speed is unknown'
	count 'One device' one true ping-pong stream write read
}

# With its pages present, a region on demand may cost 1.3 times what a pinned one does.
test_on_demand() {
	local link pinned cost

	for link in one veth; do
		topology "$link"
		pinned=$(bench_cost write)
		cost=$(PAGING=2 bench_cost write)
		echo "$link: $pinned pinned, $cost on demand"
		((cost * 10 <= pinned * 13)) || fail "on demand, a write costs $cost and not $pinned"
		topology_remove
	done
}

test_veth() {
	count veth veth true ping-pong stream write read
}

test_wire_like_a_card() {
	count Card veth+mtu=1500 behave_like_a_card write read
}

# The clock also counts the time for which a verb sleeps.
test_with_many_objects() {
	local titles=('Register and deregister' 'Connect and destroy a QP' 'Exit with a region and a QP')
	local objects i rxe sxrc

	allow_kernel_log 'speed is unknown'
	for DEVICE_TYPE in rxe sxrc; do
		topology one
		for objects in 1000 10000; do
			bench_control "$objects" >"$DEVICE_TYPE-$objects"
		done
		topology_remove
	done
	for objects in 1000 10000; do
		read -ra rxe <"rxe-$objects"
		read -ra sxrc <"sxrc-$objects"
		for i in 0 1 2; do
			print_row "${titles[i]}, each of $objects" "${sxrc[i]}" "${rxe[i]}" ''
		done
	done >"$TEST_DIR/rows"
}
