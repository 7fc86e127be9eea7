// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sxrc fault and sxrc inject. */
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "json.h"
#include "names.h"
#include "netlink.h"
#include "wire/opcode.h"

#define RATE_PER_PERCENT (SXRC_FAULT_RATE_ALL / 100.0)

struct rule {
	u32 action, delay, nak, qpn, nth, rate, seed, error;
	const char *opcode, *verb;
};

static const char *take_opcode(void)
{
	const char *word = take_word("an opcode");

	for (size_t opcode = 0; opcode < ARRAY_SIZE(sxrc_opcodes); opcode++)
		if (sxrc_opcode_is_named(opcode, word))
			return word;
	usage_error("\"%s\" is not an opcode", word);
}

static const char *take_verb(void)
{
	const struct names verbs = NAMES(SXRC_FAULT_VERBS);

	return name_of(&verbs, take_name("a verb", &verbs));
}

static u32 take_errno(void)
{
	const char *word = take_word("an error");

	for (u32 error = 1; error <= SXRC_FAULT_MAX_ERRNO; error++)
		if (strerrorname_np(error) && !strcmp(word, strerrorname_np(error)))
			return error;
	usage_error("\"%s\" is not an error such as ENOMEM", word);
}

static u32 take_rate(void)
{
	const char *word = take_word("a percentage");
	char *end;
	double rate = strtod(word, &end) * RATE_PER_PERCENT + 0.5;

	if (end[*end == '%'] || !(rate >= 1 && rate < SXRC_FAULT_RATE_ALL + 1))
		usage_error("\"%s\" is not a percentage from 0.0001 to 100", word);
	return rate;
}

static struct rule take_rule(void)
{
	struct rule rule = { .action = take_name("an action", &action_names) };
	bool seeded = false;

	if (rule.action == SXRC_FAULT_DELAY || rule.action == SXRC_FAULT_PAGE_DELAY)
		rule.delay = take_number("a time in ms", 1, SXRC_FAULT_MAX_DELAY);
	if (rule.action == SXRC_FAULT_NAK)
		rule.nak = take_name("a NAK code", &nak_names);
	if (rule.action == SXRC_FAULT_FAIL) {
		rule.verb = take_verb();
		rule.error = ENOMEM;
	}

	while (words_left()) {
		if (take_keyword("qp")) {
			rule.qpn = take_qpn();
		} else if (rule.verb && take_keyword("error")) {
			rule.error = take_errno();
		} else if (!rule.verb && take_keyword("opcode")) {
			rule.opcode = take_opcode();
		} else if (take_keyword("nth")) {
			rule.nth = take_number("a count", 1, UINT32_MAX);
		} else if (take_keyword("rate")) {
			rule.rate = take_rate();
		} else if (take_keyword("seed")) {
			rule.seed = take_number("a seed", 0, UINT32_MAX);
			seeded = true;
		} else {
			expect_end();
		}
	}
	if (rule.nth && rule.rate)
		usage_error("\"nth\" and \"rate\" exclude each other");
	if (seeded && !rule.rate)
		usage_error("\"seed\" needs \"rate\"");
	return rule;
}

static void request_nonzero(struct nl_msg *request, enum sxrc_attribute type, u32 value)
{
	if (value)
		request_u32(request, type, value);
}

static void add_rule(const char *device)
{
	struct rule rule = take_rule();
	struct nl_msg *request = request_new(SXRC_CMD_FAULT_ADD, device);

	request_u32(request, SXRC_A_ACTION, rule.action);
	request_nonzero(request, SXRC_A_DELAY, rule.delay);
	if (rule.action == SXRC_FAULT_NAK)
		request_u32(request, SXRC_A_NAK, rule.nak);
	request_nonzero(request, SXRC_A_QPN, rule.qpn);
	if (rule.opcode)
		request_string(request, SXRC_A_OPCODE_NAME, rule.opcode);
	if (rule.verb)
		request_string(request, SXRC_A_VERB, rule.verb);
	request_nonzero(request, SXRC_A_ERRNO, rule.error);
	request_nonzero(request, SXRC_A_NTH, rule.nth);
	request_nonzero(request, SXRC_A_RATE, rule.rate);
	request_nonzero(request, SXRC_A_SEED, rule.seed);
	request_run(request, NULL, NULL);
}

/* A rule reads as it was typed: @keyword is NULL where none precedes the value. */
static void print_string(const char *key, const char *keyword, const char *value)
{
	json_string(key, value);
	if (!use_json)
		printf("%s%s %s", keyword ? " " : "", keyword ?: "", value);
}

static void print_number(const struct reply *reply, enum sxrc_attribute type, const char *key)
{
	if (!reply->attrs[type])
		return;
	json_number(key, reply_u32(reply, type));
	if (!use_json && type != SXRC_A_DELAY)
		printf(" %s", key);
	if (!use_json)
		printf(" %u", reply_u32(reply, type));
}

