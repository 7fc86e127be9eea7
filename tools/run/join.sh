# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc-run --join: a further session in a guest that is running.

# Set RUN and RUNNER for the guest that is meant: the one that --guest names,
# or else the only one of this folder, or else the only one.
join_find() {
	local run pid found=() here=()

	for run in "${TMPDIR:-/tmp}"/sxrc-run.*; do
		[[ -O $run && -s $run/pid ]] || continue
		pid=$(<"$run/pid")
		if [[ ${OPT_GUEST:-$pid} == "$pid" ]] && kill -0 "$pid" 2>/dev/null; then
			found+=("$run")
			[[ ! $run/folder -ef . ]] || here+=("$run")
		fi
	done
	((${#here[@]} == 0)) || found=("${here[@]}")
	((${#found[@]})) || die "no such guest of yours is running with this TMPDIR"
	if ((${#found[@]} > 1)); then
		for run in "${found[@]}"; do
			say "--guest $(<"$run/pid") runs in $(readlink "$run/folder")"
		done
		die "several guests are running; choose one"
	fi
	RUN=${found[0]}
	RUNNER=$(<"$RUN/pid")
}

join_guest() {
	local folder status=

	join_find
	((OPT_JOIN == 0)) || COMMAND=(sxrc-node "$OPT_JOIN" "${COMMAND[@]}")
	folder=$(mktemp -d "$RUN/joined.XXXXXX")
	session_open "$folder"
	request join "${SESSION##*/}"
	until [[ -s $SESSION/status ]] || ! kill -0 "$RUNNER" 2>/dev/null; do
		sleep 0.1
	done
	[[ ! -s $SESSION/status ]] || status=$(<"$SESSION/status")
	session_close
	[[ $status ]] || die "the guest ended before the command did"
	leave "$status"
}

# A command must not outlive the sxrc-run that started it.
join_end() {
	[[ ! -d $SESSION || -s $SESSION/status ]] || request end "${SESSION##*/}"
}
