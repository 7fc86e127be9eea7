# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Minimal Debian systems in folders, for tests that need a fresh machine or a
# newer compiler. They need root.

# debian_mirror LABEL: print this machine's mirror of Debian or Debian-Security.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get "${APT_OPTIONS[@]}" indextargets --format '$(REPO_URI)' \
		"Label: $1" 'Created-By: Packages' | sed -n 1p | grep . ||
		die "apt knows no $1 mirror; run 'apt-get update'"
}

root_bootstrap() {
	local mirror security

	mirror=$(debian_mirror Debian)
	security=$(debian_mirror Debian-Security)
	say "creating a minimal Debian $1 system in $CACHE (once)"
	chmod 755 .
	unshare --mount debootstrap --variant=minbase "$1" . "$mirror" >/dev/null
	echo "deb $security $1-security main" >>etc/apt/sources.list
	apt-config dump | sed -n '/^Acquire::https\?::Proxy/p' >etc/apt/apt.conf.d/proxy
	cp /etc/hosts etc/hosts
	printf '#!/bin/sh\nexit 101\n' >usr/sbin/policy-rc.d
	chmod +x usr/sbin/policy-rc.d
	rm -f var/cache/apt/archives/*.deb
}

# root_create SUITE FOLDER: fill FOLDER with a minimal system.
root_create() {
	((EUID == 0)) || die "this test needs root, for debootstrap and chroot"
	cached "$CACHE/roots/$1" root_bootstrap "$1"
	cp -aT "$CACHE/roots/$1" "$2"
}

# in_root FOLDER COMMAND...: run it there with a plain environment. Its mounts
# and processes end with it.
in_root() {
	local keep=(http_proxy https_proxy no_proxy) name settings=()

	for name in "${keep[@]}"; do
		[[ -z ${!name-} ]] || settings+=("$name=${!name}")
	done
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount --pid --fork --kill-child sh -ec '
		mount --rbind /dev "$1/dev"
		mount -t proc proc "$1/proc"
		exec chroot "$@"' sh "$1" /usr/bin/env -i HOME=/root "${settings[@]}" \
		PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin "${@:2}"
}

# root_install FOLDER APT-ARGUMENT...
root_install() {
	in_root "$1" apt-get -qq update
	in_root "$1" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 \
		install -y --no-install-recommends "${@:2}" >/dev/null
}
