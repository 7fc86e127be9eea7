# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Two guests, on different kernels, whose emulated NICs Unix sockets join.

on host
time_limit 900

QUEUES=4

# boot ROLE KERNEL LAST-BYTE-OF-MAC WORK NIC CABLE: CABLE is QEMU's options for a netdev.
boot() {
	exec sxrc-run --bare --kernel "$2" --timeout 0 --cpus "${CPUS:-2}" --qemu "$6" \
		--qemu "-device $5,netdev=cable,romfile=,mac=02:00:00:00:00:$3" \
		-- "$TOP/tests/slow/apps/lib/machine" "$1" "$4" &>"$TEST_DIR/$1.log"
}

# plain_cable ROLE LISTEN
plain_cable() {
	echo "-netdev stream,id=cable,server=$2,addr.type=unix,addr.path=cable" \
		"-object filter-dump,id=tap,netdev=cable,file=$1.pcap"
}

cable_with_queues() {
	echo "-chardev socket,id=port,path=$1.port" \
		"-netdev vhost-user,id=cable,chardev=port,queues=$QUEUES"
}

stop_guests() {
	local guests

	mapfile -t guests < <(jobs -p)
	((${#guests[@]} == 0)) || kill "${guests[@]}" 2>/dev/null || true
	wait
	tail -n 30 "$TEST_DIR"/*.log
}

# The latest job is to make it.
await_socket() {
	until [[ -S $1 ]]; do
		kill -0 $! || fail "nothing listens on $1"
		sleep 0.2
	done
}

# await_guests PROCESS PROCESS: fail as soon as either does.
await_guests() {
	local first guest

	wait -n -p first "$@"
	for guest; do
		[[ $guest == "$first" ]] || wait "$guest"
	done
	assert_match "$(<"$TEST_DIR/server.log")" 'the server has passed'
	assert_match "$(<"$TEST_DIR/client.log")" 'the client has passed'
}

# on_two_guests WORK [CLIENT-NIC]
on_two_guests() {
	local server

	defer stop_guests
	boot server 6.12 01 "$1" virtio-net-pci "$(plain_cable server on)" &
	server=$!
	await_socket cable
	boot client 6.1 02 "$1" "${2:-virtio-net-pci}" "$(plain_cable client off)" &
	await_guests "$server" $!
}

test_two_guests() {
	on_two_guests programs
}

# RDS, SMC-R, SRP and iSER, with loss.
test_kernel_users() {
	on_two_guests kernel_users
}

# What a card puts on the cable is plain RoCEv2, whatever it offloads.
test_cable() {
	on_two_guests offloads e1000e
	/usr/bin/python3 "$TOP/tests/guest/stock/check_capture.py" server.pcap --opcodes a1 b1
}

# QEMU's own cable has one queue. DPDK's joins each queue to the same one of the other guest.
test_several_queues() {
	# Without KVM, QEMU 7.2 crashes if a vhost-user card has MSI-X vectors.
	local nic=virtio-net-pci,mq=on,vectors=0,rx_queue_size=1024
	local CPUS=$QUEUES server capture

	defer stop_guests
	RUNTIME_DIRECTORY=$PWD nice -n 19 dpdk-testpmd --lcores '(0-1)@(0-1)' --no-huge -m 256 \
		--no-pci --no-shconf --no-telemetry \
		--vdev "net_vhost0,iface=server.port,queues=$QUEUES" \
		--vdev "net_vhost1,iface=client.port,queues=$QUEUES" \
		-- --rxq "$QUEUES" --txq "$QUEUES" --total-num-mbufs 16384 --stats-period 3600 \
		&>"$TEST_DIR/cable.log" &
	await_socket client.port
	boot server 6.12 01 queues "$nic" "$(cable_with_queues server)" &
	server=$!
	boot client 6.1 02 queues "$nic" "$(cable_with_queues client)" &
	await_guests "$server" $!
	for capture in offloads-{on,off}.pcap; do
		/usr/bin/python3 "$TOP/tests/guest/stock/check_capture.py" "$capture" --opcodes a1 b1
	done
}
