// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * smc_exchange [SERVER-ADDRESS]
 *
 * The two ends of an SMC socket take turns to send blocks, and check every byte.
 */
#include "../../programs/verbs/lib/test.h"

#define PORT 4000

/* The smallest travel inline, and the largest go round the socket's buffers. */
static const size_t sizes[] = { 1, 40, 4097, 100000, 2000003 };

static uint8_t buffer[2 * MIB];

static int open_stream(const char *server)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	int fd = socket(AF_SMC, SOCK_STREAM, 0), yes = 1;

	check(fd >= 0);
	if (server) {
		address.sin_addr.s_addr = inet_addr(server);
		ok(connect(fd, (struct sockaddr *)&address, sizeof(address)));
		return fd;
	}
	ok(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)));
	ok(bind(fd, (struct sockaddr *)&address, sizeof(address)));
	ok(listen(fd, 1));
	return accept(fd, NULL, NULL);
}

static void take_turn(int fd, size_t size, int turn, bool sends)
{
	step("%zu bytes, turn %d", size, turn);
	if (sends) {
		fill(buffer, size, size + turn);
		/* Unlike TCP, SMC returns as soon as its buffer is full. */
		for (size_t done = 0; done < size;) {
			ssize_t sent = send(fd, buffer + done, size - done, 0);

			check(sent > 0);
			done += sent;
		}
	} else {
		check_eq(recv(fd, buffer, size, MSG_WAITALL), size);
		verify(buffer, size, size + turn);
	}
}

int main(int argc, char **argv)
{
	bool client = argc > 1;
	int fd = open_stream(argv[1]);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		take_turn(fd, sizes[i], 0, client);
		take_turn(fd, sizes[i], 1, !client);
	}
	/* The server, which sent last, stays until the client has it all. */
	if (!client)
		ok(recv(fd, buffer, 1, 0));
	return close(fd);
}
