// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * sxrc check. The checker itself is a layer in the provider, set up through the
 * environment. This runs a program with it, and gathers what its processes found.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../provider/check/profile.h"
#include "child.h"
#include "commands.h"
#include "json.h"
#include "words.h"

#define EXIT_FINDINGS	122

/* In this file an empty line says that a process was checked, and any other is a finding. */
static char *tally_path;

static void set(const char *name, const char *value)
{
	if (setenv(name, value, true))
		err(EXIT_FAILURE, "%s", name);
}

static void set_seed(u32 seed)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", seed);
	set("SXRC_CHECK_SEED", text);
}

/* The program may change its folder. */
static void set_path(const char *name, const char *path)
{
	char *whole = realpath(path, NULL);

	if (!whole)
		err(EXIT_FAILURE, "cannot find %s", path);
	set(name, whole);
	free(whole);
}

static void set_json_file(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);

	if (fd < 0 || close(fd))
		err(EXIT_FAILURE, "cannot write %s", path);
	set_path("SXRC_CHECK_JSON", path);
}

/* An option overrides the environment. Returns the program's words. */
static char **take_options(void)
{
	char **program;

	while (!take_keyword("--")) {
		if (take_keyword("--seed"))
			set_seed(take_number("a seed", 0, UINT32_MAX));
		else if (take_keyword("--suppress"))
			set("SXRC_CHECK_SUPPRESS", take_word("a list"));
		else if (take_keyword("--json"))
			set_json_file(take_word("a file"));
		else if (take_keyword("--like"))
			set("SXRC_CHECK_LIKE", take_word("an adapter"));
		else if (take_keyword("--no-provoke"))
			set("SXRC_CHECK_PROVOKE", "0");
		else
			usage_error("\"%s\" is not an option; the program follows \"--\"",
				    take_word("\"-- PROGRAM\""));
	}
	program = take_rest();
	if (!*program)
		usage_error("a program is missing after \"--\"");
	return program;
}

static void check_profile(void)
{
	const char *name = getenv("SXRC_CHECK_LIKE");
	struct profile profile;

	if (!name || !*name)
		return;
	if (!profile_load(name, &profile))
		exit(EXIT_USAGE);
	if (!profile_is_built_in(name))
		set_path("SXRC_CHECK_LIKE", name);
}

static void remove_tally(void)
{
	unlink(tally_path);
}

static FILE *open_tally(void)
{
	const char *folder = getenv("TMPDIR");
	int fd = -1;

	folder = folder && *folder ? folder : "/tmp";
	if (asprintf(&tally_path, "%s/sxrc-check.XXXXXX", folder) >= 0)
		fd = mkostemp(tally_path, O_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE, "cannot make a file in %s", folder);
	atexit(remove_tally);
	set_path("SXRC_CHECK_TALLY", tally_path);
	return fdopen(fd, "r");
}

/* Returns the status as a shell would. A terminal's signals reach the program by themselves. */
static int run_program(char **program)
{
	static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t signals, original;
	siginfo_t info;
	pid_t child;
	int status;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
		sigaddset(&signals, awaited[i]);
	sigprocmask(SIG_BLOCK, &signals, &original);

	child = child_start(program, &original, EXIT_CANNOT_RUN);
	while (waitpid(child, &status, WNOHANG) != child)
		if (sigwaitinfo(&signals, &info) > 0 && info.si_signo != SIGCHLD &&
		    info.si_code != SI_KERNEL)
			kill(child, info.si_signo);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int conclude(FILE *tally, const char *program, int status)
{
	bool checked = false, found = false;
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, tally) > 0) {
		checked = true;
		found |= *line != '\n';
		if (use_json && *line != '\n')
			fputs(line, stdout);
	}
	free(line);

	if (!checked)
		fprintf(stderr, "sxrc check: no process of %s opened an sxrc device\n", program);
	else if (found || status)
		fprintf(stderr, "sxrc check: %s %s status %d; to repeat the run, use --seed %s\n",
			program, found ? "has findings, and had" : "failed with", status,
			getenv("SXRC_CHECK_SEED"));
	return found ? EXIT_FINDINGS : status;
}

static int check(void)
{
	char **program = take_options();
	const char *seed = getenv("SXRC_CHECK_SEED");
	FILE *tally = open_tally();
	u32 random_seed;

	check_profile();
	if (!seed || !*seed) {
		if (getrandom(&random_seed, sizeof(random_seed), 0) < 0)
			err(EXIT_FAILURE, "cannot choose a seed");
		set_seed(random_seed);
	}
	set("SXRC_CHECK", "1");
	return conclude(tally, *program, run_program(program));
}

const struct command check_command = {
	"check", check,
	"Usage: sxrc check [OPTION...] -- PROGRAM [ARGUMENT...]\n"
	"\n"
	"Runs a program and its children, and reports the uses of verbs that sxrc would\n"
	"forgive and an adapter may not. The status is 122 if there are findings.\n"
	"\n"
	"  --like ADAPTER   have its limits: connectx3, connectx5, qedr, portable, or a\n"
	"                   file with the output of 'ibv_devinfo -v'\n"
	"  --seed N         repeat the delays and scrambling of an earlier run\n"
	"  --no-provoke     delay and scramble nothing\n"
	"  --suppress LIST  ignore these: NAME, FUNCTION or NAME:FUNCTION, with commas\n"
	"  --json FILE      also write each finding there, as a line of JSON\n"
};
