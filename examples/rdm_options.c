// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <getopt.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "common.h"
#include "rdm_options.h"

#define EXIT_USAGE 2

static const char usage[] =
	"Usage: sxrc_rdm_pingpong [OPTION...]        wait for a client\n"
	"       sxrc_rdm_pingpong [OPTION...] HOST   connect to a server\n"
	"\n"
	"  -p, --port=PORT      TCP port for the set-up (18515)\n"
	"  -d, --ib-dev=NAME    RDMA device (the first sxrc device)\n"
	"  -i, --ib-port=PORT   port of that device (1)\n"
	"  -g, --gid-idx=INDEX  local address (the first IPv4 one, if any)\n"
	"  -s, --size=BYTES     size of a message, at most the MTU (1024)\n"
	"  -r, --rx-depth=N     receives to keep posted (500)\n"
	"  -n, --iters=N        round trips (1000)\n"
	"  -l, --sl=SL          service level (0)\n"
	"  -e, --events         sleep on the CQ instead of polling it\n"
	"  -c, --chk            check every received byte\n"
	"  -h, --help           print this text\n";

static const struct option long_options[] = {
	{ "port", required_argument, NULL, 'p' },
	{ "ib-dev", required_argument, NULL, 'd' },
	{ "ib-port", required_argument, NULL, 'i' },
	{ "gid-idx", required_argument, NULL, 'g' },
	{ "size", required_argument, NULL, 's' },
	{ "rx-depth", required_argument, NULL, 'r' },
	{ "iters", required_argument, NULL, 'n' },
	{ "sl", required_argument, NULL, 'l' },
	{ "events", no_argument, NULL, 'e' },
	{ "chk", no_argument, NULL, 'c' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static int integer(int letter, long min, long max)
{
	char *end;
	long value = strtol(optarg, &end, 0);

	if (end == optarg || *end || value < min || value > max)
		errx(EXIT_USAGE, "-%c takes a number from %ld to %ld", letter, min, max);
	return value;
}

static void parse_option(struct options *options, int letter)
{
	switch (letter) {
	case 'p':
		options->tcp_port = integer(letter, 1, UINT16_MAX);
		break;
	case 'd':
		options->device = optarg;
		break;
	case 'i':
		options->port = integer(letter, 1, UINT8_MAX);
		break;
	case 'g':
		options->gid_index = integer(letter, 0, UINT8_MAX);
		break;
	case 's':
		options->size = integer(letter, 0, INT_MAX);
		break;
	case 'r':
		options->rx_depth = integer(letter, 1, INT_MAX - 1);
		break;
	case 'n':
		options->iterations = integer(letter, 1, INT_MAX);
		break;
	case 'l':
		options->service_level = integer(letter, 0, 15);
		break;
	case 'e':
		options->events = true;
		break;
	case 'c':
		options->check = true;
		break;
	case 'h':
		fputs(usage, stdout);
		exit(EXIT_SUCCESS);
	default:
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
}

void parse_options(struct options *options, int argc, char **argv)
{
	int letter;

	*options = (struct options){
		.tcp_port = 18515,
		.port = 1,
		.size = 1024,
		.rx_depth = 500,
		.iterations = 1000,
		.gid_index = -1,
	};
	while ((letter = getopt_long(argc, argv, "p:d:i:g:s:r:n:l:ech", long_options, NULL)) >= 0)
		parse_option(options, letter);
	if (argc - optind > 1)
		errx(EXIT_USAGE, "give at most one host");
	options->server = argv[optind];
}

/* These two return a connected socket, or -1. */
static int dial(int fd, const struct addrinfo *address)
{
	return connect(fd, address->ai_addr, address->ai_addrlen) ? -1 : dup(fd);
}

static int answer(int fd, const struct addrinfo *address)
{
	const int on = 1, off = 0;

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (address->ai_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
	if (bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, 1))
		return -1;
	return accept(fd, NULL, NULL);
}

static int try_host(const char *host, const struct options *options)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *list, *address;
	char service[sizeof("65535")];
	int status, peer = -1;

	snprintf(service, sizeof(service), "%d", options->tcp_port);
	status = getaddrinfo(host, service, &hints, &list);
	if (status)
		errx(EXIT_FAILURE, "%s: %s", host, gai_strerror(status));

	for (address = list; address && peer < 0; address = address->ai_next) {
		int fd = socket(address->ai_family, SOCK_STREAM, 0);

		if (fd < 0)
			continue;
		peer = options->server ? dial(fd, address) : answer(fd, address);
		close(fd);
	}
	freeaddrinfo(list);
	return peer;
}

int connect_to_peer(const struct options *options)
{
	/* An IPv6 listener serves both families, if the host has IPv6 at all. */
	int peer = try_host(options->server ?: "::", options);

	if (peer < 0 && !options->server)
		peer = try_host("0.0.0.0", options);
	if (peer < 0)
		err(EXIT_FAILURE, "cannot %s TCP port %d",
		    options->server ? "connect to" : "listen on", options->tcp_port);
	return peer;
}
