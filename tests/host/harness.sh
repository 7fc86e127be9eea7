# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The harness must notice each way in which a guest test goes wrong.

on host
# On a new machine, this is the first test to fetch a kernel and build for it.
time_limit 900

test_verdicts() {
	local verdicts

	TEST_RESULTS=$PWD assert_status 1 "$TOP/tests/run" -k 6.12 \
		-s "$TOP/tests/host/faulty"
	verdicts=$(awk '/^(pass|FAIL|skip) / { print $1, $3 }' <<<"$OUTPUT")
	assert_eq "$verdicts" "$(sed 's| | faulty/|' <<-END
		FAIL 1_failing_command
		FAIL 2_too_slow
		FAIL 3_kernel_warning
		FAIL 4_expected_message_missing
		FAIL 5_host_check
		skip 6_skipped
		FAIL 7_leaked_context@one
		FAIL 8_crash
		pass 9_after_the_crash
	END
	)"
	assert_match "$OUTPUT" 'exceeded its limit of 1 s'
	assert_match "$OUTPUT" 'RDMA objects outlive the test'
	assert_match "$OUTPUT" 'Kernel panic'
	assert_match "$OUTPUT" $'\n1 passed, 7 failed, 1 skipped$'
}

test_mistakes_in_names() {
	assert_fails 'no test matches' "$TOP/tests/run" no-such-test
	printf 'test_a() { :; }\non veth test_b\n' >typo.sh
	assert_fails "declares 'test_b', which is no test" "$TOP/tests/run" -l -s "$PWD"
}
