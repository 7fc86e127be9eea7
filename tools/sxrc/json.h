/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Writing JSON. A key is NULL outside an object. */
#ifndef SXRC_JSON_H
#define SXRC_JSON_H

#include <stdio.h>

#include "compat/base.h"

/* Set by -j. Without it these functions print nothing. */
extern bool use_json;
/* NULL for standard output. */
extern FILE *json_stream;

/* Closing the outermost array or object ends the line. */
void json_open(char bracket);
void json_open_member(const char *key, char bracket);
void json_close(char bracket);

void json_string(const char *key, const char *value);
void json_number(const char *key, u64 value);
void json_real(const char *key, double value);
void json_bool(const char *key, bool value);
/* Seconds since the epoch, with nine decimals. */
void json_time(const char *key, u64 ns);

#endif /* SXRC_JSON_H */
