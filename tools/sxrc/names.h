/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The words for values that more than one command reads or prints. */
#ifndef SXRC_NAMES_H
#define SXRC_NAMES_H

#include "words.h"

extern const struct names action_names, nak_names;

#endif /* SXRC_NAMES_H */
