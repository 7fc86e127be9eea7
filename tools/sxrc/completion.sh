# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Bash completion for sxrc(8).

_sxrc_devices() {
	"$1" show 2>/dev/null | cut -d: -f1
}

_sxrc_qps() {
	rdma resource show qp link "$1/1" 2>/dev/null | sed -n 's/.* lqpn \([0-9]*\) .*/\1/p'
}

# _sxrc_unused 'WORD...' TYPED...: the words that are not among those typed.
_sxrc_unused() {
	local word

	for word in $1; do
		[[ " ${*:2} " == *" $word "* ]] || echo "$word"
	done
}

# _sxrc_choices PROGRAM WORD...: what may follow these words.
_sxrc_choices() {
	local program=$1 device

	shift
	[[ ${1-} != -j && ${1-} != --json ]] || shift
	device=${2-}
	[[ ${1-} != fault ]] || device=${3-}

	case "$#:${1-}:${*: -1}" in
	0:*) echo show set why xrc check fault inject trace doctor help --json --version ;;
	1:fault:*) echo add show delete flush help ;;
	1:trace:*) _sxrc_devices "$program" && echo -r help ;;
	*:check:--like) echo connectx3 connectx5 qedr portable ;;
	*:check:--seed | *:check:--suppress) ;;
	*:check:*) _sxrc_unused '--like --seed --no-provoke --suppress --json --' "$@" ;;
	1:doctor:*) echo help ;;
	1:* | 2:fault:*) _sxrc_devices "$program" && echo help ;;
	*:qp) _sxrc_qps "$device" ;;
	*:set:loopback) echo direct wire ;;
	*:set:gso) echo auto on off ;;
	*:set:recovery) echo selective go-back-n ;;
	*:set:*) _sxrc_unused 'loopback gso recovery' "$@" ;;
	2:why:* | 3:inject:qp-error | 3:inject:*-overrun) echo qp ;;
	2:inject:*) echo qp-error {send,recv}-cq-overrun port-{down,up} device-fatal ;;
	*:fault:fail)
		echo alloc_{pd,mr,mw} open_xrcd {reg,rereg}_mr create_{ah,cq,srq,qp} resize_cq \
			modify_{srq,qp} attach_mcast
		;;
	*:fault:error) echo ENOMEM EINVAL EPERM EOPNOTSUPP ETIMEDOUT ;;
	*:fault:nak) echo sequence invalid access operation invalid-rd ;;
	*:fault:opcode)
		echo SEND{,_FIRST,_MIDDLE,_LAST,_ONLY} WRITE{,_FIRST,_MIDDLE,_LAST,_ONLY} \
			READ{,_RESPONSE} ACK ATOMIC_{ACK,WRITE} COMPARE_SWAP FETCH_ADD FLUSH
		;;
	*:fault:delay | *:fault:page-delay | *:fault:nth | *:fault:rate | *:fault:seed) ;;
	3:fault:*) [[ $2 != add ]] || echo drop delay duplicate reorder corrupt mark rnr nak fail page-delay ;;
	*:fault:*) _sxrc_unused 'qp opcode nth rate seed' "$@" ;;
	*:trace:*)
		_sxrc_unused 'qp --svg --html' "$@"
		if [[ " $* " == *' -r '* ]]; then _sxrc_unused --summary "$@"; else echo --; fi
		;;
	esac
}

_sxrc() {
	local typed=("${COMP_WORDS[@]:0:COMP_CWORD}") current=${COMP_WORDS[COMP_CWORD]}

	if [[ ${typed[-1]} == -- ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$current")
	elif [[ ${typed[-1]} == @(-r|--svg|--html|--json) && ${typed[*]} != "${typed[0]} --json" ||
		" ${typed[*]} " == *' -- '* ]]; then
		compopt -o filenames 2>/dev/null || true
		mapfile -t COMPREPLY < <(compgen -f -- "$current")
	else
		mapfile -t COMPREPLY < <(compgen -W "$(_sxrc_choices "${typed[@]}")" -- "$current")
	fi
}

complete -F _sxrc sxrc
