# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Containers that share a device, VRFs, and priorities.
on none test_pods test_pods_in_exclusive_mode
on 'veth veth+ipv6' test_vrf
on veth test_strays test_priority test_slow_vlan test_groups_follow_their_interface
on veth+ipv6 test_own_interface
time_limit 120

# rping_works [OPTION...]: they are the client's.
# shellcheck disable=SC2120 # reverse_roles passes some
rping_works() {
	pair cm:7174 rping -s -a "$SERVER_ADDR" -V -C 3 -- rping -c -a "$SERVER_ADDR" -V -C 3 "$@"
}

# use_device END DEVICE
use_device() {
	local -n address=$1_ADDR

	wait_for_gid "$2" "$address"
	export "$1_DEV=$2" "$1_GID=$GID_INDEX"
}

# add_pod END NUMBER KIND...: a namespace with an interface on top of 'nic'.
add_pod() {
	local address=192.0.2.$2

	ip netns add "pod$2"
	ip link add net1 link nic netns "pod$2" type "${@:3}"
	ip -netns "pod$2" -batch - <<-END
		link set lo up
		address add $address/24 dev net1
		link set net1 up
	END
	export "$1_ADDR=$address" "$1_IF=net1" "$1_NETNS=/run/netns/pod$2"
}

add_host() {
	modprobe -a sxrc macvlan ipvlan
	ip link add nic mtu 9000 type dummy
	ip link set nic up
	rdma link add host type sxrc netdev nic
}

add_pods() {
	add_pod SERVER 1 "$@"
	add_pod CLIENT 2 "$@"
	resolve_neighbours
}

pods_talk() {
	use_device SERVER "$1"
	use_device CLIENT "$2"
	verbs_transfers mixed-xrc mixed-ud
	rping_works
}

has_no_pods() {
	[[ $(ibv_devinfo -v -d host) != *192.0.2.* ]]
}

host_has_received() {
	(($(counter host rx_send_requests) > $1))
}

test_pods() {
	local received

	add_host
	add_pods ipvlan mode l2
	pods_talk host host

	# The pods go while QPs of the host's device, and their routes, live on.
	ip link set lo up
	SERVER_NETNS=/proc/1/ns/net start_server tcp:18515 \
		ibv_rc_pingpong -d host -g "$SERVER_GID" -n 100000000 -e
	received=$(counter host rx_send_requests)
	ibv_rc_pingpong -d host -g "$CLIENT_GID" -n 100000000 -e localhost &>client.out &
	wait_until 20 host_has_received $((received + 100))
	ip -all netns delete
	wait_until 20 has_no_pods
	kill "$SERVER_PID" $! 2>/dev/null || true
	wait

	add_pods macvlan mode bridge
	pods_talk host host
	pair_hears_multicast

	server rdma link add own1 type sxrc netdev net1
	client rdma link add own2 type sxrc netdev net1
	pods_talk own1 own2
	# Two devices, and one address.
	CLIENT_ADDR=$SERVER_ADDR use_device CLIENT host
	verbs_transfers mixed-xrc

	rdma link delete host
	pods_talk own1 own2
}

# Each datagram must arrive once, although both pods' interfaces have joined.
pair_hears_multicast() {
	local before receiver

	before=$(counter host rx_send_requests)
	server timeout 30 stdbuf -oL mckey -m 239.1.2.3 -b "$SERVER_ADDR" -C 10 >group.out &
	receiver=$!
	wait_until 20 grep -q 'receiving data' group.out
	client mckey -m 239.1.2.3 -b "$CLIENT_ADDR" -C 10 -s >sender.out
	wait "$receiver"
	assert_eq $(($(counter host rx_send_requests) - before)) 10 'datagrams received'
}

# A device that the pods cannot see carries nothing of theirs.
test_pods_in_exclusive_mode() {
	exclusive_mode
	add_host
	add_pods macvlan mode bridge
	use_device SERVER host
	use_device CLIENT host
	assert_fails 'Cannot assign requested address' verbs_transfers mixed-xrc
	assert_match "$(sxrc why host)" 'its namespace cannot see the device'
	assert_eq "$(server ss -Hlun sport 4791)" '' 'sockets in a pod'
}

# The interface joins a VRF while it has a device, and leaves it again.
test_vrf() {
	modprobe vrf
	server sysctl -q net.ipv6.conf.all.keep_addr_on_down=1
	server ip -batch - <<-END
		link add storage up type vrf table 10
		link set $SERVER_IF master storage
		link add plain up type dummy
	END
	# This one keeps the namespace's own socket open beside the VRF's.
	server rdma link add plain type sxrc netdev plain
	carries_verbs_and_cm
	CLIENT_DEV=$SERVER_DEV CLIENT_GID=$SERVER_GID verbs_transfers mixed-xrc
	server sxrc set "$SERVER_DEV" loopback wire
	CLIENT_DEV=$SERVER_DEV CLIENT_GID=$SERVER_GID verbs_transfers mixed-xrc

	# A client in a VRF has to name its source address.
	reverse_roles rping_works -I "$SERVER_ADDR"

	server ip link delete storage
	carries_verbs_and_cm
}

