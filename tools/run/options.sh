# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The command line of sxrc-run.

OPT_KERNEL=6.12
OPT_NODES=
OPT_LOSS=
OPT_DELAY=
OPT_CAPTURE=
OPT_TIMEOUT=600
OPT_MEMORY=2048
OPT_CPUS=2
OPT_LOG=
OPT_APPEND=
OPT_QEMU=
OPT_BARE=
OPT_MODULES=()
OPT_NO_MODULE=
OPT_UPDATE=

usage() {
	cat <<-END
	Usage: sxrc-run [OPTION...] -- COMMAND [ARGUMENT...]
	Run COMMAND in a throw-away guest that has an RDMA device, sxrc0.

	  -k, --kernel KERNEL    6.1, 6.12 (default), or a folder holding a kernel
	  -n, --nodes N          join N nodes (1 to 32), each with its own device
	      --loss PERCENT     drop this share of the packets between nodes
	      --delay MS         delay packets between nodes, in each direction
	      --capture FILE     save the RoCE packets between nodes as pcap
	  -t, --timeout SECONDS  stop the guest after this long (default 600; 0: never)
	  -m, --memory MIB       the guest's memory (default 2048; or as in 4G)
	      --cpus N           the guest's processors (default 2)
	      --log FILE         save the kernel's messages
	      --append WORDS     add to the kernel's command line
	      --qemu WORDS       add to QEMU's command line, as for a network card
	      --bare             make no device or network; the module can be loaded
	      --module FILE      offer this module instead of building one (repeatable)
	      --no-module        like --bare, and offer no module
	      --update           look for a newer kernel of the series first
	  -h, --help             show this text

	--loss, --delay and --capture imply two nodes. COMMAND runs on node 0, where
	'sxrc-node N COMMAND' runs a command on node N.

	The exit status is COMMAND's, or 123 after a kernel warning or crash, 124
	when time ran out, 125 when the guest could not be set up.
	END
}

# check_integer OPTION VALUE MINIMUM MAXIMUM
check_integer() {
	if [[ ! $2 =~ ^(0|[1-9][0-9]{0,8})$ ]] || (($2 < $3 || $2 > $4)); then
		die "$1 takes a whole number from $3 to $4, not '$2'"
	fi
}

check_output() {
	[[ ! -d $2 && (-w $2 || (! -e $2 && -w $(dirname -- "$2"))) ]] ||
		die "$1: cannot write '$2'"
}

options_set() {
	[[ $2 ]] || die "$1 needs a value"
	case $1 in
	-k | --kernel) OPT_KERNEL=$2 ;;
	-n | --nodes) check_integer "$@" 1 32 && OPT_NODES=$2 ;;
	-t | --timeout) check_integer "$@" 0 999999999 && OPT_TIMEOUT=$2 ;;
	--cpus) check_integer "$@" 1 64 && OPT_CPUS=$2 ;;
	--capture) check_output "$@" && OPT_CAPTURE=$2 ;;
	--log) check_output "$@" && OPT_LOG=$2 ;;
	--append) OPT_APPEND+=" $2" ;;
	--qemu) OPT_QEMU+=" $2" ;;
	-m | --memory)
		OPT_MEMORY=${2%M}
		[[ ! $2 =~ ^([1-9][0-9]{0,3})G$ ]] || OPT_MEMORY=$((BASH_REMATCH[1] * 1024))
		check_integer "$1" "$OPT_MEMORY" 256 1048576
		;;
	--loss)
		OPT_LOSS=${2%\%}
		[[ $OPT_LOSS =~ ^(100|[0-9]{1,2}(\.[0-9]+)?)$ ]] ||
			die "$1 takes a percentage from 0 to 100, not '$2'"
		;;
	--delay)
		OPT_DELAY=${2%ms}
		[[ $OPT_DELAY =~ ^[0-9]{1,5}(\.[0-9]+)?$ ]] ||
			die "$1 takes milliseconds, not '$2'"
		;;
	--module)
		modinfo -F name "$(realpath -m -- "$2")" &>/dev/null ||
			die "$1: '$2' is not a kernel module"
		OPT_MODULES+=("$(realpath -- "$2")")
		;;
	esac
}

options_check() {
	local wire=$OPT_LOSS$OPT_DELAY$OPT_CAPTURE

	((${#COMMAND[@]})) || die "no command given; see --help"
	[[ -z $OPT_BARE || -z $wire$OPT_NODES ]] ||
		die "--bare makes no network for --nodes, --loss, --delay or --capture"
	[[ -z $OPT_NO_MODULE || ${#OPT_MODULES[@]} == 0 ]] ||
		die "--module and --no-module exclude each other"
	[[ -z $wire || $OPT_NODES != 1 ]] ||
		die "--loss, --delay and --capture act between nodes and need at least two"
	[[ -z $wire ]] || : "${OPT_NODES:=2}"
	: "${OPT_NODES:=1}"
}

# Set the OPT_ variables and COMMAND.
options_parse() {
	local parsed valued=kernel:,nodes:,loss:,delay:,capture:,timeout:,memory:

	parsed=$(getopt -n sxrc-run -o +k:n:t:m:h -l "$valued" \
		-l cpus:,log:,append:,qemu:,module:,bare,no-module,update,help -- "$@") ||
		die "see --help"
	eval "set -- $parsed"
	while [[ $1 != -- ]]; do
		case $1 in
		-h | --help) usage && exit ;;
		--bare) OPT_BARE=1 ;;
		--no-module) OPT_BARE=1 OPT_NO_MODULE=1 ;;
		--update) OPT_UPDATE=1 ;;
		*)
			options_set "$1" "$2"
			shift
			;;
		esac
		shift
	done
	COMMAND=("${@:2}")
	options_check
}
