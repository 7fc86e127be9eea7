# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The nodes of sxrc-run. Node N has the interface eth0, the address
# 192.0.2.(N+1) and the device sxrcN. Node 0 is the initial network namespace,
# the others are namespaces named nodeN, and a bridge joins them.

MAC_PREFIX=02:00:00:00:00

# Print the ip commands that tell node $1 of the others for good. ARP would suffer
# from a bad link as all packets do, and the RDMA core gives it just one second.
node_neighbours() {
	local n byte

	for ((n = 1; n <= OPT_NODES; n++)); do
		printf -v byte %02x "$n"
		((n == $1 + 1)) ||
			printf "neighbour add %s lladdr $MAC_PREFIX:$byte dev eth0\n" \
				"192.0.2.$n" "fe80::ff:fe00:$byte"
	done
}

node_create() {
	local n=$1 address=192.0.2.$(($1 + 1)) enter=() mac netem

	if ((n > 0)); then
		ip netns add "node$n"
		enter=(nsenter "--net=/run/netns/node$n")
	fi
	printf -v mac %s:%02x "$MAC_PREFIX" $((n + 1))
	"${enter[@]}" ip -batch - <<-END
		link add eth0 address $mac mtu 9000 type veth peer name port$n mtu 9000 netns switch
		address add $address/24 dev eth0
		link set lo up
		link set eth0 up
		$(node_neighbours "$n")
	END
	ip -netns switch link set "port$n" master switch up
	# Batches are split as they leave the node, so that the switch, where loss,
	# delay and capture happen, handles single packets.
	[[ -z $OPT_LOSS$OPT_DELAY$OPT_CAPTURE ]] ||
		"${enter[@]}" ethtool -K eth0 tx off >/dev/null
	netem="${OPT_LOSS:+ loss $OPT_LOSS%}${OPT_DELAY:+ delay ${OPT_DELAY}ms}"
	# shellcheck disable=SC2086 # netem holds several words
	[[ -z $netem ]] ||
		tc -netns switch qdisc add dev "port$n" root netem limit 100000 $netem
	echo "${OPT_LOSS:-0} ${OPT_DELAY:-0}" >"/run/nodes/$n.netem"
	node_add_device "$n" "${enter[@]}"
	[[ -z $OPT_HOSTS ]] || ((n == 0)) || node_make_host "$n"
}

# Give node $1 its device for itself, and its own copy of everything by which
# MPI and UCX would find that it can share memory with another node.
node_make_host() {
	local host=/run/nodes/$1.host

	rdma dev set "sxrc$1" netns "node$1"
	mkdir -p "$host/shm"
	chmod 1777 "$host/shm"
	echo "$(</proc/sys/kernel/random/uuid)" >"$host/boot_id"
	: >"$host/ipc"
	unshare "--ipc=$host/ipc" true
}

# node_add_device N [WRAPPER...]
node_add_device() {
	local address=192.0.2.$(($1 + 1))

	"${@:2}" rdma link add "sxrc$1" type sxrc netdev eth0
	wait_for_gid "sxrc$1" "$address"
	printf '%s\n' "SXRC_NODE=$1" "SXRC_DEVICE=sxrc$1" "SXRC_ADDRESS=$address" \
		"SXRC_GID_INDEX=$GID_INDEX" "SXRC_NODES=$OPT_NODES" >"/run/nodes/$1"
}

network_create() {
	local n

	modprobe -a sxrc ib_uverbs rdma_ucm
	mkdir /run/nodes
	if ((OPT_NODES == 1)); then
		ip -batch - <<-END
			link add eth0 mtu 9000 type dummy
			address add 192.0.2.1/24 dev eth0
			link set eth0 up
		END
		node_add_device 0
		return
	fi
	[[ -z $OPT_HOSTS ]] || rdma system set netns exclusive
	ip netns add switch
	ip -netns switch link add switch up type bridge mcast_snooping 0
	for ((n = 0; n < OPT_NODES; n++)); do
		node_create "$n"
	done
}

network_write_hosts() {
	local n

	rm -f /etc/hosts
	{
		echo '127.0.0.1 localhost'
		echo '::1 localhost'
		if [[ $OPT_BARE ]]; then
			echo '127.0.1.1 node0'
		else
			for ((n = 0; n < OPT_NODES; n++)); do
				echo "192.0.2.$((n + 1)) node$n"
			done
		fi
	} >/etc/hosts
}
