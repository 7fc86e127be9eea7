# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Doorbells that bring no work do not keep another CPU's run going. This needs
# kprobes, which the debug kernel lacks.

TRACING=/sys/kernel/tracing

remove_probes() {
	echo '!stacktrace' >"$TRACING/events/kprobes/turn/trigger"
	: >"$TRACING/set_event"
	: >"$TRACING/kprobe_events"
}

test_empty() {
	local turns

	printf '%s\n' 'p:turn sxrc_engine_produce' 'p:doorbell sxrc_qp_doorbell' \
		>"$TRACING/kprobe_events"
	defer remove_probes
	# This makes a turn so slow that the other CPU rings during each.
	echo stacktrace >"$TRACING/events/kprobes/turn/trigger"
	echo >"$TRACING/trace"
	echo 'kprobes:turn kprobes:doorbell workqueue:workqueue_execute_start' >"$TRACING/set_event"
	verbs_races empty_doorbells
	: >"$TRACING/set_event"
	# A doorbell or a worker begins a run. The second field is the CPU.
	turns=$(grep -E ': (turn|doorbell|workqueue_execute_start):' "$TRACING/trace" |
		awk '!/turn:/ { n[$2] = 0 } /turn:/ && ++n[$2] > most { most = n[$2] }
			END { print most + 0 }')
	echo "at most $turns turns in one run"
	((turns >= 2 && turns <= 300))
}
