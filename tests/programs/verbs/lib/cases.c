// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "test.h"

#include <fnmatch.h>
#include <sys/wait.h>

/* In the order of enum variant. */
static const struct variant_info {
	const char *suffix;
	enum ibv_qp_type type;
	bool srq;
	bool extended;
} variants[] = {
	{ "-rc",	IBV_QPT_RC,		false,	false },
	{ "-xrc",	IBV_QPT_XRC_SEND,	false,	false },
	{ "-uc",	IBV_QPT_UC,		false,	false },
	{ "-ud",	IBV_QPT_UD,		false,	false },
	{ "-rc-srq",	IBV_QPT_RC,		true,	false },
	{ "-ud-srq",	IBV_QPT_UD,		true,	false },
	{ "-rc-ex",	IBV_QPT_RC,		false,	true },
	{ "-xrc-ex",	IBV_QPT_XRC_SEND,	false,	true },
	{ "-uc-ex",	IBV_QPT_UC,		false,	true },
	{ "-ud-ex",	IBV_QPT_UD,		false,	true },
	{ "-rdm",	IBV_QPT_DRIVER,		false,	false },
};

struct run {
	char **patterns;
	bool list;
	unsigned int selected, skipped, failed;
};

static bool is_selected(const struct run *run, const char *base, const char *name)
{
	for (char **pattern = run->patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, base, 0) || !fnmatch(*pattern, name, 0))
			return true;
	return !*run->patterns;
}

static int run_in_child(const struct test_case *test, const struct variant_info *variant)
{
	pid_t child = fork();
	int status;

	check(child >= 0);
	if (!child) {
		if (variant) {
			options.type = variant->type;
			options.srq = variant->srq;
			options.extended = variant->extended;
		}
		test->run();
		_exit(EXIT_SUCCESS);
	}
	check_eq(waitpid(child, &status, 0), child);
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	printf("ended by signal %d\n", WTERMSIG(status));
	return EXIT_FAILURE;
}

static void run_one(struct run *run, const struct test_case *test,
		    const struct variant_info *variant)
{
	uint64_t began = now_ms();
	char name[80];
	int status;

	snprintf(name, sizeof(name), "%s%s", test->name, variant ? variant->suffix : "");
	if (!is_selected(run, test->name, name))
		return;
	run->selected++;
	if (run->list) {
		puts(name);
		return;
	}

	status = run_in_child(test, variant);
	run->skipped += status == EXIT_SKIP;
	run->failed += status && status != EXIT_SKIP;
	printf("%s %s (%ju ms)\n", !status ? "ok" : status == EXIT_SKIP ? "skipped" : "FAILED",
	       name, now_ms() - began);
}

int run_cases(const struct test_case *cases, size_t count, int argc, char **argv)
{
	struct run run = { .list = argc > 1 && !strcmp(argv[1], "--list") };

	run.patterns = argv + 1 + run.list;
	setlinebuf(stdout);
	/* Load the providers once, not in every case. */
	if (!run.list)
		ibv_free_device_list(must(ibv_get_device_list(NULL)));
	for (const struct test_case *test = cases; test < cases + count; test++) {
		if (!test->variants)
			run_one(&run, test, NULL);
		for (size_t i = 0; i < ARRAY_SIZE(variants); i++)
			if (test->variants & 1U << i)
				run_one(&run, test, &variants[i]);
	}

	if (!run.selected)
		fail("no case matches; --list names them");
	if (run.failed)
		return EXIT_FAILURE;
	return run.skipped ? EXIT_SKIP : EXIT_SUCCESS;
}
