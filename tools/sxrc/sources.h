/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where events come from. Both return an exit status. */
#ifndef SXRC_SOURCES_H
#define SXRC_SOURCES_H

#include <stdio.h>

#include "event.h"

/* A pcap or pcapng file, which may be compressed with gzip. This closes it. */
int capture_read(FILE *file, const char *name, event_fn fn, void *context);

/*
 * A device, or one of its QPs. It lasts until a signal or, if @command is not
 * NULL, as long as that runs; the status is then the command's.
 */
int live_read(const char *device, u32 qpn, char **command, event_fn fn, void *context);

#endif /* SXRC_SOURCES_H */
