// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sxrc: inspect, disturb and trace sxrc devices. docs/tool.md is the manual. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "json.h"
#include "words.h"

static const char help[] =
	"Usage: sxrc [-j] COMMAND ...\n"
	"\n"
	"  show     list devices and their settings\n"
	"  set      change how a device sends packets\n"
	"  why      explain recent failures\n"
	"  xrc      show which processes share XRC domains and targets\n"
	"  check    find the bugs in a program that only an adapter would punish\n"
	"  fault    drop, delay or refuse packets on purpose\n"
	"  inject   force an error on a QP, a CQ, the port or the device\n"
	"  trace    show the protocol, live or from a capture\n"
	"  doctor   find out why programs see no working device\n"
	"\n"
	"  -j, --json     print JSON\n"
	"  -V, --version  print the version\n"
	"\n"
	"\"sxrc COMMAND help\" describes a command.\n";

static const struct command *const commands[] = {
	&show_command, &set_command, &why_command, &fault_command, &inject_command,
	&trace_command, &doctor_command, &check_command, &xrc_command,
};

static int run(void)
{
	const char *word;

	words_set_help("", help);
	if (take_keyword("-V") || take_keyword("--version")) {
		puts("sxrc " SXRC_VERSION);
		return EXIT_SUCCESS;
	}
	use_json = take_keyword("-j") || take_keyword("--json");
	if (!words_left()) {
		fputs(help, stderr);
		return EXIT_USAGE;
	}

	word = take_word("a command");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(word, commands[i]->name))
			continue;
		words_set_help(word, commands[i]->help);
		return commands[i]->run();
	}
	usage_error("\"%s\" is not %s", word, *word == '-' ? "an option" : "a command");
}

int main(int argc, char **argv)
{
	int status;

	words_init(argv + !!argc);
	status = run();
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
