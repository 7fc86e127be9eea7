# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Shared XRC targets. Cases that forge packets need an interface to send them to.
on 'one veth'
time_limit 120

test_targets() {
	if [[ $TOPOLOGY == one ]]; then
		verbs_xrc several_srqs srq_of_another_domain srq_unknown hand_over
	else
		verbs_xrc
	fi
}
