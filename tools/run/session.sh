# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The host's side of a session: one command in the guest, with its input, output
# and terminal. Its folder holds its settings, a FIFO for each stream, the size
# of the terminal, and in the end the exit status.

# What is started through this ends with this script, even if that is killed.
MORTAL=(setpriv --pdeathsig KILL)
SESSION='' TERMINAL_MODES='' INPUT_RELAY=''

# request WORD...: see serve_requests in guest/init.
request() {
	echo "$*" 1<>"$RUN/requests"
}

# await PID: like wait, which a new size of the window would interrupt.
await() {
	local status

	while :; do
		wait "$1" && return
		status=$?
		kill -0 "$1" || return "$status"
	done 2>/dev/null
}

terminal_resize() {
	stty size >"$SESSION/size"
	request resize "${SESSION##*/}"
}

terminal_restore() {
	[[ -z $TERMINAL_MODES ]] || stty "$TERMINAL_MODES"
	TERMINAL_MODES=
}

# Until the guest opens the FIFO, Ctrl-C still stops this script.
relay_input() {
	exec >"$SESSION/stdin"
	[[ -z $OPT_TTY ]] || stty raw -echo
	exec "${MORTAL[@]}" cat
}

# session_open FOLDER
session_open() {
	local MERGE_OUTPUT=

	SESSION=$1
	# One destination for both streams: keep their order by merging early.
	[[ ! /dev/stdout -ef /dev/stderr ]] || MERGE_OUTPUT=1
	declare -p SXRC_RUN_ENVIRONMENT COMMAND MERGE_OUTPUT OPT_{STDIN,TTY} \
		${OPT_USER:+"${!OPT_USER@}"} ${OPT_MEMLOCK:+OPT_MEMLOCK} >"$SESSION/settings"
	mkfifo "$SESSION"/std{in,out,err}

	# No FIFO reaches its end while this holds it open.
	"${MORTAL[@]}" sleep infinity <>"$RUN/requests" 3<>"$RUN/never" \
		>"$SESSION/stdout" 2>"$SESSION/stderr" &
	HOLDER=$!
	{ cat <&3 & } 3<"$SESSION/stdout"
	OUTPUT_RELAYS=($!)
	{ cat <&3 >&2 & } 3<"$SESSION/stderr"
	OUTPUT_RELAYS+=($!)

	if [[ $OPT_TTY ]]; then
		TERMINAL_MODES=$(stty -g)
		trap terminal_resize WINCH
		stty size >"$SESSION/size"
	fi
	if [[ $OPT_STDIN ]]; then
		relay_input <&0 &
		INPUT_RELAY=$!
	fi
}

# Pass on the rest of the output.
session_close() {
	local relay

	trap - WINCH
	kill "$HOLDER" ${INPUT_RELAY:+"$INPUT_RELAY"} 2>/dev/null || true
	for relay in "${OUTPUT_RELAYS[@]}"; do
		# A reader that has gone, as in 'sxrc-run ... | head', sends a signal.
		wait "$relay" || (($? > 128)) || die "cannot write the command's output"
	done
	terminal_restore
}
