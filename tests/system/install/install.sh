# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc installed on a fresh machine, with no checkout left.

. "$TOP/scripts/roots.sh"

on host
time_limit 1800
# The compiler runs on an emulated CPU.
time_limit 5400 test_dkms

build_packages() {
	SXRC_BUILD=$PWD/build "$TOP/scripts/deb"
	mkdir -p "$1"
	cp build/deb/*.deb "$1"
}

# An ordinary user builds an XRC program and runs it under the installed runner.
check_user_program() {
	in_root root useradd --create-home user
	cp "$TOP/tests/system/install/own_xrc.c" root/home/user
	assert_status 0 in_root root su - user -c \
		'gcc -o own_xrc own_xrc.c -libverbs && sxrc-run -- sh -c "./own_xrc >result"'
	assert_eq "$(<root/home/user/result)" 'sxrc0 delivered: hello over XRC'
	assert_eq "$(in_root root stat -c %U /home/user/result)" user "the result's owner"
}

test_packages() {
	local packages

	root_create bookworm root
	build_packages root/tmp
	packages=(root/tmp/{libsxrc1,libsxrc-dev,sxrc-tools,sxrc-run}_*.deb)
	root_install root libc6-dev "${packages[@]#root}"
	check_user_program
}

test_clone() {
	root_create bookworm root
	root_install root git
	git clone -q --bare "$TOP" root/srv/sxrc.git
	in_root root sh -ec '
		git clone -q file:///srv/sxrc.git /root/sxrc
		cd /root/sxrc
		scripts/need build guest
		make -s install-user
		rm -r /root/sxrc /srv/sxrc.git'
	check_user_program
}

# With an empty cache the runner also builds the module, from the source it carries.
test_moved_tree() {
	MAKEFLAGS='' make -s -C "$TOP" BUILD="$PWD/build" install-user DESTDIR="$PWD/stage"
	mv stage moved
	rm -r build
	assert_status 0 env -u SXRC_BUILD PATH=/usr/bin SXRC_CACHE="$PWD/cache" \
		moved/usr/local/bin/sxrc-run -- ibv_devinfo
	assert_match "$OUTPUT" 'sxrc0.*PORT_ACTIVE'
}

# Runs in the guest, whose changes to the system are discarded.
install_with_dkms() {
	local release

	release=$(uname -r)
	ln -sfn "$1" "/lib/modules/$release/build"
	# DKMS strips the module anyway.
	KCFLAGS=-g0 dpkg -i sxrc-dkms_*.deb libsxrc1_*.deb
	dkms status
	ip link add eth0 up type dummy
	rdma link add mine type sxrc netdev eth0
	modinfo -F filename sxrc
	modprobe ib_uverbs
	env -i /usr/bin/ibv_devices
}

test_dkms() {
	build_packages .
	kernel_select 6.1
	assert_status 0 sxrc-run --kernel 6.1 --no-module --memory 4G --timeout 5000 -- \
		bash -ec "$(declare -f install_with_dkms); install_with_dkms \"\$0\"" \
		"$(realpath "$KERNEL_BUILD")"
	assert_match "$OUTPUT" "sxrc/[^ ]*, $KERNEL_RELEASE, x86_64: installed"
	assert_match "$OUTPUT" 'updates/dkms/sxrc.ko'
	assert_match "$OUTPUT" 'node GUID.*mine[[:space:]]+[0-9a-f]{16}'
}
