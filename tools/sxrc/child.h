/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Starting the program that a command watches. */
#ifndef SXRC_TOOL_CHILD_H
#define SXRC_TOOL_CHILD_H

#include <signal.h>
#include <sys/types.h>

/* As a shell has them. */
#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127

/* If it fails, the tool exits: with EXIT_NOT_FOUND if there is no such file, or else @failure. */
pid_t child_start(char **program, const sigset_t *mask, int failure);

#endif /* SXRC_TOOL_CHILD_H */
