# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Hosts on a bridge with MTU 1500, whose ports can be made slow.

# switch_host NUMBER TYPE: host 0 is the server. rxe works only in the initial namespace.
switch_host() {
	local role=CLIENT namespace=host$1

	(($1)) || role=SERVER
	[[ $2 != rxe ]] || namespace=
	end_describe "$role" "$1" "$2" "$namespace"
	ip -batch - <<-END
		${namespace:+netns add $namespace}
		link add eth$1 netns ${namespace:-1} gso_max_segs 1 type veth peer name port$1 netns switch
	END
	ip -n switch link set "port$1" master switch up
	[[ $namespace ]] || echo 1 >"/proc/sys/net/ipv4/conf/eth$1/accept_local"
	[[ $namespace ]] || echo 1 >"/proc/sys/net/ipv4/conf/eth$1/arp_ignore"
	end_create "$role" "$2"
	end_wait "$role"
	(($1 == 0)) || resolve_neighbours
}

# switch_up SERVER-TYPE CLIENT-TYPE...: the last host is the client.
switch_up() {
	local ipv6='' mtu=1500 type

	export TOPOLOGY=switch
	SWITCH_HOSTS=0
	[[ " $* " != *' sxrc '* ]] || modprobe sxrc
	ip netns add switch
	ip -n switch link add switch up type bridge
	for type; do
		switch_host $((SWITCH_HOSTS++)) "$type"
	done
}

# switch_client NUMBER: make that sxrc host the client.
switch_client() {
	local ipv6=''

	end_describe CLIENT "$1" sxrc "host$1"
}

# switch_queue QDISC...: what every port sends through.
switch_queue() {
	local port

	expect_retransmissions
	for ((port = 0; port < SWITCH_HOSTS; port++)); do
		tc -n switch qdisc delete dev "port$port" root 2>/dev/null || true
		tc -n switch qdisc add dev "port$port" root handle 1: "$@"
	done
}

# packets_sent SERVER|CLIENT: by that end's interface.
packets_sent() {
	local interface=$1_IF

	at_end "$1" cat "/sys/class/net/${!interface}/statistics/tx_packets"
}
