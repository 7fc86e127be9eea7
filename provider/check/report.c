// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Findings: suppressing, counting and printing them, and the exit status that they give.
 *
 * Under "sxrc check" they also go to its tally, a file in which an empty line says that a
 * process was checked, and any other is a finding. The tool then chooses the status.
 */
#include <fcntl.h>
#include <fnmatch.h>
#include <search.h>
#include <unistd.h>

#include "check.h"
#include "sxrc/json.h"

#define EXIT_FINDINGS 122

static const char *const names[] = {
	[SEND_QUEUE_FULL]	= "send-queue-full",
	[RECEIVE_QUEUE_FULL]	= "receive-queue-full",
	[CQ_OVERRUN]		= "cq-overrun",
	[INLINE_NOT_REQUESTED]	= "inline-not-requested",
	[SGES_NOT_REQUESTED]	= "sges-not-requested",
	[OPCODE_NOT_REQUESTED]	= "opcode-not-requested",
	[FIELD_NOT_REQUESTED]	= "field-not-requested",
	[ZERO_LENGTH_SGE]	= "zero-length-sge",
	[BUFFER_MODIFIED]	= "buffer-modified",
	[MISSING_FENCE]		= "missing-fence",
	[STALE_MR]		= "stale-mr",
	[MR_IN_USE]		= "mr-in-use",
	[AH_IN_USE]		= "ah-in-use",
	[MW_IN_USE]		= "mw-in-use",
	[REQUEST_ABANDONED]	= "request-abandoned",
	[EVENT_NOT_ACKED]	= "event-not-acked",
	[PSN_MISMATCH]		= "psn-mismatch",
	[MTU_MISMATCH]		= "mtu-mismatch",
	[RD_ATOMIC_MISMATCH]	= "rd-atomic-mismatch",
	[XRC_TARGET_GONE]	= "xrc-target-gone",
	[XRC_SRQ_GONE]		= "xrc-srq-gone",
	[XRC_WRONG_DOMAIN]	= "xrc-wrong-domain",
};

/* A finding is a repeat if it has the name of an earlier one, and its @origin. */
struct known {
	enum finding finding;
	const struct stack *origin;
	u32 number;		/* zero if it is suppressed */
	u64 count;
};

/* A finding as it is written. */
struct account {
	const struct known *known;
	char *text;
	struct places call;
	struct places post;
};

static char *suppressions, *json_path, *tally_path;
static void *known_findings;	/* for tsearch() */
static u32 findings;
static bool checking;
static bool untallied;		/* there is a finding that no tool knows of */

static char *copy_setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? check_need(strdup(value)) : NULL;
}

/* One write, so that processes do not mix their lines. */
static bool append(const char *path, int flags, const char *text, size_t length)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
	bool written = fd >= 0 && write(fd, text, length) == (ssize_t)length;

	if (fd >= 0)
		close(fd);
	return written;
}

bool report_init(void)
{
	char *json = copy_setting("SXRC_CHECK_JSON");

	use_json = true;
	suppressions = copy_setting("SXRC_CHECK_SUPPRESS");
	tally_path = copy_setting("SXRC_CHECK_TALLY");
	if (!json)
		return true;

	/* The program may change its folder. */
	json_path = append(json, O_CREAT, "", 0) ? realpath(json, NULL) : NULL;
	if (!json_path)
		fprintf(stderr, "sxrc check: cannot write %s: %s\n", json, strerror(errno));
	free(json);
	return json_path;
}

void report_checking(void)
{
	if (!checking && tally_path && !append(tally_path, 0, "\n", 1))
		tally_path = NULL;
	checking = true;
}

/* In the child of a fork. */
void report_forget(void)
{
	tdestroy(known_findings, free);
	known_findings = NULL;
	findings = 0;
	untallied = false;
}

static bool matches(const char *pattern, const char *name)
{
	return name && !fnmatch(pattern, name, 0);
}

static bool has_place(const char *pattern, const struct places *places)
{
	for (const struct place *p = places->list; p < places->list + places->count; p++)
		if (matches(pattern, p->function) || matches(pattern, basename(p->object)))
			return true;
	return false;
}

static bool passes_through(const char *pattern, const struct account *a)
{
	return has_place(pattern, &a->call) || has_place(pattern, &a->post);
}

/* @rule is NAME, FUNCTION or NAME:FUNCTION. */
static bool suppresses(char *rule, const struct account *a)
{
	const char *name = names[a->known->finding];
	char *function = strchr(rule, ':');

	if (!function)
		return matches(rule, name) || passes_through(rule, a);

	*function++ = '\0';
	return matches(rule, name) && passes_through(function, a);
}

static bool is_suppressed(const struct account *a)
{
	char *list = check_need(strdup(suppressions ?: "")), *rest = list, *rule;
	bool found = false;

	while (!found && (rule = strtok_r(rest, ", \t\r\n", &rest)))
		found = suppresses(rule, a);
	free(list);
	return found;
}

