# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Open MPI on the nodes of sxrc-run --hosts.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/slow/apps/lib/evidence.sh"

on host
time_limit 900

# docs/applications.md says why each rank must seem to have a socket to itself.
test_xrc_with_two_ranks_on_each_host() {
	HWLOC_SYNTHETIC='package:2 core:1 pu:1' HWLOC_THISSYSTEM=1 \
		assert_status 0 sxrc-run --hosts --capture mpi.pcap -- \
		mpirun.openmpi --allow-run-as-root --host node0:2,node1:2 \
		--map-by socket --bind-to socket \
		--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include verbs \
		-x FI_VERBS_PREFER_XRC=1 -x FI_OFI_RXM_USE_SRX=1 mpi_exchange
	assert_match "$OUTPUT" '4 ranks verified'
	# Each rank sends 324,000 bytes to each of the two on the other host.
	assert_service mpi.pcap XRC $((8 * 324000))
}
