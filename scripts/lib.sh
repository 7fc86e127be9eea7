# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Shared by the scripts that develop and test sxrc on the host.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD=$(cd "$TOP" && realpath -m "${SXRC_BUILD:-build}")

# shellcheck source-path=SCRIPTDIR/../tools/run
. "$TOP/tools/run/common.sh"
. "$TOP/tools/run/apt.sh"
. "$TOP/tools/run/kernel.sh"

# linux_source_unpack GLOB...: unpack these parts of Debian's Linux 6.12 source
# into ./linux.
linux_source_unpack() {
	apt_unpack linux-source-6.12
	tar -xf usr/src/linux-source-6.12.tar.xz --strip-components=1 --wildcards \
		--one-top-level=linux "${@/#/linux-source-6.12/}"
	rm -r usr
}

# debian_mirror LABEL: print this machine's mirror of Debian or Debian-Security.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get "${APT_OPTIONS[@]}" indextargets --format '$(REPO_URI)' \
		"Label: $1" 'Created-By: Packages' | sed -n 1p | grep . ||
		die "apt knows no $1 mirror; run 'apt-get update'"
}

# copy_sources FOLDER: copy the checkout without its history and build products.
copy_sources() {
	mkdir -p "$1"
	tar -C "$TOP" --exclude=./.git --exclude=./build --exclude="./${BUILD#"$TOP"/}" \
		-cf - . | tar -C "$1" --no-same-owner -xf -
}

conda_create() {
	command -v micromamba >/dev/null ||
		die "this needs micromamba, to fetch $1 from conda-forge"
	micromamba create -q -y -p "$PWD/env" --override-channels -c conda-forge "$1"
}

# conda_fetch SPECIFICATION: set CONDA_ENV to a cached environment that holds it.
conda_fetch() {
	cached "$CACHE/conda/${1//=/-}" conda_create "$1" >&2
	CONDA_ENV=$CACHE/conda/${1//=/-}/env
}
