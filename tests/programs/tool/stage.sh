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
	cp -dr "$BUILD"/lib/{libsxrc*,sxrc} "$STAGE"
	mkdir "$STAGE/bin"
	cp "$BUILD/bin/sxrc" "${@/#/$BUILD/}" "$STAGE/bin"
	PATH=$STAGE/bin:/usr/bin:/usr/sbin:$PATH
	LD_LIBRARY_PATH=${LD_LIBRARY_PATH/"$BUILD/lib"/$STAGE}
}
