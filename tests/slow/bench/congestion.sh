# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Goodput through a slow switch, beside TCP and rxe. The guest's clock counts instructions,
# so the host's load does not matter. Each test writes its rows of the tables that
# 'make bench-congestion' prints, and fails if a row falls short of docs/congestion.md.

on none
time_limit 86400

declare -gA QUEUES=(
	[shallow]='tbf rate 20mbit burst 5k limit 32k'
	[deep]='tbf rate 20mbit burst 5k limit 256k'
	[reordering]='netem rate 20mbit delay 2ms reorder 5%'
	[lossy]='netem rate 20mbit delay 5ms loss 1%'
	[long]='netem rate 60mbit delay 25ms limit 10000'
)

use_link() {
	local words

	read -ra words <<<"${QUEUES[$1]}"
	switch_queue "${words[@]}"
	export BYTES=$((8 << 20))
	[[ $1 != long ]] || BYTES=$((32 << 20))
}

# Within one kernel, a packet in the switch's queue is still charged to its sender, which
# holds back as if the queue were its own. A wire ends that, and so does netem.
detach_hosts() {
	server tc qdisc add dev "$SERVER_IF" root netem delay 100us limit 100000
	client tc qdisc add dev "$CLIENT_IF" root netem delay 100us limit 100000
}

row() {
	local IFS='|'

	echo "|$*|" | sed 's/|/ | /g; s/^ //; s/ $//' | tee -a "$TEST_DIR/rows"
}

# holds 'AWK-CONDITION': note it if not, so that the other rows still run.
holds() {
	awk "BEGIN { exit !($1) }" || echo "$1" >>short
}

all_held() {
	[[ ! -e short ]] || fail "these do not hold: $(<short)"
}

tcp_goodput() {
	pair tcp:5201 iperf3 -s -1 -- iperf3 -c "$SERVER_ADDR" -t "${1:-4}" -O "${2:-2}" -f k
	awk '/receiver/ { printf "%.1f", $(NF - 2) / 1000 }' client.out
}

# load OPERATION QPS: set GOODPUT, and COST to the data packets sent for each one needed.
# ENDED is empty if it was too slow.
load() {
	local sender=CLIENT size=65536 before result

	[[ $1 != read ]] || sender=SERVER
	[[ $1 != read || $2 != 1 ]] || size=1048576
	[[ $1 != datagram ]] || size=1024
	before=$(packets_sent "$sender")
	exec {result}< <(exec verbs_load "$1" "$2" "$size" 2>&1)
	read -r -t "${PATIENCE:-60}" -u "$result" GOODPUT || kill $!
	ENDED=${GOODPUT:+yes}
	[[ $GOODPUT =~ ^[0-9.]+$ ]] || { echo "$*: ${GOODPUT:-too slow}" && GOODPUT=0; }
	COST=$(awk "BEGIN { printf \"%.2f\", ($(packets_sent "$sender") - $before) * 1024 / $BYTES }")
	# rxe crashes the kernel if a QP that is being destroyed cannot send its backlog soon.
	[[ $GOODPUT != 0 && $SERVER_DEV$CLIENT_DEV != *rxe* ]] || switch_queue pfifo
	wait $! || true
	exec {result}<&-
}

# Each cell is the worse of RC and XRC.
measure_link() {
	local tcp operation qps cells goodput cost

	switch_up sxrc sxrc
	use_link "$1"
	tcp=$(tcp_goodput)
	for operation in write send read; do
		cells=()
		for qps in 1 8 64; do
			XRC=0 load "$operation" "$qps"
			goodput=$GOODPUT cost=$COST
			XRC=1 load "$operation" "$qps"
			goodput=$(printf '%s\n' "$goodput" "$GOODPUT" | sort -n | head -n 1)
			cost=$(printf '%s\n' "$cost" "$COST" | sort -n | tail -n 1)
			holds "$goodput >= 0.85 * $tcp && $cost <= 1.15"
			cells+=("$goodput ($cost)")
		done
		row "$1" "$tcp" "${operation^^}" "${cells[@]}"
	done
	load datagram 8
	holds "$GOODPUT >= 0.85 * $tcp && $COST <= 1.15"
	row "$1" "$tcp" datagrams '' "$GOODPUT ($COST)" ''
	all_held
}

