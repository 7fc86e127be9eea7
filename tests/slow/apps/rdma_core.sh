# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# rdma-core's test suite, without its vendors' files.

time_limit 1200

test_suite() {
	/usr/bin/python3 "$TOP/tests/slow/apps/rdma_core/suite.py"
}
