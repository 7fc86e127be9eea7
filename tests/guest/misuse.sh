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
