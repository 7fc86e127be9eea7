# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Programs and peers that misbehave.
on 'one veth'
time_limit 120

test_queues_and_floods() {
	if [[ $TOPOLOGY == one ]]; then
		verbs_misuse scribbled_queues corrupt_index new_queues_are_zero endless_rnr
	else
		verbs_misuse 'scribbled_queues-*rc' packet_flood
	fi
	verbs_random
}

# Timers that are behind leave their work to a worker, and do not hold up the softirq.
on one test_timer_backlog
test_timer_backlog() {
	local tracing=/sys/kernel/tracing turns

	echo >"$tracing/trace"
	defer truncate -s 0 "$tracing/set_event"
	echo 'irq:softirq_entry sxrc:sxrc_timer' >"$tracing/set_event"
	verbs_misuse timer_crowd
	: >"$tracing/set_event"
	# The fields are task, CPU and flags, the third of which is the context.
	turns=$(awk '/softirq_entry/ { n[$2] = 0 }
		/sxrc_timer/ && $3 ~ /^..s/ && ++n[$2] > most { most = n[$2] }
		END { print most + 0 }' "$tracing/trace")
	echo "at most $turns time-outs in one softirq"
	((turns >= 1 && turns <= 64))
}
