# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Programs and libraries from conda-forge, for what Debian 12 lacks.

conda_forge() {
	command -v micromamba >/dev/null || die "this needs micromamba, to use conda-forge"
	micromamba "$@" --override-channels -c conda-forge
}

# conda_newest PACKAGE: print its highest version.
conda_newest() {
	conda_forge search --json "$1" | sed -n 's/^ *"version": "\([^"]*\)".*/\1/p' |
		sort -V | tail -n 1 | grep . || die "conda-forge has no $1"
}

conda_create() {
	conda_forge create -q -y -p "$PWD/env" "$1"
}

# conda_fetch SPECIFICATION: set CONDA_ENV to a cached environment that holds it.
conda_fetch() {
	cached "$CACHE/conda/${1//=/-}" conda_create "$1" >&2
	CONDA_ENV=$CACHE/conda/${1//=/-}/env
}
