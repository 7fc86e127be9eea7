# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# RDS and SMC-R.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/slow/apps/lib/evidence.sh"
. "$TOP/tests/slow/apps/lib/loss.sh"
. "$TOP/tests/slow/apps/lib/sockets.sh"

time_limit 120

test_rds_on_one_device() {
	rds_both_ends
}

on none test_rds_with_loss
test_rds_with_loss() {
	veth_in_one_namespace
	lose_packets
	rds_both_ends
	assert_recovered "$SERVER_DEV" "$CLIENT_DEV"
}

smc_both_ends() {
	pair tcp:4000 smc_exchange -- smc_exchange "$SERVER_ADDR"
}

test_smc_on_one_device() {
	smc_load
	# SMC picks a device by the route's interface, which for a local address is lo.
	smc_setup pnet LOCAL lo "$SERVER_DEV"
	# Without a user EID it works too, over TCP.
	smc_both_ends
	assert_eq "$(counter "$SERVER_DEV" rx_packets)" 0 'the number of packets without an EID'
	smc_setup eid DEMO
	smc_both_ends
	assert_counted "$SERVER_DEV" rx_write_requests 10
	assert_carried 4200000
}

on veth+init+mtu=1500 test_smc_with_loss
test_smc_with_loss() {
	smc_load
	smc_setup eid DEMO
	# Otherwise the server would add a link on the client's device, which it sees too.
	smc_setup pnet SERVER "$SERVER_IF" "$SERVER_DEV"
	lose_packets
	smc_both_ends
	assert_carried 2100000
	assert_recovered "$SERVER_DEV" "$CLIENT_DEV"
}

# SMC falls back to TCP if it cannot register a receive buffer in one piece.
test_smc_with_large_buffers() {
	smc_load
	smc_setup pnet LOCAL lo "$SERVER_DEV"
	smc_setup eid DEMO
	sysctl -q net.smc.rmem=$((4 << 20))
	smc_both_ends
	assert_carried 4200000
}
