/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The frames of a pcapng file. libpcap reads one only while its interfaces agree in
 * link type and snapshot length, and does not say which of them a frame is from.
 */
#ifndef SXRC_PCAPNG_H
#define SXRC_PCAPNG_H

#include <stdio.h>

#include "frame.h"

#define PCAPNG_FIRST_BYTE 0x0a

/* Calls @fn for each frame. Returns NULL at the end of the file, or what is wrong with it. */
const char *pcapng_read(FILE *file, void (*fn)(struct frame *frame, void *context), void *context);

#endif /* SXRC_PCAPNG_H */
