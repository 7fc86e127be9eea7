# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc-run on machines that are translated, full or oddly named.

. "$TOP/tests/programs/runner/lib.sh"

on host
time_limit 300

# Not every machine has apt's translations, so this apt-cache has its own.
test_translated_apt() {
	# shellcheck disable=SC2016 # that script expands it
	printf '%s\n' '#!/bin/sh' '[ "$LC_ALL" = C ] && word=Depends || word="Hängt ab von"' \
		'echo "  $word: linux-kbuild-6.1"' >apt-cache
	chmod +x apt-cache
	export PATH=$PWD:$PATH LANGUAGE=de LC_ALL=C.UTF-8
	assert_eq "$(apt_dependencies linux-headers '^linux-')" linux-kbuild-6.1
}

# In the cache ./cache, fetch a kernel that lacks the files which match $1.
fetch_made_up_kernel() {
	CACHE=$PWD/cache LACKING=$1

	kernel_newest_release() { echo 9.9.0; }
	apt_dependencies() { :; }
	kernel_relocate() { :; }
	apt_unpack() {
		printf '%s\n' boot/vmlinuz-9.9.0 lib/modules/9.9.0/{modules.dep,build/Makefile} \
			usr/src/linux-headers-9.9.0-common/Makefile usr/lib/linux-kbuild-9.9/scripts |
			grep -v "$LACKING" | xargs -n 1 install -D /dev/null
	}
	kernel_select 9.9
}

test_incomplete_kernel_leaves_the_cache() {
	# The assertions would suspend errexit.
	fetch_made_up_kernel common 2>errors &
	! wait $! || fail "the incomplete kernel was accepted"
	grep 'lack some of its files' errors
	assert_eq "$(ls cache/kernels)" 9.9.0.lock 'the cache'
	(fetch_made_up_kernel nothing)
	rm -r cache/kernels/9.9/usr/lib
	(fetch_made_up_kernel nothing)
	test -e cache/kernels/9.9/usr/lib/linux-kbuild-9.9/scripts
}

# As on a full disk, no file can grow.
without_room() {
	trap '' XFSZ
	ulimit -f 1
	"$@"
}

test_no_room_is_our_failure() {
	use_private_tmpdir
	assert_status 125 without_room sxrc-run --no-module -- true
	assert_match "$OUTPUT" 'File too large'
	assert_nothing_left
	SXRC_CACHE=/dev/null/cache assert_status 125 sxrc-run -- true
	assert_status 125 sh -c 'sxrc-run --no-module -- echo lost >/dev/full'
	assert_match "$OUTPUT" "cannot write the command's output"
}

test_spaces_in_the_paths_of_a_module() {
	local source='my "check out", 2'

	kernel_select 6.12
	cp -a "$KERNEL_ROOT/usr" 'my cache'
	mkdir -p "$source/kernel"
	echo 'obj-m := tiny.o' >"$source/kernel/Kbuild"
	printf '%s\n' '#include <linux/module.h>' 'MODULE_LICENSE("GPL");' >"$source/kernel/tiny.c"
	"$TOP/tools/run/build-modules" "$source" "my cache/src/linux-headers-$KERNEL_RELEASE" \
		"$source/build"
	assert_eq "$(modinfo -F name "$source/build/kernel/tiny.ko")" tiny
}
