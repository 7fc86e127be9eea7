/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The tool's commands. Each reads its own words, and returns the exit status. */
#ifndef SXRC_COMMANDS_H
#define SXRC_COMMANDS_H

struct command {
	const char *name;
	int (*run)(void);
	const char *help;
};

extern const struct command show_command, set_command, why_command, check_command, xrc_command;
extern const struct command fault_command, inject_command, trace_command, doctor_command;

#endif /* SXRC_COMMANDS_H */