static void print_rule(const struct reply *reply, void *unused)
{
	double rate = reply_u32(reply, SXRC_A_RATE) / RATE_PER_PERCENT;
	u64 matched = reply_u64(reply, SXRC_A_MATCHED), hits = reply_u64(reply, SXRC_A_HITS);

	(void)unused;
	json_open('{');
	json_number("rule", reply_u32(reply, SXRC_A_RULE));
	if (!use_json)
		printf("%u:", reply_u32(reply, SXRC_A_RULE));
	print_string("action", NULL, name_of(&action_names, reply_u32(reply, SXRC_A_ACTION)));
	print_number(reply, SXRC_A_DELAY, "delay_ms");
	if (reply->attrs[SXRC_A_NAK])
		print_string("code", NULL, name_of(&nak_names, reply_u32(reply, SXRC_A_NAK)));
	if (reply->attrs[SXRC_A_VERB]) {
		print_string("verb", NULL, reply_string(reply, SXRC_A_VERB));
		print_string("error", "error", strerrorname_np(reply_u32(reply, SXRC_A_ERRNO)) ?: "unknown");
	}
	print_number(reply, SXRC_A_QPN, "qp");
	if (reply->attrs[SXRC_A_OPCODE_NAME])
		print_string("opcode", "opcode", reply_string(reply, SXRC_A_OPCODE_NAME));
	print_number(reply, SXRC_A_NTH, "nth");
	if (rate && use_json)
		json_real("rate", rate);
	else if (rate)
		printf(" rate %g", rate);
	print_number(reply, SXRC_A_SEED, "seed");
	json_number("matched", matched);
	json_number("hits", hits);
	json_close('}');
	if (!use_json)
		printf(" matched %llu hits %llu\n", matched, hits);
}

static void delete_rule(const char *device)
{
	u32 number = take_number("a rule's number", 1, UINT32_MAX);
	struct nl_msg *request;

	expect_end();
	request = request_new(SXRC_CMD_FAULT_DELETE, device);
	request_u32(request, SXRC_A_RULE, number);
	request_run(request, NULL, NULL);
}

static int fault(void)
{
	enum { ADD, SHOW, DELETE, FLUSH };
	const struct names verbs = NAMES([ADD] = "add", [SHOW] = "show", [DELETE] = "delete",
					 [FLUSH] = "flush");
	u32 verb = take_name("a subcommand", &verbs);
	const char *device = take_word("a device");

	if (verb == ADD || verb == DELETE) {
		(verb == ADD ? add_rule : delete_rule)(device);
		return EXIT_SUCCESS;
	}
	expect_end();
	if (verb == SHOW)
		request_list(request_new(SXRC_CMD_FAULT_GET, device), true, print_rule, NULL);
	else
		request_run(request_new(SXRC_CMD_FAULT_FLUSH, device), NULL, NULL);
	return EXIT_SUCCESS;
}

static int inject(void)
{
	const struct names injections = NAMES([SXRC_INJECT_QP_ERROR] = "qp-error",
					      [SXRC_INJECT_SEND_CQ_OVERRUN] = "send-cq-overrun",
					      [SXRC_INJECT_RECV_CQ_OVERRUN] = "recv-cq-overrun",
					      [SXRC_INJECT_PORT_DOWN] = "port-down",
					      [SXRC_INJECT_PORT_UP] = "port-up",
					      [SXRC_INJECT_DEVICE_FATAL] = "device-fatal");
	const char *device = take_word("a device");
	u32 injection = take_name("an error", &injections);
	struct nl_msg *request;
	u32 qpn = 0;

	if (injection < SXRC_INJECT_PORT_DOWN) {
		if (!take_keyword("qp"))
			usage_error("\"qp N\" must follow \"%s\"", name_of(&injections, injection));
		qpn = take_qpn();
	}
	expect_end();

	request = request_new(SXRC_CMD_INJECT, device);
	request_u32(request, SXRC_A_INJECTION, injection);
	request_nonzero(request, SXRC_A_QPN, qpn);
	request_run(request, NULL, NULL);
	return EXIT_SUCCESS;
}

const struct command fault_command = {
	"fault", fault,
	"Usage: sxrc fault add DEV ACTION [qp N] [opcode NAME]\n"
	"                      [nth N | rate PERCENT [seed N]]\n"
	"       sxrc fault add DEV fail VERB [error NAME] [qp N] [nth N | rate ...]\n"
	"       sxrc fault show DEV\n"
	"       sxrc fault delete DEV RULE\n"
	"       sxrc fault flush DEV\n"
	"\n"
	"Rules apply to packets as DEV receives them. \"fail\" applies to a verb such as\n"
	"create_qp, which then gives that error, or ENOMEM, and \"page-delay\" to page faults.\n"
	"\n"
	"ACTION := drop | delay MS | duplicate | reorder | corrupt | mark | rnr | nak CODE\n"
	"          | page-delay MS\n"
	"CODE   := sequence | invalid | access | operation | invalid-rd\n"
	"\n"
	"  qp N          only packets to this QP\n"
	"  opcode NAME   only these: an operation (SEND, WRITE, READ, READ_RESPONSE,\n"
	"                ACK), an opcode (SEND_FIRST), or one service's (RC_SEND_FIRST)\n"
	"  nth N         hit the Nth packet that matches, and no other\n"
	"  rate PERCENT  hit this share; the same seed picks the same packets\n"
};

const struct command inject_command = {
	"inject", inject,
	"Usage: sxrc inject DEV { qp-error | send-cq-overrun | recv-cq-overrun } qp N\n"
	"       sxrc inject DEV { port-down | port-up | device-fatal }\n"
	"\n"
	"  qp-error      move the QP to the error state, with IBV_EVENT_QP_FATAL\n"
	"  *-cq-overrun  overrun that CQ of the QP, with IBV_EVENT_CQ_ERR\n"
	"  port-down     keep the port down until port-up; the interface stays up\n"
	"  device-fatal  raise IBV_EVENT_DEVICE_FATAL, and fail every QP in use\n"
};
