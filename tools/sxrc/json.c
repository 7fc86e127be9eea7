// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdio.h>

#include "json.h"

bool use_json;
FILE *json_stream;

static unsigned int depth;
static bool follows_value;

static FILE *stream(void)
{
	return json_stream ?: stdout;
}

static void quote(const char *text)
{
	fputc('"', stream());
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c == '"' || *c == '\\')
			fprintf(stream(), "\\%c", *c);
		else if (*c < ' ')
			fprintf(stream(), "\\u%04x", *c);
		else
			fputc(*c, stream());
	}
	fputc('"', stream());
}

static bool begin_value(const char *key)
{
	if (!use_json)
		return false;

	if (follows_value)
		fputc(',', stream());
	if (key) {
		quote(key);
		fputc(':', stream());
	}
	follows_value = true;
	return true;
}

void json_open_member(const char *key, char bracket)
{
	if (!begin_value(key))
		return;
	fputc(bracket, stream());
	follows_value = false;
	depth++;
}

void json_open(char bracket)
{
	json_open_member(NULL, bracket);
}

void json_close(char bracket)
{
	if (!use_json)
		return;
	fputc(bracket, stream());
	follows_value = --depth;
	if (!depth)
		fputc('\n', stream());
}

void json_string(const char *key, const char *value)
{
	if (begin_value(key))
		quote(value);
}

void json_number(const char *key, u64 value)
{
	if (begin_value(key))
		fprintf(stream(), "%llu", value);
}

void json_real(const char *key, double value)
{
	if (begin_value(key))
		fprintf(stream(), "%g", value);
}

void json_bool(const char *key, bool value)
{
	if (begin_value(key))
		fputs(value ? "true" : "false", stream());
}

void json_time(const char *key, u64 ns)
{
	if (begin_value(key))
		fprintf(stream(), "%llu.%09llu", ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
}
