// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "profile.h"

#define MAX_FILE_SIZE	(1 << 20)
#define OWN_PREFIX	"sxrc."

/* The files of profiles/ are part of the library, so that it needs no path to them. */
#define EMBED(name)									\
	asm(".pushsection .rodata\n.hidden profile_" #name "\nprofile_" #name ":\n"	\
	    ".incbin \"provider/check/profiles/" #name "\"\n.byte 0\n.popsection");	\
	extern const char profile_##name[] __attribute__((visibility("hidden")))

EMBED(connectx3);
EMBED(connectx5);
EMBED(qedr);
EMBED(portable);

static const struct built_in {
	const char *name;
	const char *text;
} built_ins[] = {
	{ "connectx3", profile_connectx3 },
	{ "connectx5", profile_connectx5 },
	{ "qedr", profile_qedr },
	{ "portable", profile_portable },
};

static const struct number {
	const char *key;
	size_t offset;
} numbers[] = {
#define NUMBER(name) { #name, offsetof(struct profile, name) }
	PROFILE_LIMITS(NUMBER),
	{ OWN_PREFIX "max_inline_data", offsetof(struct profile, max_inline_data) },
};

/* In the order of their enums' bits. */
static const char *const features[] = {
	"uc", "ud", "atomics", "resize-cq", "rereg-mr", "extended-cq", "extended-send",
	"on-demand", "device-memory", NULL
};

static const char *const roundings[] = { "mlx4", "mlx5", NULL };
static const char *const srq_errors[] = { "REM_INV_RD_REQ_ERR", "REM_INV_REQ_ERR", NULL };

struct reader {
	struct profile *profile;
	const char *name;
	unsigned int line;
	unsigned int devices;
	u32 seen;		/* a bit for each of numbers[] */
	bool has_flags;
	bool inherits;
};

static bool parse(const char *name, const char *text, struct profile *profile);

static __printf(2, 3) bool complain(const struct reader *r, const char *format, ...)
{
	va_list args;

	fprintf(stderr, "sxrc check: %s:%u: ", r->name, r->line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	return false;
}

static const char *built_in(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(built_ins); i++)
		if (!strcmp(name, built_ins[i].name))
			return built_ins[i].text;
	return NULL;
}

static u64 *number_in(struct profile *profile, size_t index)
{
	return (u64 *)((char *)profile + numbers[index].offset);
}

static bool read_number(const struct reader *r, const char *key, const char *value, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(value, &end, strncasecmp(value, "0x", 2) ? 10 : 16);
	if (isdigit((unsigned char)*value) && !*end && !errno)
		return true;
	return complain(r, "%s is \"%s\", which is not a whole number", key, value);
}

/* A listing has a second max_sge, for tag matching. */
static bool read_limit(struct reader *r, size_t index, const char *value)
{
	u64 *limit = number_in(r->profile, index), number;
	const char *key = numbers[index].key;

	if (r->seen & BIT(index))
		return !strcmp(key, "max_sge") || complain(r, "%s is given twice", key);
	r->seen |= BIT(index);
	if (!read_number(r, key, value, &number))
		return false;
	*limit = min(*limit, number);
	return true;
}

/* Gives the set of those @choices that @value lists. */
static bool read_words(const struct reader *r, const char *key, char *value,
		       const char *const *choices, u32 *set)
{
	char *word, list[128] = "";
	size_t i, used = 0;

	for (*set = 0; (word = strtok_r(value, " ,", &value)); *set |= BIT(i)) {
		for (i = 0; choices[i] && strcmp(word, choices[i]); i++)
			continue;
		if (choices[i])
			continue;
		for (i = 0; choices[i]; i++)
			used += snprintf(list + used, sizeof(list) - used, " %s", choices[i]);
		return complain(r, "%s has \"%s\"; choose from%s", key, word, list);
	}
	return true;
}

static bool read_choice(const struct reader *r, const char *key, char *value,
			const char *const *choices, u32 *bit)
{
	return read_words(r, key, value, choices, bit) &&
	       (__builtin_popcount(*bit) == 1 || complain(r, "%s takes one word", key));
}

/* What only some of them would round up is not rounded. */
static bool take_least(struct reader *r, char *value)
{
	struct profile *ours = r->profile, other;
	char *name;

	while ((name = strtok_r(value, " ,", &value))) {
		if (!built_in(name))
			return complain(r, "\"%s\" is not a built-in profile", name);
		parse(name, built_in(name), &other);
		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			*number_in(ours, i) = min(*number_in(ours, i), *number_in(&other, i));
		ours->device_cap_flags &= other.device_cap_flags;
		ours->lacks |= other.lacks;
		ours->must_fit |= other.must_fit;
		ours->srq_error_is_plain |= other.srq_error_is_plain;
		r->inherits = true;
	}
	return true;
}

static bool read_own(struct reader *r, const char *key, char *value)
{
	const char *name = key + strlen(OWN_PREFIX);
	struct profile *p = r->profile;
	bool good;
	u32 set;

	if (!strcmp(name, "least_of"))
		return take_least(r, value);

	if (!strcmp(name, "lacks")) {
		good = read_words(r, key, value, features, &set);
		p->lacks |= set;
	} else if (!strcmp(name, "rounding")) {
		good = read_choice(r, key, value, roundings, &p->rounding);
		p->must_fit |= p->rounding;
	} else if (!strcmp(name, "wrong_srq_status")) {
		good = read_choice(r, key, value, srq_errors, &set);
		p->srq_error_is_plain = set == BIT(1);
	} else {
		good = complain(r, "%s is not a setting", key);
	}
	return good;
}

static bool read_pair(struct reader *r, const char *key, char *value)
{
	u64 flags;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!strcmp(key, numbers[i].key))
			return read_limit(r, i, value);
	if (!strncmp(key, OWN_PREFIX, strlen(OWN_PREFIX)))
		return read_own(r, key, value);

	if (!strcmp(key, "hca_id") && r->devices++)
		return complain(r, "a second device starts here; use 'ibv_devinfo -v -d NAME'");
	if (!strcmp(key, "atomic_cap") && strstr(value, "NONE"))
		r->profile->lacks |= FEATURE_ATOMICS;
	if (strcmp(key, "device_cap_flags"))
		return true;

	r->has_flags = true;
	if (!read_number(r, key, value, &flags))
		return false;
	r->profile->device_cap_flags &= flags;
	return true;
}

