# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Packets cross the network stack together, in both directions, with every byte checked.

on 'veth+mtu=1500 veth+mtu=1500+ipv6'
on veth+mtu=1500 test_firewall_marks_every_packet
on veth+mtu=1500+rxe=client test_single_packets_are_merged

export BYTES=$((1 << 20))
PACKETS=1024

# assert_batched OPERATION END STATISTIC: it passes that point of END's stack in batches.
assert_batched() {
	local trips

	trips=$((-$(stack_trips "$2" "$3")))
	verbs_load "$1" 1 65536
	trips=$((trips + $(stack_trips "$2" "$3")))
	((trips < PACKETS / 4)) || fail "$PACKETS packets made $trips trips ($*)"
	assert_eq "$(counter "$SERVER_DEV" drop_icrc)" 0 'bad ICRCs'
}

test_veth_and_card() {
	assert_batched write server InDelivers
	behave_like_a_card
	assert_batched write client OutRequests
	assert_batched read client InDelivers
}

test_single_packets_are_merged() {
	behave_like_a_card
	# A card's interrupt comes late enough to find several packets.
	server sh -c "echo 20000000 >/sys/class/net/$SERVER_IF/gro_flush_timeout"
	assert_batched write server InDelivers
}

test_firewall_marks_every_packet() {
	single_packets
	client nft 'table ip t { chain c { type filter hook output priority 0; ip dscp set 26; }; }'
	server nft 'table ip t { chain c { type filter hook input priority 0; ip dscp 26 counter; }; }'
	assert_batched write client OutRequests
	assert_match "$(server nft list ruleset)" 'counter packets 1[0-9]{3} '
}
