// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A file in the current folder is one XRC domain, though nobody keeps it open. */
#include "../verbs/lib/test.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct ibv_xrcd *open_domain(const char *path, int flags)
{
	struct ibv_context *context = must(ibv_open_device(must(ibv_get_device_list(NULL))[0]));
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = open(path, O_RDWR | O_CREAT, 0600),
		.oflags = flags,
	};
	struct ibv_xrcd *domain;

	check(attr.fd >= 0);
	domain = ibv_open_xrcd(context, &attr);
	ok(close(attr.fd));
	return domain;
}

static bool another_process_finds(const char *path)
{
	int status;

	if (!fork())
		_exit(open_domain(path, 0) ? 0 : 2);
	check(wait(&status) > 0);
	return !status;
}

int main(void)
{
	must(open_domain("domain", O_CREAT));
	check(another_process_finds("domain"));
	ok(link("domain", "linked"));
	check(another_process_finds("linked"));
	ok(rename("domain", "renamed"));
	check(another_process_finds("renamed"));
	ok(unlink("linked"));
	ok(unlink("renamed"));
	check(!another_process_finds("domain"));
	return unlink("domain");
}