/*
 * A listing comes pasted: indented, quoted with '>', or with a web page's spaces. So all
 * that is not printable ASCII counts as a space, and a key starts at the first letter.
 */
static bool read_line(struct reader *r, char *line)
{
	char *key, *value, *end;

	for (char *c = line; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = ' ';
	key = line + strspn(line, " >|*-`\"");
	value = strchr(key, ':');
	if (*key == '#' || !value)
		return true;

	for (end = value; end > key && end[-1] == ' '; end--)
		continue;
	*end = '\0';
	value += 1 + strspn(value + 1, " ");
	for (end = value + strcspn(value, "#"); end > value && strchr(" `\"", end[-1]); end--)
		continue;
	*end = '\0';
	return read_pair(r, key, value);
}

static bool has_seen(const struct reader *r, const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!strcmp(key, numbers[i].key))
			return r->seen & BIT(i);
	return false;
}

static bool parse(const char *name, const char *text, struct profile *profile)
{
	struct reader r = { .profile = profile, .name = name };

	*profile = (struct profile) { .device_cap_flags = UINT32_MAX };
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		*number_in(profile, i) = U64_MAX;

	do {
		size_t length = strcspn(text, "\r\n");
		char line[1024];

		r.line++;
		snprintf(line, sizeof(line), "%.*s", (int)length, text);
		if (!read_line(&r, line))
			return false;
		text += length;
		text += !strncmp(text, "\r\n", 2) ? 2 : !!*text;
	} while (*text);

	if (r.inherits || (r.has_flags && has_seen(&r, "max_qp_wr") && has_seen(&r, "max_sge")))
		return true;
	return complain(&r, "the file ends without max_qp_wr, max_sge or device_cap_flags; it should hold the output of 'ibv_devinfo -v'");
}

static bool parse_file(const char *path, FILE *file, struct profile *profile)
{
	char *text = calloc(1, MAX_FILE_SIZE + 1);
	size_t size = text ? fread(text, 1, MAX_FILE_SIZE, file) : 0;
	const char *flaw = NULL;
	bool good;

	if (!text || ferror(file))
		flaw = strerror(errno);
	else if (size == MAX_FILE_SIZE)
		flaw = "it is too large for a profile";
	else if (strlen(text) != size)
		flaw = "it is binary or UTF-16; save it as UTF-8 text";
	if (flaw)
		fprintf(stderr, "sxrc check: cannot read %s: %s\n", path, flaw);
	good = !flaw && parse(path, text, profile);
	free(text);
	return good;
}

bool profile_is_built_in(const char *name)
{
	return built_in(name);
}

bool profile_load(const char *name, struct profile *profile)
{
	FILE *file;
	bool good;

	if (built_in(name))
		return parse(name, built_in(name), profile);

	file = fopen(name, "re");
	if (!file) {
		fprintf(stderr, "sxrc check: cannot open %s: %s; the built-in profiles are", name,
			strerror(errno));
		for (size_t i = 0; i < ARRAY_SIZE(built_ins); i++)
			fprintf(stderr, " %s", built_ins[i].name);
		fputc('\n', stderr);
		return false;
	}
	good = parse_file(name, file, profile);
	fclose(file);
	return good;
}
