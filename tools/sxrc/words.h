/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The command line, read a word at a time. A wrong word ends the program. */
#ifndef SXRC_WORDS_H
#define SXRC_WORDS_H

#include "compat/base.h"

#define EXIT_USAGE 2

/* The names of an enum's values, by value. There may be gaps. */
struct names {
	const char *const *names;
	size_t count;
};

#define NAMES(...) {								\
	(const char *const[]) { __VA_ARGS__ },					\
	sizeof((const char *const[]) { __VA_ARGS__ }) / sizeof(const char *) }

/* "unknown" for a value that a newer kernel has added. */
const char *name_of(const struct names *names, u32 value);

void words_init(char **argv);
/* Wherever a word is expected, "help" prints this text instead. */
void words_set_help(const char *command, const char *text);
__printf(1, 2) _Noreturn void usage_error(const char *format, ...);

bool words_left(void);
/* Takes the next word if it is @word. Each keyword is accepted once. */
bool take_keyword(const char *word);
/* @what names the thing in messages. */
const char *take_word(const char *what);
u32 take_name(const char *what, const struct names *names);
u32 take_number(const char *what, u32 lowest, u32 highest);
u32 take_qpn(void);
char **take_rest(void);
void expect_end(void);

#endif /* SXRC_WORDS_H */
