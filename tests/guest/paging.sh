# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# On-demand paging. tests/slow/long/paging.sh has every case, on both links, and the soak.
on veth

test_faults() {
	verbs_paging explicit_region-{xrc,uc,rdm} changing_mappings copy_on_write
	CLIENT_DEV=$SERVER_DEV CLIENT_GID=$SERVER_GID \
		verbs_paging implicit_region-{rc,ud} forbidden_addresses 'windows_*'
}
