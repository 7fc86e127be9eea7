// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * sxrc-share [-r] [-p] [-u UID:GID] FD FOLDER COMMAND...
 *
 * Become COMMAND, with descriptor FD connected to a child process that serves
 * FOLDER until the descriptor is closed. share.h explains the options.
 *
 * Linux's 9p client either caches too much or gives one file several inodes,
 * and QEMU's virtiofsd needs root or a user namespace. This needs neither.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "share.h"

#define EXIT_SETUP 125

struct options options;
static pid_t command;

/* A guest would wait for ever for its files, so it ends too. */
void die(const char *what)
{
	warn("%s", what);
	if (command == getppid())
		kill(command, SIGTERM);
	exit(EXIT_SETUP);
}

static void serve(int socket, const char *folder)
{
	struct rlimit files;

	/* All that the guest's processes have open is open here. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	/* The guest applies its own mask, and gets errors in place of signals. */
	umask(0);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	node_open_root(folder);
	vhost_serve(socket);
}

static bool parse_options(int argc, char **argv)
{
	struct owner *borrower = &options.borrower;

	for (;;) {
		switch (getopt(argc, argv, "+rpu:")) {
		case 'r':
			options.read_only = true;
			break;
		case 'p':
			options.pipes = true;
			break;
		case 'u':
			options.lent = true;
			if (sscanf(optarg, "%u:%u", &borrower->uid, &borrower->gid) != 2)
				return false;
			break;
		case -1:
			return argc - optind >= 3;
		default:
			return false;
		}
	}
}

int main(int argc, char **argv)
{
	int ends[2];
	pid_t child;

	if (!parse_options(argc, argv))
		errx(EXIT_SETUP, "usage: [-r] [-p] [-u UID:GID] FD FOLDER COMMAND...");
	argv += optind;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("socketpair");
	command = getpid();
	child = fork();
	if (child < 0)
		die("fork");
	if (!child) {
		/* Other servers must see their sockets close when the command ends. */
		dup2(ends[0], STDIN_FILENO);
		closefrom(STDERR_FILENO + 1);
		serve(STDIN_FILENO, argv[1]);
		return EXIT_SUCCESS;
	}
	/* Unlike the original, a copy stays open in the command. */
	if (dup2(dup(ends[1]), atoi(argv[0])) < 0)
		die("dup2");
	execvp(argv[2], argv + 2);
	die(argv[2]);
}
