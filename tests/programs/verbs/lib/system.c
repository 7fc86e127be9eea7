// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "test.h"

#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define FORMAT(buffer, format)						\
	do {								\
		va_list args;						\
		va_start(args, format);					\
		vsnprintf(buffer, sizeof(buffer), format, args);	\
		va_end(args);						\
	} while (0)

static const char *run_command(const char *command)
{
	static __thread char output[64 * KIB];
	FILE *pipe = must(popen(command, "re"));

	output[fread(output, 1, sizeof(output) - 1, pipe)] = 0;
	if (pclose(pipe))
		fail("'%s' failed: %s", command, output);
	return output;
}

const char *shell(const char *format, ...)
{
	char command[1024];

	FORMAT(command, format);
	return run_command(command);
}

const char *shell_at(const char *role, const char *format, ...)
{
	const char *output;
	char command[1024];

	FORMAT(command, format);
	enter_namespace(role);
	output = run_command(command);
	enter_namespace(NULL);
	return output;
}

const char *find_number(const char *text, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
		if ((at == text || at[-1] == ' ' || at[-1] == '\n') && at[length] == ' ')
			return at + length + 1;
	return NULL;
}

uint64_t number_after(const char *text, const char *name)
{
	const char *number = find_number(text, name);

	if (!number)
		fail("no '%s' in: %s", name, text);
	return strtoull(number, NULL, 0);
}

const char *read_text(const char *format, ...)
{
	static __thread char text[16 * KIB];
	char path[PATH_MAX];
	FILE *file;

	FORMAT(path, format);
	file = fopen(path, "re");
	if (!file)
		fail("%s: %s", path, strerror(errno));
	text[fread(text, 1, sizeof(text) - 1, file)] = 0;
	check(!ferror(file));
	fclose(file);
	return text;
}

void write_text(const char *text, const char *format, ...)
{
	char path[PATH_MAX];
	int fd;

	FORMAT(path, format);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		fail("writing '%s' to %s: %s", text, path, strerror(errno));
	close(fd);
}

void enter_namespace(const char *role)
{
	int fd = open(role ? end_setting(role, "NETNS") : "/proc/1/ns/net", O_RDONLY);

	check(fd >= 0);
	ok(setns(fd, CLONE_NEWNET));
	close(fd);
}

bool is_one_device(void)
{
	return !strcmp(end_setting("SERVER", "DEV"), end_setting("CLIENT", "DEV"));
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	check(memory != MAP_FAILED);
	return memory;
}

pid_t spawn(void (*function)(void *), void *argument)
{
	pid_t child = fork();

	check(child >= 0);
	if (child)
		return child;
	ok(prctl(PR_SET_PDEATHSIG, SIGKILL));
	function(argument);
	_exit(EXIT_SUCCESS);
}

void join(pid_t child)
{
	int status;

	check_eq(waitpid(child, &status, 0), child);
	check_eq(status, 0);
}

void kill_child(pid_t child)
{
	int status;

	ok(kill(child, SIGKILL));
	wait_for(waitpid(child, &status, WNOHANG) == child);
	check(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

void move_to_cpu(unsigned int number)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(number % sysconf(_SC_NPROCESSORS_ONLN), &cpus);
	ok(sched_setaffinity(0, sizeof(cpus), &cpus));
}
