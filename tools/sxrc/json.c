// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdio.h>

#include "json.h"

bool use_json;

static unsigned int depth;
static bool follows_value;

static void quote(const char *text)
{
	putchar('"');
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c == '"' || *c == '\\')
			printf("\\%c", *c);
		else if (*c < ' ')
			printf("\\u%04x", *c);
		else
			putchar(*c);
	}
	putchar('"');
}

static bool begin_value(const char *key)
{
	if (!use_json)
		return false;

	if (follows_value)
		putchar(',');
	if (key) {
		quote(key);
		putchar(':');
	}
	follows_value = true;
	return true;
}

void json_open(char bracket)
{
	if (!begin_value(NULL))
		return;
	putchar(bracket);
	follows_value = false;
	depth++;
}

void json_close(char bracket)
{
	if (!use_json)
		return;
	putchar(bracket);
	follows_value = --depth;
	if (!depth)
		putchar('\n');
}

void json_string(const char *key, const char *value)
{
	if (begin_value(key))
		quote(value);
}

void json_number(const char *key, u64 value)
{
	if (begin_value(key))
		printf("%llu", value);
}

void json_real(const char *key, double value)
{
	if (begin_value(key))
		printf("%g", value);
}

void json_bool(const char *key, bool value)
{
	if (begin_value(key))
		fputs(value ? "true" : "false", stdout);
}

void json_time(const char *key, u64 ns)
{
	if (begin_value(key))
		printf("%llu.%09llu", ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
}