test_link_shallow() { measure_link shallow; }
test_link_deep() { measure_link deep; }
test_link_reordering() { measure_link reordering; }
test_link_lossy() { measure_link lossy; }
test_link_long() { measure_link long; }

test_sharing_incast() {
	local link host total jain

	switch_up sxrc{,,,,,,,,}
	for link in shallow deep; do
		use_link "$link"
		for host in {1..8}; do
			switch_client "$host"
			SECONDS_TO_RUN=9 verbs_load write 1 16384 >"host$host" &
			sleep 0.05
		done
		wait
		read -r total jain < <(awk '{ sum += $1; squares += $1 * $1 }
			END { printf "%.1f %.2f\n", sum, sum * sum / 8 / squares }' host?)
		holds "$total >= 0.85 * 20 && $jain >= 0.9"
		row "Eight hosts to one, $link queue" "$total together, Jain index $jain"
	done
	all_held
}

test_sharing_with_tcp() {
	local queue qps tcp rdma

	switch_up sxrc sxrc
	detach_hosts
	for queue in '32 KB queue' fq_codel; do
		use_link shallow
		[[ $queue != fq_codel ]] || tc -n switch qdisc add dev port0 parent 1:1 fq_codel
		for qps in 1 8; do
			SECONDS_TO_RUN=9 verbs_load write "$qps" 16384 >rdma &
			tcp=$(tcp_goodput 6 3)
			wait $!
			rdma=$(<rdma)
			holds "$tcp >= ($tcp + $rdma) / 4 && $rdma >= ($tcp + $rdma) / 4"
			row "$qps QPs beside TCP, $queue" "sxrc $rdma, TCP $tcp"
		done
	done
	all_held
}

# mean_load LINK RUNS OPERATION QPS: set GOODPUT to the mean of the runs that succeed
# within 20 s, or to zero unless most do.
mean_load() {
	local goodputs=()

	ENDED=yes
	while [[ $ENDED ]] && ((${#goodputs[@]} < $2)); do
		use_link "$1"
		BYTES=$((BYTES / 4)) PATIENCE=20 load "$3" "$4"
		goodputs+=("$GOODPUT")
	done
	echo "$SERVER_DEV, $CLIENT_DEV, $3 $4: ${goodputs[*]}"
	GOODPUT=$(printf '%s\n' "${goodputs[@]}" |
		awk '$1 { sum += $1; good++ } END { printf "%.1f", (2 * good > NR ? sum / good : 0) }')
}

compare_with_rxe() {
	local works=('write 1' 'write 8' 'read 1' 'read 8') ends work figures runs
	local -A goodput=()

	allow_kernel_log 'rxe[0-9]: qp#'
	for ends in 'rxe rxe' 'rxe sxrc' 'sxrc rxe'; do
		switch_up "${ends% *}" "${ends#* }"
		detach_hosts
		# What rxe gets depends much on which of its packets are lost.
		[[ $ends == *rxe ]] && runs=9 || runs=1
		for work in "${works[@]}"; do
			mean_load "$1" "$runs" "${work% *}" "${work#* }"
			goodput[$work]+=" $GOODPUT"
		done
		topology_remove
	done
	for work in "${works[@]}"; do
		read -ra figures <<<"${goodput[$work]}"
		holds "${figures[1]} >= 0.9 * ${figures[0]} && ${figures[2]} >= 0.9 * ${figures[0]}"
		row "$1" "${work^^}" "${figures[@]}"
	done
	all_held
}

test_rxe_shallow() { compare_with_rxe shallow; }
test_rxe_deep() { compare_with_rxe deep; }
test_rxe_reordering() { compare_with_rxe reordering; }
test_rxe_lossy() { compare_with_rxe lossy; }
test_rxe_long() { compare_with_rxe long; }
