# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Reliable datagrams, through tests/programs/verbs/rdm.c.
on 'one veth'
on 'one veth+ipv6' test_basics
on veth test_dead_peer_under_loss
time_limit 180

test_basics() {
	verbs_rdm lengths creation errors_leave_it_usable full_table shown_by_rdma
}

test_thousand_peers() {
	verbs_rdm thousand_peers
}

test_dead_peer_under_loss() {
	netem loss 10%
	verbs_rdm dead_peer
	(($(counter "$CLIENT_DEV" retransmitted_packets) > 0))
	(($(counter "$SERVER_DEV" retransmitted_packets) > 0))
	assert_eq "$(counter "$CLIENT_DEV" req_cqe_error)" 10 'failed sends'
}
