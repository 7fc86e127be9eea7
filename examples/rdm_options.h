/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The command line of sxrc_rdm_pingpong, and the TCP connection that it names. */
#ifndef EXAMPLES_RDM_OPTIONS_H
#define EXAMPLES_RDM_OPTIONS_H

#include <stdbool.h>

struct options {
	const char *server;	/* NULL on the server itself */
	const char *device;
	int tcp_port;
	int port;
	int size;
	int rx_depth;
	int iterations;
	int service_level;
	int gid_index;		/* negative to choose one */
	bool events;
	bool check;
};

/* Both end the program if they fail. */
void parse_options(struct options *options, int argc, char **argv);
int connect_to_peer(const struct options *options);

#endif /* EXAMPLES_RDM_OPTIONS_H */
