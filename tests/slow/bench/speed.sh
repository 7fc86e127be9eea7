# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Measurements, not tests: each appends 'LINK FIGURE DRIVER VALUE' lines to its
# samples file, and tests/slow/bench/report takes the medians.

. "$TOP/tests/slow/bench/figures"

on none
time_limit 1800

SCALE_RUNS=3

# netem would drop whole batches. Segment on the way out, and drop on the way in.
lossy_link() {
	local end interface

	for end in SERVER CLIENT; do
		interface=${end}_IF
		at_end "$end" ethtool -K "${!interface}" tx-udp-segmentation off tx-gso-list off
		at_end "$end" tc -batch - <<-END
			qdisc add dev ${!interface} clsact
			filter add dev ${!interface} ingress protocol ip u32 match ip dport 4791 0xffff \
				action pass random netrand drop 100
		END
	done
	both_transports write-loss 4 200 ib_write_bw -s 65536 -N
}

# with_each_driver LINK FUNCTION: they take turns, as a shared host's speed drifts.
with_each_driver() {
	local run

	LINK=$1
	for ((run = 0; run < RUNS; run++)); do
		for DEVICE_TYPE in rxe sxrc; do
			topology "$LINK"
			"$2"
			topology_remove
		done
	done
}

test_one() {
	# rxe says this about a dummy interface.
	expect_kernel_log 'speed is unknown'
	with_each_driver one clean_link
}

test_veth() {
	with_each_driver veth clean_link
}

test_loss() {
	with_each_driver veth lossy_link
}

test_limits() {
	local run

	topology veth
	for ((run = 0; run < RUNS; run++)); do
		LINK=one sample write limit "$(bench_scale memcpy)"
		pair tcp:5201 iperf3 -s -1 -- iperf3 -c "$SERVER_ADDR" -t 2 -l 64K -f M
		LINK=veth sample write limit "$(awk '/receiver/ { print $(NF - 2) }' client.out)"
	done
}

# scale FIGURE ARGUMENT...
scale() {
	local run

	for ((run = 0; run < SCALE_RUNS; run++)); do
		sample "$1" sxrc "$(bench_scale "${@:2}")"
	done
}

test_scale() {
	local n

	for LINK in veth one; do
		topology "$LINK"
		for n in 1 100 10000; do
			scale "qps-$n" qps "$n"
		done
		[[ $LINK == one ]] || topology_remove
	done
	scale idle-qp idle
	for n in 1 16 256 1024; do
		scale "register-$n" register "$n"
	done
	for n in 2 8 32; do
		scale "mesh-rc-$n" mesh-rc "$n"
		scale "mesh-xrc-$n" mesh-xrc "$n"
	done
}
