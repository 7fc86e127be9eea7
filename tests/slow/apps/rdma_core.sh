# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# rdma-core's test suite, without its vendors' files.

time_limit 1200

test_suite() {
	defer sysctl -q vm.nr_hugepages=0
	echo 16 >/proc/sys/vm/nr_hugepages
	/usr/bin/python3 "$TOP/tests/slow/apps/rdma_core/suite.py"
}
