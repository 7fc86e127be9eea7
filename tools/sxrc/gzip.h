/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A gzip file, read through zlib as if it were plain. */
#ifndef SXRC_GZIP_H
#define SXRC_GZIP_H

#include <stdio.h>

#define GZIP_FIRST_BYTE 0x1f

/* Closing the result closes @file. When a read fails, *@error says why. */
FILE *gzip_open(FILE *file, const char **error);

#endif /* SXRC_GZIP_H */
