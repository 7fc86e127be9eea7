/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A program is a table of cases. Each runs in a process of its own, once for
 * each of its variants, which presets @options.
 */
#ifndef TEST_CASES_H
#define TEST_CASES_H

enum variant {
	RC	= 1 << 0,
	XRC	= 1 << 1,
	UC	= 1 << 2,
	UD	= 1 << 3,
	RC_SRQ	= 1 << 4,
	UD_SRQ	= 1 << 5,
	/* With ibv_wr_*() and extended polling. */
	RC_EX	= 1 << 6,
	XRC_EX	= 1 << 7,
	UC_EX	= 1 << 8,
	UD_EX	= 1 << 9,
	/* Reliable datagrams, the driver QP. */
	RDM	= 1 << 10,
};

struct test_case {
	const char *name;
	void (*run)(void);
	unsigned int variants;	/* none: run once, with the default options */
};

#define CASE(function, variants) { #function, function, variants }

/*
 * Runs the cases that the arguments select, or all, and returns main()'s status.
 * An argument is a glob for CASE or CASE-VARIANT. --list prints the names.
 */
int run_cases(const struct test_case *cases, size_t count, int argc, char **argv);

#endif /* TEST_CASES_H */
