# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Namespaces, users and control groups.
on veth
on none test_exclusive
time_limit 120

remove_group() {
	[[ ! -d /sys/fs/cgroup/verbs ]] || rmdir /sys/fs/cgroup/verbs
}

# A namespace with the server's address, a device, and no way out.
add_twin() {
	ip netns add twin
	ip -netns twin -batch - <<-END
		link set lo up
		link add eth0 type dummy
		address add $SERVER_ADDR/24 dev eth0
		link set eth0 up
	END
	ip netns exec twin rdma link add twin type sxrc netdev eth0
	wait_for_gid twin "$SERVER_ADDR"
	export TWIN_DEV=twin TWIN_GID=$GID_INDEX
}

test_shared() {
	add_twin
	defer remove_group
	verbs_containers
}

test_exclusive() {
	exclusive_mode
	topology veth
	add_twin
	verbs_containers isolation
	rdma dev set twin netns twin
	rdma dev set "$SERVER_DEV" netns server
	rdma dev set "$CLIENT_DEV" netns client
	assert_eq "$(rdma dev show)" '' 'the devices of the initial namespace'
	assert_match "$(server rdma dev show)" "^[0-9]+: $SERVER_DEV: [^"$'\n'"]*$"
	pair tcp:18515 ibv_rc_pingpong -d "$SERVER_DEV" -g "$SERVER_GID" -c -n 20 \
		-- ibv_rc_pingpong -d "$CLIENT_DEV" -g "$CLIENT_GID" -c -n 20 "$SERVER_ADDR"
}
