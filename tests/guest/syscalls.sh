# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Posting a receive and polling stay in user space.

MESSAGES=4000

# The server of ib_send_bw posts a receive and polls for every message. All its
# system calls, start-up included, must be far fewer than the messages.
receiver_stays_in_user_space() {
	local command=(ib_send_bw -F -s 64 -n "$MESSAGES" -r 64 -t 16 "$@") calls

	# It also reads the clock in a loop, which needs the kernel in some guests.
	pair tcp:18515 strace -f --seccomp-bpf -e 'trace=!gettimeofday,clock_gettime' -o trace \
		"${command[@]}" -d "$SERVER_DEV" -x "$SERVER_GID" \
		-- "${command[@]}" -d "$CLIENT_DEV" -x "$CLIENT_GID" "$SERVER_ADDR"
	assert_match "$(<server.out)" " 64 +$MESSAGES "
	grep -q 'ioctl(' trace || fail 'strace saw no commands'
	calls=$(wc -l <trace)
	((calls < MESSAGES / 4)) || fail "$calls system calls for $MESSAGES messages"
}

test_receive_queue() {
	receiver_stays_in_user_space -c RC
}

test_xrc_srq() {
	receiver_stays_in_user_space -c XRC
}
