# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Sourced by the tool's guest tests.

STAGE=/dev/shm/sxrc-stage

# stage [PROGRAM...]: use copies of these, of sxrc and of the provider from memory.
# They start several times faster than from the checkout, and any user can read them.
stage() {
	mkdir -p "$STAGE"
	defer rm -r "$STAGE"
	cp -d "$BUILD"/lib/libsxrc* "$BUILD/bin/sxrc" "${@/#/$BUILD/}" "$STAGE"
	PATH=$STAGE:/usr/bin:/usr/sbin:$PATH
	LD_LIBRARY_PATH=${LD_LIBRARY_PATH/"$BUILD/lib"/$STAGE}
}
