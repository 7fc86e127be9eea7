# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The examples of docs/ci.md, taken from the page as they stand.

on host
time_limit 900

# example LANGUAGE: print the page's block of code in that language.
example() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/d; p}" "$TOP/docs/ci.md" | grep ''
}

test_partition() {
	example bash >partition.sh
	chmod +x partition.sh
	assert_status 0 sh -c "$(example sh | grep -F ./partition.sh)"
	assert_match "$OUTPUT" 'time for 50 loops .*\(3 processes, 65536 bytes\)'
	[[ $OUTPUT != *'does not match'* ]] || fail "the message was damaged"
}

# A test that passes only where there is a device, and unless it is told to fail.
write_program() {
	cat >my_test.c <<-'END'
		#include <infiniband/verbs.h>
		#include <stdio.h>
		#include <stdlib.h>

		int main(void)
		{
			printf("found %s\n", ibv_get_device_name(ibv_get_device_list(NULL)[0]));
			return !!getenv("FAIL");
		}
	END
}

# check_driver COMMAND...
check_driver() {
	"$@"
	FAIL=1 assert_fails 'found sxrc0' "$@"
}

test_ctest() {
	write_program
	example cmake >CMakeLists.txt
	cmake -B build
	cmake --build build
	check_driver ctest --test-dir build --output-on-failure --no-tests=error
}

test_meson() {
	write_program
	example meson >meson.build
	meson setup build
	check_driver meson test -C build --setup sxrc --print-errorlogs
}

test_pytest() {
	write_program
	example python >test_rdma.py
	gcc -o my_test my_test.c -libverbs
	check_driver pytest-3
}
