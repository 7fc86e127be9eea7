# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The provider's checks as it loads, against libraries that are altered here.

on host

PROVIDER=$BUILD/lib/libsxrc.so.1

# load [LIBRARY]: load the provider, with LIBRARY in front of libibverbs.
load() {
	assert_status 0 env LD_PRELOAD="${1-} $PROVIDER" true
}

# load_with_override C-CODE
load_with_override() {
	gcc -shared -fPIC -o override.so -x c - <<<"$1"
	load "$PWD/override.so"
}

test_known_library() {
	load
	assert_eq "$OUTPUT" '' 'the output'
}

test_unknown_version() {
	sed 's/verbs_register_driver_[0-9][0-9]/verbs_register_driver_99/' \
		"$(gcc -print-file-name=libibverbs.so.1)" >libibverbs.so.1
	load "$PWD/libibverbs.so.1"
	assert_match "$OUTPUT" '^libsxrc: .* unknown version .* Use libibverbs 44 to [0-9]+,'
}

test_unknown_qp_layout() {
	load_with_override 'void *ibv_qp_to_qp_ex(void *qp) { return 0; }'
	assert_match "$OUTPUT" '^libsxrc: .* unknown QP layout'
}

test_unknown_table() {
	load_with_override 'void verbs_set_ops(void *context, void *table) {}'
	assert_match "$OUTPUT" '^libsxrc: .* unknown context layout'
}

test_exports_only_direct_verbs() {
	local declared exported

	declared=$(grep -o '^[a-z].*sxrcdv_[a-z_]*(' "$TOP/include/infiniband/sxrcdv.h" |
		grep -o 'sxrcdv_[a-z_]*($' | tr -d '(' | sort)
	exported=$(nm -D --defined-only "$PROVIDER" | awk -F '[ @]' '$2 != "A" { print $3 }' | sort)
	assert_match "$exported" sxrcdv_create_qp
	assert_eq "$exported" "$declared" 'the list of exported symbols'
}
