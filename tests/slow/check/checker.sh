# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The checker in full. tests/guest/check.sh has the part that 'make test' runs.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/programs/tool/stage.sh"
. "$TOP/tests/programs/check/lib.sh"

on 'one veth' test_findings test_provocation
on host test_cost test_runner
time_limit 600

PROVOKED=(reads_before_completion polls_once polls_receive_once trusts_order
	trusts_{opcode_of_error,length_of_send,absent_immediate})

test_findings() {
	stage tests/check_findings
	SXRC_CHECK=1 check_findings
}

test_provocation() {
	local mistake

	stage tests/check_provoked
	for mistake in "${PROVOKED[@]}"; do
		[[ $TOPOLOGY != one ]] || check_provoked "$mistake"
		[[ $TOPOLOGY != one ]] || sxrc check --no-provoke -- check_provoked "$mistake"
		expect_punished "$mistake"{,,,,,,,,,}
	done
}

test_seed() {
	local first

	first=$(sxrc check --seed 5 -- check_provoked trace)
	assert_match "$first" '^0x[0-9a-f]+ late 1'
	assert_eq "$(SXRC_CHECK=1 SXRC_CHECK_SEED=5 check_provoked trace)" "$first"
	[[ $(sxrc check --seed 6 -- check_provoked trace) != "$first" ]] || fail 'the seed is unused'
	SXRC_CHECK=1 SXRC_CHECK_SEED=9 assert_fails 'SXRC_CHECK_SEED=9' check_provoked polls_once
}

test_other_programs_are_left_alone() {
	mkfifo go
	sxrc check -- sh -c 'check_touch legal >checked; cat go' &
	wait_until 20 test -s checked
	assert_status 0 check_touch overwrite
	assert_match "$OUTPUT" '^sum [0-9]+$'
	: >go
	wait $!
}

test_variable_and_suppression() {
	# Without provocation it is the poll that finds it.
	assert_status 122 env SXRC_CHECK=1 SXRC_CHECK_PROVOKE=0 check_touch overwrite
	assert_match "$OUTPUT" "found in:.*touch.c:$(line_of 'overwrite: poll').*posted in:.*sum [0-9]+"
	assert_status 0 sxrc check --suppress 'cq-overrun,buffer-*:overwrite' -- check_touch overwrite
	assert_match "$OUTPUT" '^sum [0-9]+$'
}

test_json_file() {
	mkdir elsewhere
	assert_status 122 sxrc check --json 'a "b".json' -- sh -c 'cd elsewhere; check_touch overwrite'
	assert_eq "$(jq -r '"\(.finding) \(.count) \(.posted_in | type)"' 'a "b".json')" \
		$'buffer-modified 1 array\nbuffer-modified 3 null'
}

test_address_sanitizer() {
	local touch

	assert_status 0 sxrc check -- check_touch_asan legal
	for touch in receive read; do
		assert_status 0 check_touch_asan "$touch"
		assert_fails "use-after-poison.*#0 [^"$'\n'"]*touch.c:$(line_of "$touch")"$'\n' \
			sxrc check -- check_touch_asan "$touch"
	done
}

test_valgrind() {
	local touch valgrind=(sxrc check -- valgrind -q --error-exitcode=9 check_touch)

	assert_status 0 "${valgrind[@]}" legal
	for touch in receive read; do
		assert_status 9 "${valgrind[@]}" "$touch"
		assert_match "$OUTPUT" "Invalid [a-z]+ of size 1[^(]*\(touch.c:$(line_of "$touch")\)"
	done
}

test_trackers() {
	local name status sign

	while read -r name status sign; do
		check_trackers "$name"
		assert_status "$status" sxrc check -- check_trackers "$name"
		assert_match "$OUTPUT" "^$sign"
	done <<-'LIST'
		inline_unasked 122 sxrc-check: inline-not-requested
		empty_message 122 sxrc-check: zero-length-sge
		shallow_queue 122 sxrc-check: send-queue-full
		own_read_depth 122 sxrc-check: rd-atomic-mismatch
		opcode_of_flush 1 punished
		length_of_send 1 punished
		inline_too_large 0 $
		deepest_queue 0 $
		resizes_cq 0 $
		inline_in_pieces 0 $
	LIST
}

# In release 44, test_resize_cq takes for granted that its sends have completed.
test_rdma_core() {
	local suite=$TOP/tests/slow/apps/rdma_core/suite.py

	defer sysctl -q vm.nr_hugepages=0
	echo 16 >/proc/sys/vm/nr_hugepages
	assert_status 122 sxrc check --json findings -- /usr/bin/python3 "$suite"
	assert_match "$OUTPUT" $'\n[0-9]{3} passed, [01] failed'
	assert_eq "$(grep '^should have' <<<"$OUTPUT" | grep -v test_resize_cq || true)" ''
	assert_eq "$(jq -r .finding findings | sort -u | xargs)" \
		'ah-in-use receive-queue-full zero-length-sge'
}

test_runner() {
	export {SERVER,CLIENT}_{DEV=sxrc0,GID=1}
	assert_status 122 sxrc-run --check -- check_touch overwrite
	assert_match "$OUTPUT" '^sxrc-check: buffer-modified: '
}

test_cost() {
	local work plain checked

	export {SERVER,CLIENT}_{DEV=sxrc0,GID=1}
	# shellcheck disable=SC2016 # the guest's shell expands this
	sxrc-run --count-instructions -- sh -ec 'for work in ping-pong stream; do
		echo $work $(bench_cost $work) $(SXRC_CHECK=1 bench_cost $work); done' | tee costs
	assert_eq "$(wc -w <costs)" 6 'the number of words'
	while read -r work plain checked; do
		((checked <= 3 * plain)) || fail "$work takes $checked instructions in place of $plain"
	done <costs
}
