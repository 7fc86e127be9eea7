# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The guest suite's repetitive tests, at full length.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "${BASH_SOURCE[0]}")/../../programs/verbs/cycles.sh"

on 'one veth'
on one test_load_cycles
on veth test_connections test_floods
on 'veth+lossy veth+lossy+ipv6' test_loss
time_limit 3600

test_load_cycles() {
	leaves_nothing load_cycles "${CYCLES:-200}"
}

test_connections() {
	leaves_nothing verbs_churn "${CONNECTIONS:-10000}"
}

test_kills() {
	ROUNDS=${ROUNDS:-50} verbs_teardown killed
}

test_random() {
	export ROUNDS=${ROUNDS:-100}
	verbs_misuse scribbled_queues
	verbs_random
}

test_floods() {
	ROUNDS=${ROUNDS:-50} verbs_misuse endless_rnr packet_flood
}

test_loss() {
	single_packets
	verbs_transfers '*-rc*' '*-xrc*'
}
