# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# sxrc xrc, and what sxrc why says of refusals and of objects that are gone.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/programs/tool/stage.sh"
. "$TOP/tests/programs/kernel/modules.sh"
. "$TOP/tests/slow/apps/lib/scsi.sh"

on host test_runner_names_the_process
time_limit 600

test_sharing() {
	stage tests/tool_sharing
	tool_sharing '[!t]*' 'two_*'
	sxrc -j why "$SERVER_DEV" | jq -e 'any(.gone > 0 and .pid > 0)'
}

test_ten_thousand() {
	stage tests/tool_sharing
	tool_sharing ten_thousand
}

test_runner_names_the_process() {
	local mistake who cause

	export {SERVER,CLIENT}_{DEV=sxrc0,GID=1} XRC_FAILS=1
	while read -r mistake who cause; do
		assert_status 1 sxrc-run -- tool_sharing "$mistake"
		[[ $OUTPUT =~ $who\ ([0-9]+) ]]
		assert_match "$OUTPUT" "${cause/PROCESS/process ${BASH_REMATCH[1]} .$who.}"
	done <<-'LIST'
		creator_exits creator no-such-qp: .* last handle went when PROCESS exited
		owner_exits owner srq-unknown: .* the SRQ went when PROCESS exited
		two_files owner srq-wrong-domain: .* PROCESS made the SRQ .*domain b.*domain a
	LIST
}

# The source says which sentences there are, so one that is added needs a call here.
test_every_refusal() {
	stage tests/check_refused
	defer rmdir /sys/fs/cgroup/refused
	check_refused 'module_*'
	verbs_paging advice
	verbs_domains device_memory_limits
	kernel_suite refusals 5
	sxrc fault add "$SERVER_DEV" fail create_cq error EIO
	assert_fails "Couldn't create CQ" ibv_rc_pingpong -d "$SERVER_DEV" -g "$SERVER_GID"
	sxrc fault delete "$SERVER_DEV" 1
	assert_fails 'no such rule' sxrc fault delete "$SERVER_DEV" 1
	sxrc why "$SERVER_DEV" >"$TEST_DIR/said"
	host_check /usr/bin/python3 "$TOP/tests/programs/check/sentences.py" "$TOP/kernel/verbs" said
}

test_provider_explains() {
	SXRC_DEBUG=1 check_refused 'provider_*'
	SXRC_CHECK=1 check_refused provider_objects-rc
}

test_srp() {
	truncate -s 2M disk
	srp_serve disk "$SERVER_DEV" "$SERVER_ADDR"
	srp_attach "$SERVER_DEV" "$SERVER_ADDR"
	echo 1 | tee /sys/class/srp_remote_ports/*/delete
	wait_until 20 test ! -e "$DISK"
	wait_until 20 eval '! rdma resource show qp | grep -q "type RC"'
	assert_eq "$(sxrc why "$SERVER_DEV")" '' 'the list of reasons after a logout'

	rmmod ib_srp
	expect_kernel_log 'enabling unsafe global rkey'
	modprobe ib_srp register_always=N
	assert_match "$(sxrc why "$SERVER_DEV")" 'get_dma_mr failed .* remote access to a DMA MR'
}
