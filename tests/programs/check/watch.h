/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the checker's test programs share: above all, reading their own findings. */
#ifndef TEST_WATCH_H
#define TEST_WATCH_H

#include "../verbs/lib/test.h"

#define PREFIX "sxrc-check: "

static struct pair p;
static char written[64 * KIB];

/* From here on, standard error is a file of the case's own. */
static inline void watch(void)
{
	check(getenv("SXRC_CHECK") || getenv("SXRC_DEBUG"));
	stderr = stdout;	/* for the case's own failure */
	check(dup2(memfd_create("findings", 0), STDERR_FILENO) >= 0);
}

static inline void begin(void)
{
	watch();
	pair_open(&p);
}

/* The names of the findings so far, with a space between two. */
static inline const char *findings(void)
{
	ssize_t length = pread(STDERR_FILENO, written, sizeof(written) - 1, 0);
	static char names[KIB];
	size_t used = 0;

	check(length >= 0);
	written[length] = '\0';
	*names = '\0';
	for (char *name = written; (name = strstr(name, PREFIX));) {
		name += strlen(PREFIX);
		used += snprintf(names + used, sizeof(names) - used, "%s%.*s", used ? " " : "",
				 (int)strcspn(name, ":"), name);
		check(used < sizeof(names));
	}
	return names;
}

#define expect_findings(names)								\
	(strcmp(findings(), names) ?							\
	 fail("expected the findings \"%s\", but got:\n%s", names, written) : (void)0)

/* The latest findings have @text in them. */
#define expect_text(text) \
	(strstr(written, text) ? (void)0 : fail("\"%s\" is not in:\n%s", text, written))

static inline void post_with(enum ibv_wr_opcode opcode, size_t offset, uint32_t length,
			     unsigned int flags)
{
	struct request r = request(&p.client, opcode, offset, length);

	r.wr.send_flags = flags;
	post(&p.client, &r);
}

/* A SEND, which every transport has, and a receive for it. */
static inline void send_with(size_t offset, uint32_t length, unsigned int flags)
{
	post_receive(&p.server, offset, length + GRH_SIZE);
	post_with(IBV_WR_SEND, offset, length, flags);
}

struct mistake {
	const char *name;
	bool (*gets_away)(void);
};

#define MISTAKE(name) { #name, name }

/* Makes the mistake that the argument names, and returns main()'s status. */
static inline int run_mistake(const struct mistake *list, size_t count, int argc, char **argv)
{
	for (const struct mistake *m = list; m < list + count; m++) {
		if (argc != 2 || strcmp(argv[1], m->name))
			continue;
		if (m->gets_away())
			return EXIT_SUCCESS;
		puts("punished");
		return EXIT_FAILURE;
	}
	fail("usage: %s NAME", *argv);
}

#endif /* TEST_WATCH_H */
