# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Two guests, on different kernels, whose emulated NICs a Unix socket joins.

on host
time_limit 900

# boot ROLE KERNEL LISTEN LAST-BYTE-OF-MAC WORK [NIC]
boot() {
	exec sxrc-run --bare --kernel "$2" --timeout 0 \
		--qemu "-netdev stream,id=cable,server=$3,addr.type=unix,addr.path=cable" \
		--qemu "-object filter-dump,id=tap,netdev=cable,file=$1.pcap" \
		--qemu "-device ${6:-virtio-net-pci},netdev=cable,romfile=,mac=02:00:00:00:00:$4" \
		-- "$TOP/tests/slow/apps/lib/machine" "$1" "$5" &>"$TEST_DIR/$1.log"
}

stop_guests() {
	local guests

	mapfile -t guests < <(jobs -p)
	((${#guests[@]} == 0)) || kill "${guests[@]}" 2>/dev/null || true
	wait
	tail -n 30 "$TEST_DIR"/*.log
}

# on_two_guests WORK [CLIENT-NIC]
on_two_guests() {
	defer stop_guests
	boot server 6.12 on 01 "$1" &
	until [[ -S cable ]]; do
		kill -0 $! || fail "the server's guest did not start"
		sleep 0.2
	done
	boot client 6.1 off 02 "$@" &
	wait -n
	wait -n
	assert_match "$(<"$TEST_DIR/server.log")" 'the server has passed'
	assert_match "$(<"$TEST_DIR/client.log")" 'the client has passed'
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
