// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sxrc why. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "commands.h"
#include "json.h"
#include "netlink.h"
#include "text.h"
#include "words.h"

static void print_note(const struct reply *reply)
{
	u64 gone = reply_u64(reply, SXRC_A_GONE_TIME);
	time_t seconds = gone / NSEC_PER_SEC;
	char when[32];

	fputs("; ", stdout);
	print_visibly(reply_string(reply, SXRC_A_NOTE));
	strftime(when, sizeof(when), "%b %d %T", localtime(&seconds));
	if (gone)
		printf(", at %s.%03llu", when, gone % NSEC_PER_SEC / NSEC_PER_MSEC);
}

static void print_line(const struct reply *reply)
{
	time_t seconds = reply_u64(reply, SXRC_A_TIME) / NSEC_PER_SEC;
	u64 count = reply_u64(reply, SXRC_A_COUNT);
	char when[32];

	strftime(when, sizeof(when), "%b %d %T", localtime(&seconds));
	printf("%s %s: %s", when, reply_string(reply, SXRC_A_REASON_NAME),
	       reply_string(reply, SXRC_A_TEXT));
	if (reply->attrs[SXRC_A_NOTE])
		print_note(reply);
	if (count > 1)
		printf(" (and %llu more like it)", count - 1);
	putchar('\n');
}

static void print_failure(const struct reply *reply, void *context)
{
	u32 wanted = *(u32 *)context, qpn = reply_u32(reply, SXRC_A_QPN);

	if (wanted && qpn != wanted)
		return;
	if (!use_json) {
		print_line(reply);
		return;
	}
	json_open('{');
	json_time("time", reply_u64(reply, SXRC_A_TIME));
	if (qpn)
		json_number("qp", qpn);
	json_string("reason", reply_string(reply, SXRC_A_REASON_NAME));
	json_number("vendor_err", reply_u32(reply, SXRC_A_REASON));
	json_number("count", reply_u64(reply, SXRC_A_COUNT));
	json_string("text", reply_string(reply, SXRC_A_TEXT));
	if (reply->attrs[SXRC_A_NOTE])
		json_string("note", reply_string(reply, SXRC_A_NOTE));
	if (reply->attrs[SXRC_A_PID])
		json_number("pid", reply_u32(reply, SXRC_A_PID));
	if (reply->attrs[SXRC_A_GONE_TIME])
		json_time("gone", reply_u64(reply, SXRC_A_GONE_TIME));
	json_close('}');
}

static int why(void)
{
	const char *device = take_word("a device");
	u32 qpn = take_keyword("qp") ? take_qpn() : 0;

	expect_end();
	request_list(request_new(SXRC_CMD_FAILURE_GET, device), true, print_failure, &qpn);
	return EXIT_SUCCESS;
}

const struct command why_command = {
	"why", why,
	"Usage: sxrc why DEV [qp N]\n"
	"\n"
	"Prints the device's recent failures and refused verbs, oldest first, even after\n"
	"their program has exited. When a request fails, the cause is often at the peer.\n"
};
