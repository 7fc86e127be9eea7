# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Tools that describe a device from sysfs.

# The core shows a port's counters only in the initial namespace.
on veth+init

test_node_exporter() {
	local label="device=\"$SERVER_DEV\"" port metrics line

	port="{$label,port=\"1\"}"
	pair tcp:18515 ibv_rc_pingpong -d "$SERVER_DEV" -g "$SERVER_GID" -n 10 \
		-- ibv_rc_pingpong -d "$CLIENT_DEV" -g "$CLIENT_GID" -n 10 "$SERVER_ADDR"
	start_server tcp:9100 prometheus-node-exporter --web.listen-address=127.0.0.1:9100
	metrics=$(busybox wget -qO- http://127.0.0.1:9100/metrics | grep infiniband)
	for line in 'node_scrape_collector_success{collector="infiniband"} 1' \
		"node_infiniband_info{board_id=\"sxrc\",$label,firmware_version=\"$(
			<"/sys/class/infiniband/$SERVER_DEV/fw_ver")\",hca_type=\"sxrc\"} 1" \
		"node_infiniband_state_id$port 4" \
		"node_infiniband_rate_bytes_per_second$port 1.25e+09" \
		"node_infiniband_port_packets_received_total$port $(counter "$SERVER_DEV" rx_packets)" \
		"node_infiniband_port_data_received_bytes_total$port $(counter "$SERVER_DEV" rx_bytes)"; do
		grep -qxF "$line" <<<"$metrics" || fail "no '$line' in: $metrics"
	done
}

# Two veths of 10 Gbit/s each.
on none test_bond
test_bond() {
	local member

	modprobe -a sxrc bonding
	defer rmmod bonding
	ip link add bond address 02:00:00:00:00:01 type bond
	for member in 0 1; do
		ip link add "eth$member" type veth peer name "peer$member"
		ip link set "eth$member" master bond
		ip link set "peer$member" up
	done
	ip link set bond up
	rdma link add sxrc0 type sxrc netdev bond
	wait_until 20 port_is_active sxrc0

	assert_status 0 ibstat sxrc0
	assert_match "$OUTPUT" 'CA type: sxrc.*Firmware version: [1-9].*Hardware version: 0'
	assert_match "$OUTPUT" 'State: Active.*LinkUp.*Rate: 20[^0-9].*Link layer: Ethernet'
	assert_status 0 ibv_devinfo -v -d sxrc0
	assert_match "$OUTPUT" 'board_id:\s+sxrc.*active_width:\s+4X.*active_speed:\s+5.0 Gbps'
}