static void print_places(FILE *out, const char *title, const struct places *places)
{
	if (places->count)
		fprintf(out, "  %s:\n", title);
	for (const struct place *p = places->list; p < places->list + places->count; p++) {
		fprintf(out, "    %s ", p->function ?: "??");
		if (p->file)
			fprintf(out, "%s:%d\n", p->file, p->line);
		else
			fprintf(out, "%s+%#llx\n", p->object, p->offset);
	}
}

static void print_text(const struct account *a)
{
	size_t length;
	char *text;
	FILE *out = check_need(open_memstream(&text, &length));

	fprintf(out, "sxrc-check: %s: %s\n", names[a->known->finding], a->text);
	print_places(out, "found in", &a->call);
	print_places(out, "posted in", &a->post);
	fprintf(out, "  finding %u of process %d (%s)\n", a->known->number, getpid(),
		program_invocation_short_name);
	fclose(out);
	dprintf(STDERR_FILENO, "%s", text);
	free(text);
}

static void put_places(const char *key, const struct places *places)
{
	json_open_member(key, '[');
	for (const struct place *p = places->list; p < places->list + places->count; p++) {
		json_open('{');
		if (p->function)
			json_string("function", p->function);
		if (p->file) {
			json_string("file", p->file);
			json_number("line", p->line);
		}
		json_string("object", p->object);
		json_number("offset", p->offset);
		json_close('}');
	}
	json_close(']');
}

/* Without an account, this is the final count of a finding that was repeated. */
static void write_json(const struct known *known, const struct account *a)
{
	size_t length;
	char *line;

	json_stream = check_need(open_memstream(&line, &length));
	json_open('{');
	json_string("finding", names[known->finding]);
	json_number("pid", getpid());
	json_number("number", known->number);
	json_number("count", known->count);
	if (a) {
		json_string("program", program_invocation_short_name);
		json_number("seed", check.seed);
		json_string("text", a->text);
		put_places("found_in", &a->call);
		put_places("posted_in", &a->post);
	}
	json_close('}');
	fclose(json_stream);

	if (json_path && !append(json_path, O_CREAT, line, length))
		dprintf(STDERR_FILENO, "sxrc check: cannot write %s\n", json_path);
	if (!tally_path || !append(tally_path, 0, line, length))
		untallied = true;
	free(line);
}

static int compare_known(const void *a, const void *b)
{
	const struct known *x = a, *y = b;

	return (int)x->finding - (int)y->finding ?: memcmp(&x->origin, &y->origin, sizeof(x->origin));
}

static void publish(struct known *known, const struct stack *call, const struct stack *post,
		    char *text)
{
	struct account a = { .known = known, .text = text };

	symbols_refresh();
	symbols_find(call, &a.call);
	symbols_find(post, &a.post);
	if (symbols_are_same(&a.call, &a.post))
		a.post.count = 0;
	if (is_suppressed(&a))
		return;

	known->number = ++findings;
	print_text(&a);
	write_json(known, &a);
}

/* Most findings are a request's, whichever poll comes upon them. */
static bool blames_call(enum finding finding)
{
	return finding == SEND_QUEUE_FULL || finding == RECEIVE_QUEUE_FULL ||
	       finding == MISSING_FENCE || finding == MR_IN_USE || finding == AH_IN_USE ||
	       finding == MW_IN_USE;
}

void report_at(enum finding finding, const struct stack *call, const struct request *r,
	       const char *format, ...)
{
	struct known key = { finding, r && !blames_call(finding) ? r->stack : call, .count = 1 };
	struct known **found = tfind(&key, &known_findings, compare_known), *known;
	int saved_errno = errno;
	va_list args;
	char *text;

	if (found) {
		(*found)->count++;
		return;
	}

	known = check_need(malloc(sizeof(*known)));
	*known = key;
	check_need(tsearch(known, &known_findings, compare_known));

	va_start(args, format);
	text = check_need(vasprintf(&text, format, args) < 0 ? NULL : text);
	va_end(args);
	publish(known, call, r ? r->stack : NULL, text);
	free(text);
	errno = saved_errno;
}

static void report_repeat(const void *node, VISIT visit, int depth)
{
	const struct known *known = *(struct known *const *)node;

	(void)depth;
	if ((visit != postorder && visit != leaf) || !known->number || known->count == 1)
		return;

	dprintf(STDERR_FILENO, "sxrc check: finding %u of process %d, %s, occurred %llu times\n",
		known->number, getpid(), names[known->finding], known->count);
	write_json(known, NULL);
}

void report_repeats(void)
{
	twalk(known_findings, report_repeat);
}

/* The status with which a process that exits with @status is to end. Needs no lock. */
int report_status(int status)
{
	if (untallied)
		status = EXIT_FINDINGS;
	if (status && checking && (untallied || !tally_path))
		dprintf(STDERR_FILENO, "sxrc check: process %d failed with SXRC_CHECK_SEED=%u\n",
			getpid(), check.seed);
	return status;
}