carries_verbs_and_cm() {
	end_wait SERVER
	end_wait CLIENT
	resolve_neighbours
	verbs_transfers mixed-xrc mixed-ud
	rping_works
}

reverse_roles() {
	local addresses=("$SERVER_ADDR" "$CLIENT_ADDR") namespaces=("$SERVER_NETNS" "$CLIENT_NETNS")

	SERVER_ADDR=${addresses[1]} CLIENT_ADDR=${addresses[0]} \
		SERVER_NETNS=${namespaces[1]} CLIENT_NETNS=${namespaces[0]} "$@"
}

wrong_gids_are() {
	(($(counter "$SERVER_DEV" drop_wrong_gid) >= $1))
}

# The server's packets come in by an interface that has no device.
test_strays() {
	ip link add side netns server type veth peer name side netns client
	server ip link set side up
	server sysctl -q net.ipv4.conf.{all,side}.rp_filter=0
	client ip -batch - <<-END
		link set side up
		route add $SERVER_ADDR dev side
	END
	client rdma link delete "$CLIENT_DEV"
	client rdma link add "$CLIENT_DEV" type sxrc netdev side
	client ip address add "$CLIENT_ADDR/32" dev side
	server ip route add "$CLIENT_ADDR" dev side
	wait_for_gid "$CLIENT_DEV" "$CLIENT_ADDR"
	CLIENT_GID=$GID_INDEX verbs_transfers mixed-xrc &>stray.log &
	wait_until 20 wrong_gids_are 1
	assert_match "$(server sxrc why "$SERVER_DEV")" 'wrong-gid: .* the interface that it came in by'
}

# The egress map turns a priority into the tag's.
test_priority() {
	local end program n=0

	for end in SERVER CLIENT; do
		at_end "$end" ip -batch - <<-END
			link add tagged link eth$n type vlan id 7 egress-qos-map 3:5 ingress-qos-map 5:3
			address add 198.51.100.$((n + 1))/24 dev tagged
			link set tagged up
		END
		export "${end}_ADDR=198.51.100.$((++n))"
	done
	use_device SERVER "$SERVER_DEV"
	use_device CLIENT "$CLIENT_DEV"

	capture_start tagged
	for program in ibv_{rc,ud}_pingpong; do
		pair tcp:18515 "$program" -d "$SERVER_DEV" -g "$SERVER_GID" -l 3 -s 100 -n 5 \
			-- "$program" -d "$CLIENT_DEV" -g "$CLIENT_GID" -l 3 -s 100 -n 5 "$SERVER_ADDR"
	done
	capture_stop
	assert_match "$(tcpdump -enr tagged.pcap udp or vlan and udp 2>/dev/null |
		grep -o 'vlan 7, p .' | sort | uniq -c)" '^ *[2-9][0-9] vlan 7, p 5$'
}

# A better route through another interface is not for this GID.
test_own_interface() {
	client ip -batch - <<-END
		link add side up type dummy
		route add $SERVER_ADDR dev side
	END
	verbs_transfers mixed-xrc
}

# A full queue holds back only the QPs that send through it.
test_slow_vlan() {
	client ip -batch - <<-END
		link add slow link $CLIENT_IF up type vlan id 7
		address add 198.51.100.2/24 dev slow
		neighbour add 198.51.100.1 lladdr 02:00:00:00:00:01 dev slow
	END
	client tc qdisc add dev slow root tbf rate 8kbit burst 10k limit 64m
	wait_for_gid "$CLIENT_DEV" 198.51.100.2
	CLIENT_SLOW_GID=$GID_INDEX verbs_schedule full_link
}

is_member() {
	[[ $(server ip maddress show dev "$SERVER_IF") == *239.1.2.3* ]]
}

# Joining a VRF replaces the interface. The membership must survive that, and still end.
test_groups_follow_their_interface() {
	modprobe vrf
	start_group_member
	server ip link add storage up type vrf table 10
	server ip link set "$SERVER_IF" master storage
	is_member
	server ip link set "$SERVER_IF" mtu 8000
	is_member
	kill $!
	wait $! || true
	assert_status 1 is_member
}

start_group_member() {
	nsenter --net="$SERVER_NETNS" stdbuf -oL mckey -m 239.1.2.3 -b "$SERVER_ADDR" >group.out &
	wait_until 20 grep -q 'receiving data' group.out
}
