# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Once the guest has ended: save its results, say what went wrong, and exit.

EXIT_KERNEL=123
EXIT_TIMEOUT=124
KERNEL_TROUBLE='WARNING:|BUG:|BUG |Oops|Kernel panic|UBSAN:|Call Trace:|detected stall'
KERNEL_TROUBLE+='|blocked for more than|unregister_netdevice: waiting'

# Print the kernel's log without the trace that comes with each OOM kill. That
# one shows who asked for memory, and no fault of the kernel.
log_without_oom_traces() {
	sed '/ invoked oom-killer: /,/Call Trace:/{/Call Trace:/d}' "$RUN/kernel.log"
}

# Print the name of a lasting copy of the kernel's log.
keep_log() {
	local log

	log=$(mkdir -p "$CACHE/logs" && mktemp "$CACHE/logs/kernel-XXXXXX.log") &&
		cp "$RUN/kernel.log" "$log" && echo "$log"
}

# Fails, showing the trace, if the kernel reported a problem.
check_kernel_log() {
	local log=$OPT_LOG trace

	trace=$(grep -a -E -m 1 -B 5 -A 100 "$KERNEL_TROUBLE" < <(log_without_oom_traces)) ||
		return 0
	echo "$trace" >&2
	if [[ $log ]] || log=$(keep_log 2>/dev/null); then
		say "the guest's kernel reported a problem; its log is in $log"
	else
		say "the guest's kernel reported a problem; --log saves its whole log"
	fi
	return 1
}

report_oom_kills() {
	local line

	while read -r line; do
		say "${line%%, UID:*}"
	done < <(grep -aoE '(Memory cgroup out|Out) of memory.*: Killed .*' "$RUN/kernel.log")
}

save_results() {
	[[ -z $OPT_LOG ]] || cat "$RUN/kernel.log" >"$OPT_LOG"
	[[ ! -e $RUN/capture.pcap ]] || cat "$RUN/capture.pcap" >"$OPT_CAPTURE"
}

verdict_give() {
	local status=

	[[ ! -s $RUN/command/status ]] || status=$(<"$RUN/command/status")
	[[ ! -s $RUN/report ]] || cat "$RUN/report" >&2
	[[ $status == 0 ]] || report_oom_kills
	check_kernel_log || status=$EXIT_KERNEL
	save_results
	if [[ $status ]]; then
		leave "$status"
	elif [[ -e $RUN/late ]]; then
		say "stopped the guest after $OPT_TIMEOUT s; --timeout sets the limit"
		leave "$EXIT_TIMEOUT"
	elif ((QEMU_STATUS == 137)); then
		die "QEMU was killed; if the host is short of memory, lower --memory"
	fi
	tail -q -n 20 "$RUN/qemu" "$RUN/kernel.log" >&2
	die "the guest ended before the command did"
}
