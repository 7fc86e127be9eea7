# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Verbs that Debian 12's libibverbs lacks, by the release that brought them.

test_since_59() {
	verbs_newer 'reg_mr_ex*'
}

test_since_64() {
	verbs_newer buffers
}
