# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Messages and the download cache, for every script that runs on the host.

CACHE=${SXRC_CACHE:-${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/sxrc}
[[ $CACHE == /* ]] || CACHE=$PWD/$CACHE

# depmod and modprobe serve ordinary users too, who lack sbin in their PATH.
PATH=$PATH:/usr/sbin:/sbin

# Like env(1) and timeout(1), keep 125 for failures of our own.
EXIT_SETUP=125

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "$EXIT_SETUP"
}

# cached FOLDER COMMAND...
#
# Create FOLDER unless it exists, by running COMMAND in an empty folder that is
# renamed on success. Concurrent callers wait for the first; an interrupted one
# leaves no half-made entry. Must not be called where errexit is suspended.
cached() {
	local entry=$1

	shift
	[[ ! -d $entry ]] || return 0
	{ mkdir -p "${entry%/*}" && : >>"$entry.lock"; } ||
		die "cannot write to the cache; set SXRC_CACHE"
	(
		if ! flock -n 9; then
			say "waiting for another run that prepares ${entry##*/}"
			flock 9
		fi
		[[ ! -d $entry ]] || exit 0
		# shellcheck disable=SC2064 # local variables may be gone by then
		trap "rm -rf ${entry@Q}.new" EXIT
		trap 'exit 1' INT TERM HUP
		rm -rf "$entry.new"
		mkdir "$entry.new"
		cd "$entry.new" || exit
		"$@"
		mv "$entry.new" "$entry"
	) 9>"$entry.lock"
}
