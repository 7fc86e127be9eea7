# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# SRP and iSER.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/slow/apps/lib/evidence.sh"
. "$TOP/tests/slow/apps/lib/loss.sh"
. "$TOP/tests/slow/apps/lib/nvme.sh"
. "$TOP/tests/slow/apps/lib/scsi.sh"

time_limit 120

# Small writes travel in the command; the target READs large ones.
use_disk() {
	nvme_round 4K 64K
	cmp -n 64K data disk
	nvme_round 1M 2M
	cmp data disk
	assert_carried $((2 << 20))
	assert_counted "$CLIENT_DEV" rx_read_requests 2
	assert_counted "$CLIENT_DEV" rx_write_requests 18
}

use_srp() {
	truncate -s 2M disk
	srp_serve disk "$SERVER_DEV" "$SERVER_ADDR"
	srp_attach "$CLIENT_DEV" "$SERVER_ADDR" nsenter "--net=$CLIENT_NETNS"
	use_disk
}

use_iser() {
	truncate -s 2M disk
	iser_serve disk "$SERVER_ADDR"
	iser_attach "$SERVER_ADDR"
	use_disk
	iser_detach
}

test_srp_on_one_device() {
	use_srp
}

on veth+init+mtu=1500 test_srp_with_loss
test_srp_with_loss() {
	lose_packets
	use_srp
	assert_recovered "$SERVER_DEV" "$CLIENT_DEV"
}

test_iser_on_one_device() {
	use_iser
}

on none test_iser_with_loss
test_iser_with_loss() {
	veth_in_one_namespace
	lose_packets
	use_iser
	assert_recovered "$SERVER_DEV" "$CLIENT_DEV"
}
