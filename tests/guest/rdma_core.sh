# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The XRC tests of rdma-core's suite. tests/slow/apps/rdma_core.sh runs all of it.

time_limit 180

test_xrc() {
	/usr/bin/python3 "$TOP/tests/slow/apps/rdma_core/suite.py" --only xrc >suite.out 2>&1
	assert_match "$(<suite.out)" $'\n7 passed, 0 failed'
}
