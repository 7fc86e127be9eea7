# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Lossy networks for kernel users.

# Two devices on a veth pair, both in the initial namespace, which is the only one
# that RDS and iSER know. Rules keep the kernel from short-cutting to the server.
# shellcheck disable=SC2034 # the harness reads these
veth_in_one_namespace() {
	local ipv6='' mtu=1500 end

	TOPOLOGY=veth
	modprobe sxrc
	ip link add eth0 type veth peer name eth1
	sysctl -q net.ipv4.conf.eth{0,1}.accept_local=1
	end_describe SERVER 0 sxrc ''
	end_describe CLIENT 1 sxrc ''
	for end in SERVER CLIENT; do
		end_create "$end" sxrc
	done
	for end in SERVER CLIENT; do
		end_wait "$end"
	done

	ip route add "$SERVER_ADDR" dev "$CLIENT_IF" src "$CLIENT_ADDR" table 1
	add_rule preference 1 iif "$SERVER_IF" lookup local
	add_rule preference 2 lookup 1
	add_rule preference 3 lookup local
	ip rule delete preference 0
	defer ip rule add preference 0 lookup local
	resolve_neighbours
}

add_rule() {
	ip rule add "$@"
	defer ip rule delete "$@"
}

lose_packets() {
	single_packets
	netem loss 2%
}

# assert_recovered DEVICE...: each sent requests again, or answered some again.
assert_recovered() {
	local device

	for device; do
		(($(counter "$device" retransmitted_packets) +
			$(counter "$device" duplicate_request) > 0)) || fail "$device repeated nothing"
	done
}
