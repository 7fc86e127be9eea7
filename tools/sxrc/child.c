// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <unistd.h>

#include "child.h"

pid_t child_start(char **program, const sigset_t *mask, int failure)
{
	posix_spawnattr_t attr;
	pid_t child;

	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, mask);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawnp(&child, *program, NULL, &attr, program, environ);
	if (errno)
		err(errno == ENOENT ? EXIT_NOT_FOUND : failure, "cannot run %s", *program);
	posix_spawnattr_destroy(&attr);
	return child;
}
