// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sxrc show and sxrc set. */
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "json.h"
#include "netlink.h"
#include "words.h"

static const struct names ports = NAMES([SXRC_PORT_ACTIVE] = "active", [SXRC_PORT_DOWN] = "down",
					[SXRC_PORT_FORCED_DOWN] = "forced-down");
static const struct names loopbacks = NAMES([SXRC_LOOPBACK_DIRECT] = "direct",
					    [SXRC_LOOPBACK_WIRE] = "wire");
static const struct names gso_modes = NAMES([SXRC_GSO_AUTO] = "auto", [SXRC_GSO_ON] = "on",
					    [SXRC_GSO_OFF] = "off");
static const struct names recoveries = NAMES([SXRC_RECOVERY_SELECTIVE] = "selective",
					     [SXRC_RECOVERY_GO_BACK_N] = "go-back-n");

static void print_device(const struct reply *reply, void *unused)
{
	const char *device = reply_string(reply, SXRC_A_DEVICE);
	const char *netdev = reply_string(reply, SXRC_A_NETDEV);
	const char *port = name_of(&ports, reply_u32(reply, SXRC_A_PORT));
	const char *loopback = name_of(&loopbacks, reply_u32(reply, SXRC_A_LOOPBACK));
	const char *gso = name_of(&gso_modes, reply_u32(reply, SXRC_A_GSO));
	const char *recovery = name_of(&recoveries, reply_u32(reply, SXRC_A_RECOVERY));
	u32 rules = reply_u32(reply, SXRC_A_FAULT_RULES);

	(void)unused;
	if (!use_json) {
		printf("%s: netdev %s port %s loopback %s gso %s faults %u recovery %s\n",
		       device, netdev, port, loopback, gso, rules, recovery);
		return;
	}
	json_open('{');
	json_string("device", device);
	json_string("netdev", netdev);
	json_string("port", port);
	json_string("loopback", loopback);
	json_string("gso", gso);
	json_number("faults", rules);
	json_string("recovery", recovery);
	json_close('}');
}

static int show(void)
{
	const char *device = words_left() ? take_word("a device") : NULL;

	expect_end();
	request_list(request_new(SXRC_CMD_DEVICE_GET, device), !device, print_device, NULL);
	return EXIT_SUCCESS;
}

static int set(void)
{
	const char *device = take_word("a device");
	int loopback = -1, gso = -1, recovery = -1;
	struct nl_msg *request;

	if (!words_left())
		usage_error("a setting is missing after \"%s\"", device);
	while (words_left()) {
		if (take_keyword("loopback"))
			loopback = take_name("a kind of loopback", &loopbacks);
		else if (take_keyword("gso"))
			gso = take_name("a GSO mode", &gso_modes);
		else if (take_keyword("recovery"))
			recovery = take_name("a kind of recovery", &recoveries);
		else
			expect_end();
	}

	request = request_new(SXRC_CMD_DEVICE_SET, device);
	if (loopback >= 0)
		request_u32(request, SXRC_A_LOOPBACK, loopback);
	if (gso >= 0)
		request_u32(request, SXRC_A_GSO, gso);
	if (recovery >= 0)
		request_u32(request, SXRC_A_RECOVERY, recovery);
	request_run(request, NULL, NULL);
	return EXIT_SUCCESS;
}

const struct command show_command = {
	"show", show,
	"Usage: sxrc show [DEV]\n"
	"\n"
	"Lists the devices whose interface is in this network namespace.\n"
};

const struct command set_command = {
	"set", set,
	"Usage: sxrc set DEV [loopback direct|wire] [gso auto|on|off]\n"
	"                    [recovery selective|go-back-n]\n"
	"\n"
	"  loopback  how packets travel between two QPs of this device: by one copy,\n"
	"            or as real packets that tcpdump sees on lo\n"
	"  gso       whether packets go through the network stack in batches: auto,\n"
	"            as any peer accepts; on, as blocks that a card may segment; or off\n"
	"  recovery  whether a loss costs one packet, with peers that can do that too,\n"
	"            or all that follows it, as on an adapter\n"
};
