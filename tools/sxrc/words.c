// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "wire/packet.h"
#include "words.h"

static char **next;
static const char *help_command, *help_text;
static const char *keywords_seen[16];

const char *name_of(const struct names *names, u32 value)
{
	return value < names->count && names->names[value] ? names->names[value] : "unknown";
}

void words_init(char **argv)
{
	next = argv;
}

void words_set_help(const char *command, const char *text)
{
	help_command = command;
	help_text = text;
}

_Noreturn void usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
	fprintf(stderr, "Try \"sxrc %s%shelp\".\n", help_command, *help_command ? " " : "");
	exit(EXIT_USAGE);
}

bool words_left(void)
{
	if (*next && (!strcmp(*next, "help") || !strcmp(*next, "-h") || !strcmp(*next, "--help"))) {
		fputs(help_text, stdout);
		exit(EXIT_SUCCESS);
	}
	return *next;
}

bool take_keyword(const char *word)
{
	size_t i;

	if (!words_left() || strcmp(*next, word))
		return false;

	for (i = 0; i < ARRAY_SIZE(keywords_seen) - 1 && keywords_seen[i]; i++)
		if (!strcmp(keywords_seen[i], word))
			usage_error("\"%s\" is given twice", word);
	keywords_seen[i] = *next++;
	return true;
}

const char *take_word(const char *what)
{
	if (!words_left())
		usage_error("%s is missing after \"%s\"", what, next[-1]);
	return *next++;
}

u32 take_name(const char *what, const struct names *names)
{
	const char *word = take_word(what);
	char choices[256] = "";
	size_t used = 0;

	for (size_t i = 0; i < names->count; i++) {
		if (!names->names[i])
			continue;
		if (!strcmp(word, names->names[i]))
			return i;
		if (used < sizeof(choices))
			used += snprintf(choices + used, sizeof(choices) - used, "%s%s",
					 used ? ", " : "", names->names[i]);
	}
	usage_error("\"%s\" is not %s; choose from %s", word, what, choices);
}

/* Decimal, or hexadecimal as perftest prints QP numbers; never octal. */
u32 take_number(const char *what, u32 lowest, u32 highest)
{
	const char *word = take_word(what);
	char *end;
	u64 value = strtoull(word, &end, strncasecmp(word, "0x", 2) ? 10 : 16);

	if (!isdigit((unsigned char)*word) || *end || value < lowest || value > highest)
		usage_error("\"%s\" is not %s from %u to %u", word, what, lowest, highest);
	return value;
}

u32 take_qpn(void)
{
	return take_number("a QP number", 1, SXRC_MULTICAST_QPN - 1);
}

char **take_rest(void)
{
	char **rest = next;

	while (*next)
		next++;
	return rest;
}

void expect_end(void)
{
	if (words_left())
		usage_error("\"%s\" is not expected after \"%s\"", *next, next[-1]);
}
