#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Usage: probe.sh COMPILER [FLAG...]
#
# Prints a header that says which interfaces the kernel has. Distributions
# backport them, so a version number would not tell.

compiles() {
	statement=$1
	shift
	printf '%s\n' '#include <linux/hrtimer.h>' '#include <linux/mm.h>' \
		'#include <rdma/ib_verbs.h>' \
		'void probe(struct ib_device_ops *ops, void *any);' \
		"void probe(struct ib_device_ops *ops, void *any) { $statement; }" |
		"$@" -DMODULE -DKBUILD_MODNAME='"probe"' -DKBUILD_BASENAME='"probe"' \
			-Werror=implicit-function-declaration \
			-Werror=incompatible-pointer-types -fsyntax-only -x c -
}

# If nothing compiles, every answer below would be a wrong "no".
compiles '' "$@" || exit

while read -r name statement; do
	if compiles "$statement" "$@" 2>/dev/null; then
		echo "#define HAVE_$name"
	fi
done <<'PROBES'
CREATE_CQ_BUNDLE ops->create_cq(any, any, (struct uverbs_attr_bundle *)any)
FLUSH *(int *)any = IB_WR_FLUSH
HRTIMER_SETUP hrtimer_setup(any, any, 0, 0)
VM_FLAGS_SET vm_flags_set(any, 0)
PROBES
