// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fnmatch.h>
#include <unistd.h>

#include "sim.h"

static const char usage[] =
	"usage: sxrc-sim [-l] [-v] [-s SEED] [-n SEEDS] [PATTERN...]\n"
	"  -l  list the cases\n"
	"  -v  trace every packet, completion and explanation\n"
	"  -s  run only this seed or, with -n, start at it\n"
	"  -n  run each model with this many seeds\n";

static struct sim_case *cases, **last_case = &cases;

void sim_add(struct sim_case *c)
{
	*last_case = c;
	last_case = &c->next;
}

static u64 parse_u64(const char *text)
{
	char *end;
	u64 value = strtoull(text, &end, 0);

	if (*text < '0' || *text > '9' || *end) {
		fprintf(stderr, "sxrc-sim: '%s' is not a number\n", text);
		exit(2);
	}
	return value;
}

/* A case is called FILE/FUNCTION. */
static void name_case(const struct sim_case *c, char *name, size_t size)
{
	const char *file = strrchr(c->file, '/') + 1;

	snprintf(name, size, "%.*s/%s", (int)strcspn(file, "."), file, c->name);
}

static bool selected(const char *name, char **patterns)
{
	if (!*patterns)
		return true;
	while (*patterns && fnmatch(*patterns, name, FNM_LEADING_DIR))
		patterns++;
	return *patterns;
}

static void run(const struct sim_case *c, const char *name, u64 first, u64 seeds)
{
	for (u64 i = 0; i < seeds; i++) {
		sim_begin(name, first + i);
		c->run();
		sim_end();
	}
	if (c->is_model)
		printf("%s: %llu seeds\n", name, seeds);
}

int main(int argc, char **argv)
{
	bool list = false, one_seed = false;
	u64 first = 1, model_seeds = 0;
	u32 count = 0;
	int option;

	setlinebuf(stdout);
	while ((option = getopt(argc, argv, "lvs:n:")) != -1) {
		if (option == 'l') {
			list = true;
		} else if (option == 'v') {
			sim_verbose = true;
		} else if (option == 's') {
			first = parse_u64(optarg);
			one_seed = true;
		} else if (option == 'n') {
			model_seeds = parse_u64(optarg);
		} else {
			fputs(usage, stderr);
			return 2;
		}
	}

	for (const struct sim_case *c = cases; c; c = c->next) {
		u64 seeds = one_seed ? 1 : c->seeds;
		char name[128];

		name_case(c, name, sizeof(name));
		if (!selected(name, argv + optind))
			continue;
		count++;
		if (list)
			puts(name);
		else
			run(c, name, first, c->is_model && model_seeds ? model_seeds : seeds);
	}

	if (!count) {
		fputs("sxrc-sim: no case matches\n", stderr);
		return 2;
	}
	if (!list)
		printf("sxrc-sim: %u passed\n", count);
	return 0;
}
